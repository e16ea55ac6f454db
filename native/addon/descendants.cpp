#include "addon/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "tracer/core/read_file.h"

namespace rocprof_ts {
namespace {

constexpr std::string_view kRocmNames[] = {"libamdhip64", "libhsa-runtime64", "libroctx64",
                                           "librocprofiler-sdk-roctx", "/dev/kfd"};
constexpr size_t kLongestName = 32;

// Fields of proc_pid_stat(5).
enum Field { kStartTime = 22, kMemoryBytes = 23, kStartOfCode = 26, kStartOfVariables = 50, kEndOfVariables };
using Status = std::array<uint64_t, kEndOfVariables + 1>;

// All zeros if there is no such process.
Status status_of(const std::string& folder) {
  const std::string line = read_file(folder + "/stat");
  Status status{};
  size_t at = line.rfind(')');
  for (size_t field = 3; field < status.size() && (at = line.find(' ', at)) != line.npos; field++)
    status[field] = strtoull(&line[++at], nullptr, 10);
  return status;
}

// A process's environment. The file reads as empty in the middle of an exec.
std::string environment_of(const std::string& folder) {
  constexpr int kNapUs = 1000, kMaxNaps = 1000;
  for (int naps = 0;; naps++) {
    std::string variables = read_file(folder + "/environ");
    if (!variables.empty() || naps == kMaxNaps) return variables;
    const Status status = status_of(folder);
    // Both ends are also 0 if we may not look.
    const bool has_none = status[kStartOfCode] && status[kStartOfVariables] == status[kEndOfVariables];
    if (!status[kMemoryBytes] || has_none || access((folder + "/environ").c_str(), R_OK) != 0) return "";
    usleep(kNapUs);
  }
}

}  // namespace

std::vector<pid_t> processes_started_with(const std::string& text) {
  std::vector<pid_t> found;
  const uint64_t since = status_of("/proc/self")[kStartTime];
  DIR* all = opendir("/proc");
  if (!all) return found;
  const auto look_at = [&](pid_t pid) {
    const std::string folder = "/proc/" + std::to_string(pid);
    if (status_of(folder)[kStartTime] >= since && environment_of(folder).find(text) != text.npos)
      found.push_back(pid);
  };
  // A process may hand over to a child and end while we look, so the list is read until it has nothing new.
  constexpr int kMaxRounds = 4;
  std::vector<pid_t> seen;
  for (int round = 0; round < kMaxRounds; round++, rewinddir(all)) {
    const size_t known = seen.size();
    while (const dirent* entry = readdir(all)) {
      const pid_t pid = atoi(entry->d_name);
      if (!pid || std::binary_search(seen.begin(), seen.begin() + long(known), pid)) continue;
      seen.push_back(pid);
      look_at(pid);
    }
    if (seen.size() == known) break;
    std::sort(seen.begin(), seen.end());
  }
  closedir(all);
  return found;
}

bool names_rocm(int file) {
  // Each piece follows the end of the last, since a name may lie across the two.
  std::vector<char> bytes(kLongestName + (256 << 10));
  char* const piece = &bytes[kLongestName];
  off_t offset = 0;
  for (ssize_t size; (size = pread(file, piece, bytes.size() - kLongestName, offset)) > 0; offset += size) {
    for (const std::string_view name : kRocmNames) {
      if (memmem(bytes.data(), kLongestName + size_t(size), name.data(), name.size())) return true;
    }
    memmove(bytes.data(), &bytes[size_t(size)], kLongestName);
  }
  return false;
}

bool names_rocm(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool names = names_rocm(file);
  close(file);
  return names;
}

}  // namespace rocprof_ts
