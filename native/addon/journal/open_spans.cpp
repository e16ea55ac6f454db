#include "addon/journal/open_spans.h"

#include <utility>

#include "addon/record_bytes.h"
#include "generated/operations.h"
#include "generated/text_uses.h"

namespace rocprof_ts {
namespace {

// A bound, since a server may keep ending threads inside a range.
constexpr size_t kMaxFrames = 1024;

// Ranges, dispatches and copies each number from 1.
uint64_t range_key(std::string_view record) {
  const auto range = read<CallRecord>(record);
  return 3 * (uint64_t{range.correlation_high} << 32 | range.correlation_low);
}

uint64_t work_key(RecordHeader header, uint64_t id) {
  return 3 * id + (header.detail() == op::KERNEL_DISPATCH_COMPLETE ? 1 : 2);
}

}  // namespace

void OpenSpans::follow(std::string_view record, Origin origin) {
  const auto header = read<RecordHeader>(record);
  switch (type_of(record)) {
    case RecordType::kRangeStarted:
      if (header.detail() == kStartStopRange) begin(range_key(record), record, origin);
      break;
    case RecordType::kMarker:
      if (header.detail() == kStartStopRange) end(range_key(record));
      break;
    case RecordType::kLaunched:
      begin(work_key(header, read<LaunchedRecord>(record).id), record, origin);
      break;
    case RecordType::kDispatch:
    case RecordType::kCopy:
      end(work_key(header, read<QueuedWork>(record).id));
      break;
    default:
      break;
  }
}

void OpenSpans::begin(uint64_t key, std::string_view record, Origin origin) {
  if (early_.erase(key) || earlier_.erase(key) || record.size() > sizeof Start::bytes) return;
  Start& start = starts_[key];
  start.origin = origin;
  start.ticks = ticks_of(record);
  start.size = uint32_t(record.copy(start.bytes, record.size()));
}

void OpenSpans::end(uint64_t key) {
  if (!starts_.erase(key)) early_.insert(key);
}

bool OpenSpans::leave(const Frame& frame, Origin origin) {
  if (frames_.size() == kMaxFrames) return false;
  frames_.push_back({origin, frame});
  return true;
}

void OpenSpans::end_pass() {
  if (!early_.empty() || !earlier_.empty()) earlier_ = std::exchange(early_, {});
}

std::vector<OpenSpans::Start> OpenSpans::starts() const {
  std::vector<Start> all;
  for (const auto& [key, start] : starts_) all.push_back(start);
  std::sort(all.begin(), all.end(), [](const Start& a, const Start& b) { return a.ticks < b.ticks; });
  return all;
}

}  // namespace rocprof_ts
