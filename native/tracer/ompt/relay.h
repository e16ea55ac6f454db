// OpenMP has room for one tool. We take that place, and pass every event on to the program's own tool.
#pragma once

#include <atomic>

#include "protocol/records.h"
#include "tracer/ompt/abi.h"

namespace rocprof_ts::ompt {

inline std::atomic<Callback> their_callbacks[kEventCount];

// Has the runtime call `callback`, which must pass the event on.
void take_event(Event event, Callback callback);

template <Event kEvent, auto kHandler>
struct Relay;

template <Event kEvent, class... Parameters, void (*kHandler)(Parameters...)>
struct Relay<kEvent, kHandler> {
  static void callback(Parameters... arguments) {
    kHandler(arguments...);
    if (const Callback theirs = their_callbacks[kEvent].load(std::memory_order_acquire))
      reinterpret_cast<void (*)(Parameters...)>(theirs)(arguments...);
  }
};

template <Event kEvent, auto kHandler>
void listen(bool wanted) {
  if (wanted) take_event(kEvent, reinterpret_cast<Callback>(&Relay<kEvent, kHandler>::callback));
}

// What the runtime is to start in place of `theirs`, which may be null.
Tool* tool_in_front_of(Tool* theirs);

}  // namespace rocprof_ts::ompt
