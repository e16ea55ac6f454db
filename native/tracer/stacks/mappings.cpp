#include "tracer/stacks/mappings.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "tracer/core/read_file.h"

namespace rocprof_ts::stacks {
namespace {

std::string_view take_until(char separator, std::string_view& text) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

uint64_t hexadecimal(std::string_view digits) { return strtoull(digits.data(), nullptr, 16); }

void set_path(CodeMapping& mapping, std::string_view listed) {
  constexpr std::string_view kDeleted = " (deleted)", kNewline = "\\012";
  mapping.is_deleted =
      listed.size() > kDeleted.size() && listed.substr(listed.size() - kDeleted.size()) == kDeleted;
  mapping.path = listed.substr(0, listed.size() - (mapping.is_deleted ? kDeleted.size() : 0));
  for (size_t at; (at = mapping.path.find(kNewline)) != std::string::npos;)
    mapping.path.replace(at, kNewline.size(), "\n");
}

}  // namespace

std::vector<CodeMapping> read_code_mappings() {
  // /proc/self lists nothing once the main thread has ended.
  const std::string text = read_file("/proc/thread-self/maps");
  std::vector<CodeMapping> mappings;
  std::string_view last_file;
  uintptr_t last_file_start = 0;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take_until('\n', rest);
    const uintptr_t start = hexadecimal(take_until('-', line)), end = hexadecimal(take_until(' ', line));
    const std::string_view rights = take_until(' ', line);
    const uint64_t offset = hexadecimal(take_until(' ', line));
    const std::string_view file = line;  // device, inode and path
    take_until(' ', line);
    take_until(' ', line);
    const std::string_view path = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (offset == 0 && !path.empty() && rights.find('r') != rights.npos) {
      last_file = file;
      last_file_start = start;
    }
    if (rights.find('x') == rights.npos) continue;
    mappings.push_back({start, end, offset, file == last_file ? last_file_start : 0, {}, false});
    set_path(mappings.back(), path);
  }
  return mappings;
}

}  // namespace rocprof_ts::stacks
