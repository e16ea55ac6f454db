// Keeps a capture within a size, by writing new events over the oldest. capture_file.h has the layout.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "addon/anchor.h"
#include "addon/block_file.h"

namespace rocprof_ts {

class FlightRecorder {
 public:
  // How to divide the file after its first `used_bytes`. Nothing if too few pages fit.
  static std::optional<Paging> plan(uint64_t used_bytes, uint64_t max_bytes);

  FlightRecorder(BlockFile& file, Paging paging) : file_(file), paging_(paging) {}

  bool append(BlockType type, std::string_view payload, Origin origin);
  uint64_t position() const { return events_.empty() ? 0 : end_of(events_.back()); }

 private:
  struct Page {
    uint64_t offset, sequence, used;
    bool holds_names;
    uint64_t latest_ticks = 0, facts = 0;  // what is lost with it
  };

  // Records on their way into one block.
  struct Batch {
    std::string bytes;
    uint64_t latest_ticks = 0, facts = 0;
  };

  bool add_anchor(std::string_view anchor);
  bool add_records(std::string_view records, Origin origin);
  bool is_kept(std::string_view fact);
  bool add_names(BlockType type, std::string_view payload, Origin origin);
  Page* add_events(BlockType type, std::string_view payload, Origin origin);
  bool flush(Origin origin);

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
  Batch name_batch_, event_batch_;
  std::string anchor_;  // the latest
  bool anchor_is_held_ = false, records_since_anchor_ = false;
};

}  // namespace rocprof_ts
