// Keeps a capture within a size, by writing new events over the oldest. capture_file.h has the layout.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "addon/collector/anchor.h"
#include "addon/journal/block_file.h"
#include "addon/journal/live_names.h"
#include "addon/journal/open_spans.h"

namespace rocprof_ts {

class FlightRecorder {
 public:
  // How to divide the file after its first `used_bytes`. Nothing if too few pages fit.
  static std::optional<Paging> plan(uint64_t used_bytes, uint64_t max_bytes);

  FlightRecorder(BlockFile& file, Paging paging) : file_(file), paging_(paging) {}

  bool append(BlockType type, std::string_view payload, Origin origin);
  uint64_t position() const { return events_.empty() ? 0 : end_of(events_.back()); }

  // Call after each pass over the rings.
  void end_pass();
  // Frees the names of a process that has ended.
  void forget(uint32_t process);
  // Call after the last pass.
  void repeat_unfinished();

 private:
  struct Page {
    uint64_t offset, sequence, used;
    bool holds_names;
    uint64_t latest_ticks = 0;  // of its records
  };

  struct Process {
    LiveNames names;
    OpenSpans open;
    bool is_in_name_pages = false;
  };

  bool add_anchor(std::string_view anchor);
  void add_records(std::string_view records);
  void add_frames(std::string_view frames);
  template <class Subject>
  void add_open(BlockType type, const Subject& subject, std::string_view bytes);
  bool belongs_in_name_pages(std::string_view fact);
  bool add_name(std::string_view fact);
  void add_event(std::string_view record);
  template <class Subject, class Add>
  void with_names(const Subject& subject, Add add);

  void flush();
  bool add_name_block(BlockType type, std::string_view payload, Origin origin);
  bool add_event_block(BlockType type, std::string_view payload, Origin origin);
  bool turn_name_page();
  bool turn_event_page();
  std::optional<Page> take_page(bool holds_names);
  bool put(Page& page, BlockType type, std::string_view payload, Origin origin);
  bool commit(const Page& page);
  bool fits(const Page& page, uint64_t payload_bytes) const;
  uint64_t end_of(const Page& page) const { return page.sequence * paging_.page_bytes + page.used; }

  BlockFile& file_;
  const Paging paging_;
  const bool use_tsc_ = tsc_is_reliable();
  std::optional<Page> names_;  // the one being filled
  std::deque<Page> events_;    // oldest first
  uint64_t pages_made_ = 0, name_pages_ = 0, name_bytes_ = 0, sequence_ = 0;
  Overwritten overwritten_{};
  bool names_are_full_ = false;
  std::map<uint32_t, Process> processes_;
  std::deque<uint32_t> ended_unfinished_;  // the keys of those that are kept for what they left open
  // Changes whenever the names that were written so far may not outlast the next event.
  uint64_t era_ = 1;

  // The block that is being appended, and its records on their way to the two pages being filled.
  Origin origin_{};
  Process* process_ = nullptr;
  std::string name_batch_, event_batch_;
  uint64_t batch_ticks_ = 0;
  bool is_whole_ = true;

  std::string anchor_;  // the latest
  bool anchor_is_held_ = false, records_since_anchor_ = false;
};

}  // namespace rocprof_ts
