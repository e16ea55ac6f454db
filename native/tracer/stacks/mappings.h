// Where the process has code, as the kernel lists it. Its paths are absolute, whatever dlopen was given.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rocprof_ts::stacks {

struct CodeMapping {
  uintptr_t start, end;
  uint64_t file_offset;
  uintptr_t file_start;  // where the file's first page is mapped, or 0
  std::string path;
  bool is_deleted;  // so that the path names another file, or none
};

// In order of address. Empty if the list cannot be read.
std::vector<CodeMapping> read_code_mappings();

}  // namespace rocprof_ts::stacks
