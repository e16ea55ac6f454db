// Writes checksummed blocks at given places of a file.
#pragma once

#include <sys/uio.h>

#include <atomic>
#include <string_view>

#include "protocol/capture_file.h"
#include "protocol/records.h"

namespace rocprof_ts {

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

constexpr uint64_t block_bytes(uint64_t payload_bytes) { return sizeof(BlockHeader) + padded(payload_bytes); }

class BlockFile {
 public:
  // The descriptor stays the caller's.
  explicit BlockFile(int fd) : fd_(fd) {}

  bool write_header();
  bool write(uint64_t offset, BlockType type, std::string_view payload, Origin origin = {});
  void truncate(uint64_t size);

  int fd() const { return fd_; }
  // The errno of the first write that failed, or 0.
  int error() const { return error_; }

 private:
  bool write_all(uint64_t offset, iovec* parts, int count);

  const int fd_;
  std::atomic<int> error_{0};
};

}  // namespace rocprof_ts
