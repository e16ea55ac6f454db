#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <string>

namespace rocprof_ts {

// Empty if the file cannot be read. Stops early once it has `enough` bytes.
inline std::string read_file(const std::string& path, size_t enough = SIZE_MAX) {
  std::string content;
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return content;
  std::string chunk(4096, '\0');  // the thread's stack may be tiny
  for (ssize_t size; content.size() < enough && (size = read(fd, chunk.data(), chunk.size())) > 0;) {
    content.append(chunk, 0, size_t(size));
  }
  close(fd);
  return content;
}

}  // namespace rocprof_ts
