// Walks the stack before a call begins, so that the walk is no part of its duration. The stack stays on the
// thread for the call's record, the calls inside it, and the GPU work that they cause.
#pragma once

#include "tracer/core/thread.h"

namespace rocprof_ts {

class StackScope {
 public:
  explicit StackScope(Operation operation);
  StackScope(const StackScope&) = delete;
  ~StackScope() {
    if (walked_) walked_->stack = 0;
  }

 private:
  Thread* walked_ = nullptr;
};

}  // namespace rocprof_ts
