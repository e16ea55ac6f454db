#include "addon/journal/block_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include "addon/checksum.h"

namespace rocprof_ts {
namespace {

iovec part(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

}  // namespace

bool BlockFile::write_header() {
  const FileHeader header;
  iovec only = part(bytes_of(header));
  return write_all(0, &only, 1);
}

bool BlockFile::write(uint64_t offset, BlockType type, std::string_view payload, Origin origin) {
  BlockHeader header{};
  header.type = type;
  header.bytes = uint32_t(payload.size());
  header.origin = origin;
  header.checksum = checksum(payload, checksum(bytes_of(header).substr(offsetof(BlockHeader, type))));
  const uint64_t zeros = 0;
  iovec parts[] = {part(bytes_of(header)), part(payload),
                   part(bytes_of(zeros).substr(0, padded(payload.size()) - payload.size()))};
  return write_all(offset, parts, 3);
}

// If this fails, readers skip the partial block.
void BlockFile::truncate(uint64_t size) { [[maybe_unused]] const int result = ftruncate(fd_, off_t(size)); }

bool BlockFile::write_all(uint64_t offset, iovec* parts, int count) {
  while (count > 0) {
    ssize_t written = pwritev(fd_, parts, count, off_t(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) {
      if (!error_) error_ = errno;
      return false;
    }
    offset += uint64_t(written);
    for (; count > 0 && size_t(written) >= parts->iov_len; parts++, count--)
      written -= ssize_t(parts->iov_len);
    if (count > 0) *parts = {static_cast<char*>(parts->iov_base) + written, parts->iov_len - size_t(written)};
  }
  return true;
}

}  // namespace rocprof_ts
