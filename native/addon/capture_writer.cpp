#include "addon/capture_writer.h"

#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include "addon/checksum.h"
#include "protocol/records.h"

namespace rocprof_ts {
namespace {

iovec part(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

}  // namespace

CaptureWriter::CaptureWriter(int fd) : fd_(fd) {
  const FileHeader header;
  iovec only = part(bytes_of(header));
  write_all(&only, 1);
}

bool CaptureWriter::append(BlockType type, std::string_view payload, Origin origin) {
  BlockHeader header{};
  header.type = type;
  header.bytes = uint32_t(payload.size());
  header.origin = origin;
  header.checksum = checksum(payload, checksum(bytes_of(header).substr(offsetof(BlockHeader, type))));
  const uint64_t zeros = 0;
  iovec parts[] = {part(bytes_of(header)), part(payload),
                   part(bytes_of(zeros).substr(0, padded(payload.size()) - payload.size()))};
  const std::lock_guard lock(mutex_);
  // Nothing can be read without the first block, so the room is better left to the program.
  if (type != BlockType::kLaunch && !has_launch_) return false;
  const bool written = size_ > 0 && write_all(parts, 3);
  has_launch_ |= written;
  return written;
}

bool CaptureWriter::write_all(iovec* parts, int count) {
  off_t end = size_;
  while (count > 0) {
    ssize_t written = pwritev(fd_, parts, count, end);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) {
      if (!error_) error_ = errno;
      // If this fails too, readers skip the partial block.
      [[maybe_unused]] const int truncated = ftruncate(fd_, size_);
      return false;
    }
    end += written;
    for (; count > 0 && size_t(written) >= parts->iov_len; parts++, count--)
      written -= ssize_t(parts->iov_len);
    if (count > 0) *parts = {static_cast<char*>(parts->iov_base) + written, parts->iov_len - size_t(written)};
  }
  size_ = end;
  return true;
}

}  // namespace rocprof_ts
