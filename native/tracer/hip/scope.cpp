#include "tracer/hip/scope.h"

#include <cstdlib>
#include <cstring>

#include "generated/operations.h"
#include "tracer/hsa/allocations.h"
#include "tracer/hsa/queues/queues.h"

namespace rocprof_ts::hip {
namespace {

// A captured launch runs later or never.
struct Captures {
  std::atomic<int> open{0};
};

std::atomic<int>& captures() { return per_process<Captures>().open; }

// With AMD_DIRECT_DISPATCH=0 a thread of HIP's own submits the packets later, or never if the program exits.
bool worker_feeds_our_queues() {
  const char* direct = getenv("AMD_DIRECT_DISPATCH");
  return direct && strcmp(direct, "true") != 0 && atoi(direct) == 0 && hsa::queues::any_traced();
}

// Only live callbacks show these.
void announce_stream(Thread& thread, bool created, uint64_t handle) {
  if (!(session::mode(op::hipStreamDestroy) & kEntry) || handle <= kPerThreadStream) return;
  thread.ring.publish_fact(Fact::kStream, {session::ticks(), created, Streams::id_of(handle), handle});
}

}  // namespace

bool traces_kernels() { return session::mode(op::KERNEL_DISPATCH_COMPLETE) & kHook; }

void Scope::register_kernel(Thread& thread, const uint64_t* arguments) {
  const auto* name = reinterpret_cast<const char*>(arguments[3]);
  if (name && traces_kernels())
    thread.ring.publish_fact(Fact::kHostFunction, {arguments[1], arguments[0], arguments[4]}, {name});
}

void Scope::begin_role(Thread& thread, Role role, uint64_t subject) {
  switch (role) {
    case Role::kDestroysStream:
      // Before the call: its address can go to another thread's stream as soon as it is free.
      announce_stream(thread, false, subject);
      Streams::forget(subject);
      break;
    case Role::kDestroysGraph:
      Graphs::forget(subject);
      break;
    case Role::kLaunchesGraph:
      thread.hip.packets = thread.hip.next_node = 0;
      thread.hip.graph = Graphs::id_of(subject);
      break;
    case Role::kPinsMemory:
      thread.hip.pins_memory = true;
      break;
    default:
      break;
  }
}

void Scope::end_role(Thread& thread, Role role, uint64_t subject, Outcome outcome) {
  const bool failed = outcome == Outcome::kFailed;
  const auto* created = failed ? nullptr : reinterpret_cast<const uint64_t*>(subject);
  switch (role) {
    case Role::kCreatesStream:
      if (!created) break;
      Streams::created(*created);
      announce_stream(thread, true, *created);
      break;
    case Role::kCreatesGraph:
      if (created) Graphs::created(*created);
      break;
    case Role::kLaunchesGraph:
      thread.hip.graph = 0;
      break;
    case Role::kPinsMemory:
      thread.hip.pins_memory = false;
      hsa::allocations::end_pinning(failed);
      break;
    case Role::kBeginsCapture:
      if (!failed) captures()++;
      break;
    case Role::kEndsCapture:
      if (captures() > 0) captures()--;
      break;
    case Role::kWaits:
    case Role::kDestroysStream:
      // HIP can learn that work has ended on another thread, past the hooks on HSA's waits.
      if (traces_kernels()) hsa::queues::harvest();
      break;
    default:
      break;
  }
}

void Scope::report_unknown_stream(Thread& thread) {
  if (traces_kernels()) thread.ring.publish_fact(Fact::kUnseenWork, {uint64_t(Unseen::kStream)});
}

// For a launch that succeeded, and put no packet on a queue of ours.
void Scope::report_unseen(Thread& thread, Role role) {
  if (captures() > 0 || outermost.paused || !traces_kernels()) return;
  const Unseen unseen = worker_feeds_our_queues() ? Unseen::kCause : Unseen::kLaunch;
  // A graph need not hold a kernel, so only the lack of any queue of ours tells.
  if (unseen == Unseen::kLaunch && role == Role::kLaunchesGraph && hsa::queues::any_traced()) return;
  thread.ring.publish_fact(Fact::kUnseenWork, {uint64_t(unseen)});
}

}  // namespace rocprof_ts::hip
