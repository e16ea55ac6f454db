#include "tracer/api/stack_scope.h"

#include "tracer/hip/outermost.h"
#include "tracer/stacks/stacks.h"

namespace rocprof_ts {

StackScope::StackScope(Operation operation) {
  // What a HIP call does inside needs no stack unless that call has one.
  if (hip::outermost.open || !(session::mode(operation) & kStack)) return;
  Thread* thread = Thread::current();
  if (!thread || thread->stack) return;
  thread->stack = stacks::current();
  walked_ = thread;
}

}  // namespace rocprof_ts
