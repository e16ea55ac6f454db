// The facts that one process's records may still refer to, and that had no room in the pages of names.
//
// The flight recorder writes such a fact into every page of events that uses it, so the fact lasts as long as
// those records do. It is held here until the process retires it, and no unfinished range or GPU work uses
// it. So the memory follows what the process itself holds, and not how long it has run.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "protocol/shared_memory.h"

namespace rocprof_ts {

class LiveNames {
 public:
  // Valid until the next call of any method.
  using Facts = std::vector<std::string_view>;

  // Holds a fact that has just been written to `page`.
  void hold(std::string_view fact, uint64_t page);

  // The facts that a record, or a frame, uses and `page` lacks. The caller must write them there or later.
  const Facts& missing(std::string_view record, uint32_t thread, uint64_t page);
  const Facts& missing(const Frame& frame, uint32_t thread, uint64_t page);

  // Must see each of the process's records once, to know what is unfinished and what is retired.
  void follow(std::string_view record);
  // Holds a range's text even if it is retired.
  void keep_text(const Frame& frame);
  // Call after each pass over the rings.
  void drop_retired();

 private:
  enum class Kind : uint64_t {
    kText = 1,
    kKernel,
    kCodeObject,
    kHostFunction,
    kThread,
    kStream,
    kStack,
    kBinary,
    kPythonLine
  };
  using Key = uint64_t;

  struct Name {
    std::string fact;  // empty if it is in a page of names, or has yet to come
    uint64_t page = 0;
    // Beginnings less ends. An end can be collected first, from another thread's ring.
    int32_t unfinished = 0;
    bool is_retired = false;
  };

  // Ids that follow each other then lie together in the table.
  static Key key_of(Kind kind, uint64_t id) { return uint64_t(kind) << 60 | (id & UINT64_MAX >> 4); }
  static Key host_function_key(std::string_view symbol);

  void hold_description(std::string_view fact);
  void begin_search(uint64_t page);
  const Name* use(Key key);
  void use_given_names(uint32_t thread, uint32_t stream);
  void use_kernel(uint32_t id);
  void use_stack(uint32_t id);
  void use_frames(std::string_view stack);
  void use_cause(uint32_t range_text, uint32_t thread, uint32_t stream);
  void count(Kind kind, uint32_t id, int32_t change);
  void retire(std::string_view fact);

  std::unordered_map<Key, Name> names_;
  std::unordered_map<uint64_t, std::vector<Key>> kernels_of_object_;
  // What all of its records use: the process itself, its libraries and its agents.
  std::vector<std::string> description_;
  uint64_t described_in_ = 0;
  bool holds_any_ = false, holds_given_names_ = false;

  // Retired in this pass and in the last. Another ring may have held a use that was not yet collected.
  std::vector<Key> retiring_, retired_;

  Facts missing_;
  uint64_t page_ = 0;
};

}  // namespace rocprof_ts
