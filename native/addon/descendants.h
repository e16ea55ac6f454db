// Looks at a run's processes from outside, so that they notice nothing. A subreaper would be told of them,
// but they would see it as their parent.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace rocprof_ts {

// The processes that began after this one, and have `text` in their environment.
std::vector<pid_t> processes_started_with(const std::string& text);

// Whether a program, or a process's list of mappings, names one of ROCm's runtimes or the GPU's driver.
bool names_rocm(int file);
bool names_rocm(const std::string& path);

}  // namespace rocprof_ts
