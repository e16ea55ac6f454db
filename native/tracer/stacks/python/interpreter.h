// The CPython in this process, known only by what it exports, since distributions strip the rest.
#pragma once

#include "tracer/discovery/library.h"
#include "tracer/stacks/python/layout.h"

namespace rocprof_ts::stacks::python {

class Interpreter {
 public:
  // Null until find() has found one that we can read.
  static const Interpreter* known() { return known_.load(std::memory_order_acquire); }
  // Looks among what is loaded by now. A Python that we cannot read gets a note.
  static const Interpreter* find();

  // Of the calling thread, or null.
  Pointer innermost_frame() const {
    const Pointer state = thread_state_();
    if (!state || is_shut_out(state)) return nullptr;
    Pointer frame = field(state, layout.innermost);
    if (is_shut_out(state)) return nullptr;
    if (layout.minor != 11 && layout.minor != 12) return frame;
    frame = field(frame, layout.innermost_in_cframe);
    return is_shut_out(state) ? nullptr : frame;
  }

  // Whether the native code at `address` is the interpreter's own, and whether it is its loop over bytecode.
  bool owns(uintptr_t address) const;
  bool evaluates(uintptr_t address) const;

  const Layout layout;

 private:
  Interpreter(const Library& library, const Layout& layout);

  // Finalisation frees the states of all other threads, even while they run, though it leaves their frames.
  // So what was read from a state holds only if this is still false afterwards.
  bool is_shut_out(Pointer state) const {
    std::atomic_signal_fence(std::memory_order_acquire);  // x86 itself keeps loads in order
    const Pointer finalizer = finalizing_->load(std::memory_order_acquire);
    return finalizer && finalizer != state;
  }

  static inline std::atomic<const Interpreter*> known_{nullptr};

  Pointer (*thread_state_)();
  const std::atomic<Pointer>* finalizing_;
  const DynamicSection exports_;
  DynamicSection::Extent code_ = {}, loop_;
  const void* cold_loop_;  // where the loop's rare paths begin, if the compiler has moved them away
  bool has_file_to_itself_;
};

}  // namespace rocprof_ts::stacks::python
