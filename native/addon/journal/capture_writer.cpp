#include "addon/journal/capture_writer.h"

namespace rocprof_ts {

CaptureWriter::CaptureWriter(int fd) : file_(fd) {
  if (file_.write_header()) size_ = sizeof(FileHeader);
  if (!size_) file_.truncate(0);
}

bool CaptureWriter::append(BlockType type, std::string_view payload, Origin origin) {
  const std::lock_guard lock(mutex_);
  // Nothing can be read without the first block, so the room is better left to the program.
  if (type != BlockType::kLaunch && !has_launch_) return false;
  if (recorder_) return recorder_->append(type, payload, origin);
  const bool written =
      size_ > 0 && !is_refused(type, block_bytes(payload.size())) && extend(type, payload, origin);
  has_launch_ |= written;
  return written;
}

bool CaptureWriter::limit(uint64_t max_bytes) {
  const std::lock_guard lock(mutex_);
  const auto paging = FlightRecorder::plan(size_ + block_bytes(sizeof(Paging)), max_bytes);
  if (!paging) return false;
  has_launch_ = has_launch_ && extend(BlockType::kPaging, bytes_of(*paging), {});
  recorder_.emplace(file_, *paging);
  return true;
}

void CaptureWriter::set_disk_limit(DiskLimit limit) {
  const std::lock_guard lock(mutex_);
  disk_limit_ = limit;
}

uint64_t CaptureWriter::room() {
  const std::lock_guard lock(mutex_);
  if (recorder_) return UINT64_MAX;
  if (is_past_disk_limit_) return 0;
  return disk_limit_.max_bytes - std::min(disk_limit_.max_bytes, size_ + block_bytes(0));
}

// Later records could lack their names, so none follows one that was refused. The few blocks that tell how
// the run ended are always written, and two more anchors settle the last records.
bool CaptureWriter::is_refused(BlockType type, uint64_t bytes) {
  if (type != BlockType::kRecords && type != BlockType::kAnchor) return false;
  if (!is_past_disk_limit_ && disk_limit_.lets_grow(file_.fd(), size_, bytes)) return false;
  if (type == BlockType::kAnchor) return ++late_anchors_ > 2;
  if (!is_past_disk_limit_.exchange(true)) late_anchors_ = 0;
  return true;
}

void CaptureWriter::repeat_unfinished() {
  const std::lock_guard lock(mutex_);
  if (recorder_) recorder_->repeat_unfinished();
}

void CaptureWriter::end_pass() {
  const std::lock_guard lock(mutex_);
  if (recorder_) recorder_->end_pass();
}

void CaptureWriter::forget(uint32_t process) {
  const std::lock_guard lock(mutex_);
  if (recorder_) recorder_->forget(process);
}

uint64_t CaptureWriter::position() {
  const std::lock_guard lock(mutex_);
  return recorder_ ? recorder_->position() : size_;
}

bool CaptureWriter::extend(BlockType type, std::string_view payload, Origin origin) {
  if (!file_.write(size_, type, payload, origin)) {
    file_.truncate(size_);
    return false;
  }
  size_ += block_bytes(payload.size());
  return true;
}

}  // namespace rocprof_ts
