// The variables by which a run reaches its processes. src/record/launch/environment.ts sets them.
#pragma once

#include <string_view>

namespace rocprof_ts {

// "<id of the control block>:<its token>:<number of the mailbox>", in decimal.
constexpr char kCollectorVariable[] = "ROCPROF_TS_COLLECTOR";
// The same of each run around this one, with commas between them.
constexpr char kOuterRunsVariable[] = "ROCPROF_TS_OUTER_RUNS";
// What the launcher did to the environment, for each exec to do again. An edit is its length in decimal, one
// of the letters below, and NAME=VALUE.
constexpr char kEditsVariable[] = "ROCPROF_TS_EDITS";
// The user's way to leave a process out, with all that it starts.
constexpr char kUntracedVariable[] = "ROCPROF_TS_UNTRACED";
// Only the Node.js of a rocprof-ts has this one.
constexpr char kStubVariable[] = "ROCPROF_TS_STUB";

enum EditLetter : char { kSet = '=', kSetIfAbsent = '?', kPrepend = '<', kAppend = '>' };

// Whether a list such as LD_PRELOAD has `item`.
inline bool has_item(std::string_view list, std::string_view item) {
  const auto is_border = [&](size_t at) { return at >= list.size() || list[at] == ':' || list[at] == ' '; };
  for (size_t at = list.find(item); at != list.npos; at = list.find(item, at + 1)) {
    if (is_border(at - 1) && is_border(at + item.size())) return true;
  }
  return false;
}

}  // namespace rocprof_ts
