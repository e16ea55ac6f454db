// Gives the work of a graph's launch the stack that captured its node. Only a run with call stacks comes
// here.
#pragma once

#include <string_view>

#include "protocol/records.h"
#include "tracer/api/table.h"
#include "tracer/discovery/library.h"
#include "tracer/hsa/abi.h"
#include "tracer/hsa/allocations.h"

namespace rocprof_ts::stacks::graphs {

class Queries;

// Whether the run takes the stacks of kernels or copies.
bool wanted();

// For a HIP with a table, once it is patched.
void follow(DispatchTable& table, const Library& library);

// For a HIP with a callback, which calls `before` and `after` around each function that is followed.
const Queries* queries_for(const Library& library);
bool follows(Operation operation);

struct HipCall {
  const Queries& hip;
  Operation operation;
  const uint64_t* words;  // one for each parameter
  bool per_thread;
};
void before(const HipCall& call);
void after(const HipCall& call, bool succeeded);

// For every kernel that is loaded, on one thread at a time.
void add_kernel(uint64_t kernel_object, std::string_view symbol);

// For a record that has a graph and the launch's stack.
void join_stack(const hsa::Packet& packet, DispatchRecord& record);
void join_stack(const hsa::allocations::Place& source, const hsa::allocations::Place& destination,
                CopyRecord& record);

}  // namespace rocprof_ts::stacks::graphs
