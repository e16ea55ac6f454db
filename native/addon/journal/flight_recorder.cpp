#include "addon/journal/flight_recorder.h"

#include <algorithm>

#include "addon/record_bytes.h"

namespace rocprof_ts {
namespace {

// The smallest page holds the longest text. A page's header never straddles two of the kernel's, so a
// kill cannot tear it.
constexpr uint64_t kAlignment = 4096, kMinPageBytes = 124 << 10, kMaxPageBytes = 2 << 20;
constexpr uint64_t kWantedPages = 256, kMinPages = 4, kMinEventPages = 2;
constexpr uint64_t kPageHeaderBytes = block_bytes(sizeof(PageHeader));

// How many eighths of the file the pages of names may fill before a fact of each sort no longer goes there.
// Stacks stop before other names do, since what they name may be collected after them, from another ring.
constexpr uint64_t kTextEighths = 1, kStackEighths = 3, kNameEighths = 4, kFateEighths = 5;

// What is unfinished must not push out the events: it is repeated in at most this part of the file.
constexpr uint64_t kUnfinishedPart = 16;
constexpr size_t kMaxEndedUnfinished = 256;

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
  if (!origin.process && type != BlockType::kRecords) return add_event_block(type, payload, origin);
  origin_ = origin;
  process_ = &processes_[origin.process];
  is_whole_ = true;
  if (type == BlockType::kRecords) {
    add_records(payload);
  } else if (type == BlockType::kFrames) {
    add_frames(payload);
  } else {
    with_names(Frame{}, [&] {
      flush();
      // The last drain comes after a kAlive, and could push it out.
      is_whole_ &= type == BlockType::kAlive ? add_name_block(type, payload, origin)
                                             : add_event_block(type, payload, origin);
    });
  }
  flush();
  return is_whole_;
}

void FlightRecorder::end_pass() {
  for (auto& [key, process] : processes_) {
    process.names.drop_retired();
    process.open.end_pass();
  }
}

void FlightRecorder::forget(uint32_t process) {
  if (processes_[process].open.empty()) {
    processes_.erase(process);
    return;
  }
  ended_unfinished_.push_back(process);
  if (ended_unfinished_.size() <= kMaxEndedUnfinished) return;
  processes_.erase(ended_unfinished_.front());
  ended_unfinished_.pop_front();
}

// Each process has an equal part of the room. Readers pass over what they have twice.
void FlightRecorder::repeat_unfinished() {
  const auto sharers = std::count_if(processes_.begin(), processes_.end(),
                                     [](const auto& entry) { return !entry.second.open.empty(); });
  for (auto& [key, process] : processes_) {
    if (process.open.empty()) continue;
    process_ = &process;
    const uint64_t most =
        paging_.max_bytes / kUnfinishedPart / block_bytes(sizeof(LaunchedRecord)) / sharers + 1;
    const std::vector<OpenSpans::Start> starts = process.open.starts();
    for (size_t index = 0; index < std::min(starts.size(), most); index++) {
      origin_ = starts[index].origin;
      add_open(BlockType::kUnfinished, starts[index].record(), starts[index].record());
    }
    const auto& frames = process.open.frames();
    for (size_t index = 0; index < std::min(frames.size(), most); index++) {
      origin_ = frames[index].origin;
      add_open(BlockType::kFrames, frames[index].frame, bytes_of(frames[index].frame));
    }
  }
}

// Only the last anchor of an idle time is written, or a paused server's anchors would push its events out.
bool FlightRecorder::add_anchor(std::string_view anchor) {
  const bool is_origin = anchor_.empty();
  anchor_ = anchor;
  if (is_origin) return add_name_block(BlockType::kAnchor, anchor, {});
  anchor_is_held_ = !records_since_anchor_;
  records_since_anchor_ = false;
  return anchor_is_held_ || add_event_block(BlockType::kAnchor, anchor, {});
}

// Writes the names first, so that a kill leaves no event without them. If that turns the page, the names that
// stayed behind are written again.
template <class Subject, class Add>
void FlightRecorder::with_names(const Subject& subject, Add add) {
  const auto add_missing = [&] {
    for (std::string_view fact : process_->names.missing(subject, origin_.thread, era_)) add_event(fact);
  };
  const uint64_t era = era_;
  add_missing();
  add();
  if (era_ != era) add_missing();
}

void FlightRecorder::add_records(std::string_view records) {
  if (anchor_is_held_) is_whole_ &= add_event_block(BlockType::kAnchor, anchor_, {});
  anchor_is_held_ = false;
  records_since_anchor_ = true;
  const uint64_t largest =
      paging_.page_bytes - kPageHeaderBytes - block_bytes(sizeof(Anchor)) - block_bytes(0);
  while (!records.empty()) {
    const size_t bytes = read<RecordHeader>(records).words * size_t{8};
    if (!bytes || bytes > records.size()) {
      flush();
      is_whole_ &= add_event_block(BlockType::kLoss, bytes_of(Loss{LossCause::kScribbled, 1}), origin_);
      return;
    }
    const std::string_view record = records.substr(0, bytes);
    records.remove_prefix(bytes);
    if (type_of(record) == RecordType::kPadding && records.empty()) return;
    const bool is_fact = type_of(record) == RecordType::kFact;
    const bool is_stored = !is_fact || fact_of(record) != Fact::kTextsRetired;
    const bool is_name = is_fact && fact_of(record) != Fact::kUnseenWork;
    if (bytes > largest) {
      overwritten_.facts++;
    } else if (is_stored && !(is_name && belongs_in_name_pages(record) && add_name(record))) {
      with_names(record, [&] {
        add_event(record);
        if (is_name) process_->names.hold(record, era_);
      });
    }
    process_->names.follow(record);
    process_->open.follow(record, origin_);
  }
}

void FlightRecorder::add_frames(std::string_view frames) {
  for (size_t at = 0; at < frames.size(); at += sizeof(Frame)) {
    const auto frame = read<Frame>(frames.substr(at));
    add_open(BlockType::kFrames, frame, bytes_of(frame));
    if (process_->open.leave(frame, origin_)) process_->names.keep_text(frame);
  }
}

template <class Subject>
void FlightRecorder::add_open(BlockType type, const Subject& subject, std::string_view bytes) {
  with_names(subject, [&] {
    flush();
    is_whole_ &= add_event_block(type, bytes, origin_);
  });
  flush();
}

// The pages of names spare the first facts from being repeated. The machine's description always goes there.
// So do the beginning and end of a process that shows there, or it would seem to have been killed.
bool FlightRecorder::belongs_in_name_pages(std::string_view fact) {
  const auto fits_in = [&](uint64_t eighths) {
    return name_bytes_ + name_batch_.size() + fact.size() <= paging_.pages * paging_.page_bytes / 8 * eighths;
  };
  const Fact type = fact_of(fact);
  if (type == Fact::kTopology) return true;
  if (type == Fact::kText) return !names_are_full_ && fits_in(kTextEighths);
  if (type == Fact::kStack) return !names_are_full_ && fits_in(kStackEighths);
  if ((type == Fact::kProcess || type == Fact::kExit) && process_->is_in_name_pages)
    return fits_in(kFateEighths);
  names_are_full_ |= !fits_in(kNameEighths);
  return !names_are_full_;
}

bool FlightRecorder::add_name(std::string_view fact) {
  if (!names_ || !fits(*names_, name_batch_.size() + fact.size())) {
    flush();
    if (!turn_name_page()) return false;
  }
  name_batch_ += fact;
  process_->is_in_name_pages = true;
  return true;
}

void FlightRecorder::add_event(std::string_view record) {
  if (events_.empty() || !fits(events_.back(), event_batch_.size() + record.size())) {
    flush();
    if (!turn_event_page()) {
      is_whole_ = false;
      return;
    }
  }
  event_batch_ += record;
  batch_ticks_ = std::max(batch_ticks_, ticks_of(record));
}

// Names first: a kill between the two then leaves no event without its name.
void FlightRecorder::flush() {
  if (!name_batch_.empty()) is_whole_ &= add_name_block(BlockType::kRecords, name_batch_, origin_);
  if (!event_batch_.empty()) {
    is_whole_ &= add_event_block(BlockType::kRecords, event_batch_, origin_);
    events_.back().latest_ticks = std::max(events_.back().latest_ticks, batch_ticks_);
  }
  name_batch_.clear();
  event_batch_.clear();
  batch_ticks_ = 0;
}

bool FlightRecorder::add_name_block(BlockType type, std::string_view payload, Origin origin) {
  if (!(names_ && fits(*names_, payload.size())) && !turn_name_page())
    return add_event_block(type, payload, origin);
  name_bytes_ += block_bytes(payload.size());
  return put(*names_, type, payload, origin);
}

bool FlightRecorder::add_event_block(BlockType type, std::string_view payload, Origin origin) {
  const bool has_room = (!events_.empty() && fits(events_.back(), payload.size())) || turn_event_page();
  const bool written = has_room && put(events_.back(), type, payload, origin);
  if (!written) era_++;
  return written;
}

bool FlightRecorder::turn_name_page() {
  const auto page = name_pages_ + kMinEventPages < paging_.pages ? take_page(true) : std::nullopt;
  if (!page) return false;
  names_ = page;
  name_pages_++;
  return true;
}

bool FlightRecorder::turn_event_page() {
  era_++;
  const auto page = take_page(false);
  if (!page) return false;
  events_.push_back(*page);
  // Every page begins with an anchor, since any page may come to be the oldest.
  if (!anchor_.empty()) put(events_.back(), BlockType::kAnchor, anchor_, {});
  return true;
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
    overwritten_ = {end_of(oldest), std::max(before.ticks, std::min(oldest.latest_ticks, now)), before.facts};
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
