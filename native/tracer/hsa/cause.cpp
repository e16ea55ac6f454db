#include "tracer/hsa/cause.h"

#include "tracer/stacks/stacks.h"

namespace rocprof_ts::hsa {

// A slot may be for a barrier. Within a HIP call the same thread rings the doorbell, so the walk can wait
// until the packet is known.
[[gnu::noinline]] void note_stack_of_slot(Thread& thread, Cause& cause) {
  cause.stack = thread.stack || cause.in_hip ? thread.stack : stacks::current();
}

[[gnu::noinline]] void complete_stack(Thread& thread, Cause& cause) {
  if (!cause.stack && cause.thread == thread.id)
    cause.stack = thread.stack ? thread.stack : stacks::current();
}

}  // namespace rocprof_ts::hsa
