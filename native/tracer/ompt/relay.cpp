#include "tracer/ompt/relay.h"

#include <cstring>

#include "tracer/ompt/events.h"

namespace rocprof_ts::ompt {
namespace {

Tool* their_tool;
Lookup real_lookup;
SetCallback real_set;
Callback our_callbacks[kEventCount];

bool is_known(int event) { return event > 0 && event < kEventCount; }

int set_their_callback(int event, Callback callback) {
  if (!is_known(event)) return real_set(event, callback);
  their_callbacks[event] = callback;
  return real_set(event, our_callbacks[event] ? our_callbacks[event] : callback);
}

int get_their_callback(int event, Callback* callback) {
  const Callback theirs = is_known(event) ? their_callbacks[event].load() : nullptr;
  if (theirs) *callback = theirs;
  return theirs != nullptr;
}

Callback their_lookup(const char* name) {
  if (strcmp(name, "ompt_set_callback") == 0) return reinterpret_cast<Callback>(set_their_callback);
  if (strcmp(name, "ompt_get_callback") == 0) return reinterpret_cast<Callback>(get_their_callback);
  return real_lookup(name);
}

int initialize(Lookup lookup, int initial_device, uint64_t*) {
  real_lookup = lookup;
  real_set = reinterpret_cast<SetCallback>(lookup("ompt_set_callback"));
  if (their_tool && !their_tool->initialize(their_lookup, initial_device, &their_tool->data)) {
    their_tool = nullptr;
    for (int event = 0; event < kEventCount; event++) {
      if (their_callbacks[event]) set_their_callback(event, nullptr);
    }
  }
  listen_to_host();
  listen_to_devices();
  return 1;
}

void finalize(uint64_t*) {
  if (their_tool && their_tool->finalize) their_tool->finalize(&their_tool->data);
}

}  // namespace

void take_event(Event event, Callback callback) {
  our_callbacks[event] = callback;
  real_set(event, callback);
}

Tool* tool_in_front_of(Tool* theirs) {
  static Tool ours{initialize, finalize, 0};
  their_tool = theirs;
  return &ours;
}

}  // namespace rocprof_ts::ompt
