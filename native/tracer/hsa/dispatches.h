// One queue's kernels, from their packets until their records are written.
#pragma once

#include <atomic>

#include "protocol/records.h"
#include "tracer/core/mutex.h"
#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa {

// A signal of ours, and the dispatch that it times at present. Both are reused.
struct Dispatch {
  DispatchRecord record;
  Handle signal, program_signal;
  Dispatch* next;
};

// The launching side never waits for the harvesting side, which may be inside the driver: they share
// only two lists, and hand them over whole.
class Dispatches {
 public:
  explicit Dispatches(Handle agent) : agent_(agent) {}

  // These two are for the queue's packet handler, which the runtime runs on one thread at a time.
  // Null if no signal can be made.
  Dispatch* take();
  void launched(Dispatch& dispatch);

  // Writes the records of the kernels that have ended. Returns whether any are still running.
  // Kernels nearly always end in order, so the search stops after `max_running` that have not.
  bool harvest(uint32_t max_running);

  // For when nobody harvests any more. The queue is gone, and with it whatever had not run.
  void destroy_signals();
  // The queue may still take packets and run, and write the signals that are in use.
  void destroy_spare_signals();

 private:
  struct List {
    Dispatch *first = nullptr, *last = nullptr;

    void append(Dispatch& dispatch);
    void splice(List& other);
    Dispatch* pop();
  };

  void finish(Dispatch& dispatch) const;

  const Handle agent_;
  std::atomic<uint64_t> launched_count_{0};
  std::atomic<Dispatch*> ready_{nullptr};  // for the next launch, which then takes no lock

  Mutex handover_;
  List incoming_, recycled_;

  alignas(64) Mutex harvesting_;
  std::atomic<uint64_t> finished_count_{0};
  List running_;
};

}  // namespace rocprof_ts::hsa
