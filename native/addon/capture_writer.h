// Appends blocks to a capture file.
#pragma once

#include <sys/uio.h>

#include <mutex>
#include <string_view>

#include "protocol/capture_file.h"

namespace rocprof_ts {

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

class CaptureWriter {
 public:
  // Writes the file's header. The descriptor stays the caller's.
  explicit CaptureWriter(int fd);

  // A block is written whole or not at all, so a full disk leaves a capture that can be read.
  bool append(BlockType type, std::string_view payload, Origin origin = {});

  // The errno of the first write that failed, or 0.
  int error() const { return error_; }

 private:
  bool write_all(iovec* parts, int count);

  const int fd_;
  std::mutex mutex_;
  off_t size_ = 0;
  int error_ = 0;
  bool has_launch_ = false;
};

}  // namespace rocprof_ts
