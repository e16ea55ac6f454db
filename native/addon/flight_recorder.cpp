#include "addon/flight_recorder.h"

#include <algorithm>

#include "addon/record_bytes.h"

namespace rocprof_ts {
namespace {

// The smallest page holds the longest text. A page's header never straddles two of the kernel's, so a
// kill cannot tear it.
constexpr uint64_t kAlignment = 4096, kMinPageBytes = 124 << 10, kMaxPageBytes = 2 << 20;
constexpr uint64_t kWantedPages = 256, kMinPages = 4, kMinEventPages = 2;
constexpr uint64_t kPageHeaderBytes = block_bytes(sizeof(PageHeader));
constexpr uint64_t kBatchBytes = 24 << 10;

Fact fact_of(std::string_view record) { return Fact(read<RecordHeader>(record).tag & 0xfff); }

}  // namespace

std::optional<Paging> FlightRecorder::plan(uint64_t used_bytes, uint64_t max_bytes) {
  const uint64_t first = (used_bytes + kAlignment - 1) / kAlignment * kAlignment;
  const uint64_t page_bytes =
      std::clamp(max_bytes / kWantedPages / kAlignment * kAlignment, kMinPageBytes, kMaxPageBytes);
  if (first + kMinPages * page_bytes > max_bytes) return {};
  return Paging{max_bytes, first, page_bytes, (max_bytes - first) / page_bytes};
}

bool FlightRecorder::append(BlockType type, std::string_view payload, Origin origin) {
  if (type == BlockType::kAnchor) return add_anchor(payload);
  if (type == BlockType::kRecords) return add_records(payload, origin);
  // The last drain comes after these, and could push them out.
  if (type == BlockType::kAlive) return add_names(type, payload, origin);
  return add_events(type, payload, origin);
}

// Of an idle time only the last anchor is written, or a paused server's would push its events out.
bool FlightRecorder::add_anchor(std::string_view anchor) {
  const bool is_origin = anchor_.empty();
  anchor_ = anchor;
  if (is_origin) return add_names(BlockType::kAnchor, anchor, {});
  anchor_is_held_ = !records_since_anchor_;
  records_since_anchor_ = false;
  return anchor_is_held_ || add_events(BlockType::kAnchor, anchor, {});
}

bool FlightRecorder::add_records(std::string_view records, Origin origin) {
  bool written = !anchor_is_held_ || add_events(BlockType::kAnchor, anchor_, {});
  anchor_is_held_ = false;
  records_since_anchor_ = true;
  const uint64_t largest =
      paging_.page_bytes - kPageHeaderBytes - block_bytes(sizeof(Anchor)) - block_bytes(0);
  while (!records.empty()) {
    const size_t bytes = read<RecordHeader>(records).words * size_t{8};
    if (!bytes || bytes > records.size()) {
      written &= append(BlockType::kLoss, bytes_of(Loss{LossCause::kScribbled, 1}), origin);
      break;
    }
    const std::string_view record = records.substr(0, bytes);
    records.remove_prefix(bytes);
    if (type_of(record) == RecordType::kPadding && records.empty()) break;
    if (bytes > largest) {
      overwritten_.facts++;
      continue;
    }
    const bool is_fact = type_of(record) == RecordType::kFact;
    const bool is_name = is_fact && fact_of(record) != Fact::kUnseenWork;
    Batch& batch = is_name && is_kept(record) ? name_batch_ : event_batch_;
    if (batch.bytes.size() + bytes > kBatchBytes) written &= flush(origin);
    batch.bytes += record;
    batch.latest_ticks = std::max(batch.latest_ticks, ticks_of(record));
    batch.facts += is_name;
  }
  return flush(origin) && written;
}

// Names get half of the room, and texts, which a program can make without end, leave some of it to the rest.
// Later ones lie among the events, and go with them. The machine and its agents are not held to that half:
// all GPU work refers to them.
bool FlightRecorder::is_kept(std::string_view fact) {
  const Fact type = fact_of(fact);
  if (type == Fact::kTopology || type == Fact::kRuntimeStart || type == Fact::kAgent) return true;
  const bool is_text = type == Fact::kText;
  const uint64_t share = paging_.pages * paging_.page_bytes / 8 * (is_text ? 3 : 4);
  return name_bytes_ + name_batch_.bytes.size() + fact.size() <= share;
}

// Names first: a kill between the two then leaves no event without its name.
bool FlightRecorder::flush(Origin origin) {
  bool written = name_batch_.bytes.empty() || add_names(BlockType::kRecords, name_batch_.bytes, origin);
  if (!event_batch_.bytes.empty()) {
    Page* page = add_events(BlockType::kRecords, event_batch_.bytes, origin);
    if (page) {
      page->latest_ticks = std::max(page->latest_ticks, event_batch_.latest_ticks);
      page->facts += event_batch_.facts;
    }
    written &= page != nullptr;
  }
  for (Batch* batch : {&name_batch_, &event_batch_}) {
    batch->bytes.clear();
    batch->latest_ticks = batch->facts = 0;
  }
  return written;
}

bool FlightRecorder::add_names(BlockType type, std::string_view payload, Origin origin) {
  if (!names_ || !fits(*names_, payload.size())) {
    if (name_pages_ + kMinEventPages >= paging_.pages) {
      Page* page = add_events(type, payload, origin);
      if (page) page->facts++;
      return page;
    }
    const auto page = take_page(true);
    if (!page) return false;
    names_ = page;
    name_pages_++;
  }
  name_bytes_ += block_bytes(payload.size());
  return put(*names_, type, payload, origin);
}

FlightRecorder::Page* FlightRecorder::add_events(BlockType type, std::string_view payload, Origin origin) {
  if (events_.empty() || !fits(events_.back(), payload.size())) {
    const auto page = take_page(false);
    if (!page) return nullptr;
    events_.push_back(*page);
    // Any page may come to be the oldest.
    if (!anchor_.empty()) put(events_.back(), BlockType::kAnchor, anchor_, {});
  }
  return put(events_.back(), type, payload, origin) ? &events_.back() : nullptr;
}

// One write empties the page and says what is gone with it.
std::optional<FlightRecorder::Page> FlightRecorder::take_page(bool holds_names) {
  const bool is_new = pages_made_ < paging_.pages;
  Page page{paging_.first + pages_made_ * paging_.page_bytes, ++sequence_, kPageHeaderBytes, holds_names};
  const Overwritten before = overwritten_;
  if (!is_new) {
    const Page& oldest = events_.front();
    page.offset = oldest.offset;
    // A scribbled stamp must not hide all that follows it.
    const uint64_t now = take_anchor(use_tsc_).ticks;
    overwritten_ = {end_of(oldest), std::max(before.ticks, std::min(oldest.latest_ticks, now)),
                    before.facts + oldest.facts};
  }
  if (!commit(page)) {
    overwritten_ = before;
    return {};
  }
  if (is_new) pages_made_++;
  if (!is_new) events_.pop_front();
  return page;
}

bool FlightRecorder::put(Page& page, BlockType type, std::string_view payload, Origin origin) {
  Page grown = page;
  grown.used += block_bytes(payload.size());
  if (!file_.write(page.offset + page.used, type, payload, origin) || !commit(grown)) return false;
  page = grown;
  return true;
}

bool FlightRecorder::commit(const Page& page) {
  const PageHeader header{page.sequence, page.used, page.holds_names, paging_.max_bytes, overwritten_};
  return file_.write(page.offset, BlockType::kPage, bytes_of(header));
}

bool FlightRecorder::fits(const Page& page, uint64_t payload_bytes) const {
  return page.used + block_bytes(payload_bytes) <= paging_.page_bytes;
}

}  // namespace rocprof_ts
