// Turning OMPT's callbacks into records, with the arguments of schemas/api/ompt.tsv.
#pragma once

#include "generated/operations.h"
#include "tracer/api/event.h"
#include "tracer/ompt/relay.h"
#include "tracer/ompt/scopes.h"

namespace rocprof_ts::ompt {

// Each asks the runtime only for the events that the run needs.
void listen_to_host();
void listen_to_devices();

template <class... Operations>
bool wants(Operations... operations) {
  return ((session::chosen_mode(operations) & kRecord) || ...);
}

template <class... Arguments>
Scope& open(Operation operation, Arguments... arguments) {
  static_assert(sizeof...(Arguments) <= Scope::kMaxWords);
  return Scopes::of_thread().open(operation, {first_word(arguments)...});
}

template <class... Arguments>
void at_endpoint(uint32_t endpoint, Operation operation, Arguments... arguments) {
  Scopes& scopes = Scopes::of_thread();
  if (endpoint & kBegin) open(operation, arguments...);
  if (endpoint & kEnd) scopes.close(scopes.find(operation));
}

}  // namespace rocprof_ts::ompt
