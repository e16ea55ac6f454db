// The running HSA runtime: its tables, and its functions as they were before we changed any.
#pragma once

#include <utility>

#include "generated/operations.h"
#include "tracer/discovery/library.h"
#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa {

// Finds every function's slot, and saves what it holds. Nothing may be hooked unless it gives kHandshake.
Hooking read_tables(TableHeader& root, const Library& library);

// Whether an extension that the run asks for was left alone, because we do not know its major version.
bool wanted_table_is_too_new();

// Null if the runtime has no such table, or one that is too new.
TableHeader* sub_table(SubTable which);

// By operation; null where the runtime lacks the function.
inline void** slots[kOperationCount];
inline void* untraced[kOperationCount];

// Calls the runtime past all of our hooks, so that the call is never traced. Each argument must have
// exactly its parameter's size.
template <class Result = Status, class... Arguments>
Result call(Operation operation, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(untraced[operation])(arguments...);
}

// Puts `hook` in the function's place, if the runtime has it. A function can have one hook.
template <class Function>
void intercept(Operation operation, Function* hook) {
  if (untraced[operation]) *slots[operation] = reinterpret_cast<void*>(hook);
}

// The same, but over whatever another tool has put there since the tables were read.
template <class Function>
void intercept_outermost(Operation operation, Function* hook) {
  if (untraced[operation])
    untraced[operation] = std::exchange(*slots[operation], reinterpret_cast<void*>(hook));
}

// Calls `visit` with each handle that an hsa_*_iterate_* function yields.
template <class Visit, class... Owner>
void iterate(Operation operation, Visit visit, Owner... owner) {
  Status (*callback)(Handle, void*) = [](Handle handle, void* data) {
    (*static_cast<Visit*>(data))(handle);
    return kSuccess;
  };
  call(operation, owner..., callback, &visit);
}

// Puts the API-tracing wrappers over whatever the slots hold now.
void wrap_functions();

// A time from the runtime's profiling calls, in CLOCK_BOOTTIME nanoseconds.
uint64_t nanoseconds(uint64_t timestamp);

// The number by which records name an agent, or kNoAgent.
uint32_t node_of(Handle agent);
bool is_cpu(Handle agent);

}  // namespace rocprof_ts::hsa
