#include "tracer/hip/scope.h"

#include <cstdlib>
#include <cstring>

#include "generated/operations.h"
#include "tracer/hip/numbering.h"
#include "tracer/hsa/allocations.h"
#include "tracer/hsa/queues.h"

namespace rocprof_ts::hip {
namespace {

constexpr uint64_t kLegacyStream = 1, kPerThreadStream = 2;

struct Objects {
  Numbering streams, graphs;
  std::atomic<int> captures{0};  // a captured launch runs later or never
};

Objects& objects() { return per_process<Objects>(); }

bool traces_kernels() { return session::mode(op::KERNEL_DISPATCH_COMPLETE) & kHook; }

// With AMD_DIRECT_DISPATCH=0 a thread of HIP's own submits the packets later, or never if the program exits.
bool worker_feeds_our_queues() {
  const char* direct = getenv("AMD_DIRECT_DISPATCH");
  return direct && strcmp(direct, "true") != 0 && atoi(direct) == 0 && hsa::queues::any_traced();
}

void register_kernel(Thread& thread, const uint64_t* arguments) {
  const auto* name = reinterpret_cast<const char*>(arguments[3]);
  if (name) thread.ring.publish_fact(Fact::kHostFunction, {arguments[1], arguments[0], arguments[4]}, {name});
}

// Only live callbacks show these.
void announce_stream(Thread& thread, bool created, uint64_t handle) {
  if (!(session::mode(op::hipStreamDestroy) & kEntry) || handle <= kPerThreadStream) return;
  thread.ring.publish_fact(Fact::kStream,
                           {session::ticks(), created, objects().streams.id_of(handle), handle});
}

}  // namespace

uint32_t stream_id(Thread& thread, uint64_t handle, bool per_thread) {
  if (handle == kPerThreadStream || (handle == 0 && per_thread)) {
    if (!thread.own_stream) thread.own_stream = objects().streams.fresh();
    return thread.own_stream;
  }
  return handle <= kLegacyStream ? 0 : objects().streams.id_of(handle);
}

uint32_t current_stream(Thread& thread) {
  return outermost.open && !thread.hip.open ? stream_id(thread, outermost.stream, outermost.per_thread)
                                            : thread.hip.stream;
}

Scope::Scope(Thread& thread, const Meaning& meaning, const uint64_t* arguments, uint8_t mode)
    : thread_(thread), outermost_(!outermost.open), role_(meaning.role), subject_(arguments[0]) {
  if (!outermost_) return;
  outermost = entering(meaning, arguments, mode);
  thread.hip = {};
  thread.hip.open = true;
  thread.hip.pins_memory = role_ == Role::kPinsMemory;
  // Before the call: its address can go to another thread's stream as soon as it is free.
  if (role_ == Role::kDestroysStream) {
    announce_stream(thread, false, subject_);
    objects().streams.forget(subject_);
  } else {
    thread.hip.stream = stream_id(thread, outermost.stream, outermost.per_thread);
  }
  if (role_ == Role::kDestroysGraph) objects().graphs.forget(subject_);
  if (role_ == Role::kLaunchesGraph) thread.hip.graph = objects().graphs.id_of(subject_);
  if (role_ == Role::kRegistersKernel && traces_kernels()) register_kernel(thread, arguments);
}

void Scope::end(Outcome outcome) {
  if (!outermost_) return;
  const bool reserved_packets = thread_.hip.queue;
  thread_.hip = {};
  outermost.open = false;
  const bool failed = outcome == Outcome::kFailed;
  switch (role_) {
    case Role::kCreatesStream:
    case Role::kCreatesGraph:
      if (failed || !subject_) break;
      (role_ == Role::kCreatesStream ? objects().streams : objects().graphs)
          .created(*reinterpret_cast<uint64_t*>(subject_));
      if (role_ == Role::kCreatesStream)
        announce_stream(thread_, true, *reinterpret_cast<uint64_t*>(subject_));
      break;
    case Role::kPinsMemory:
      hsa::allocations::end_pinning(failed);
      break;
    case Role::kBeginsCapture:
      if (!failed) objects().captures++;
      break;
    case Role::kEndsCapture:
      if (objects().captures > 0) objects().captures--;
      break;
    case Role::kLaunchesGraph:
      // A graph need not hold a kernel, so only the lack of any queue of ours tells.
      if (hsa::queues::any_traced()) break;
      [[fallthrough]];
    case Role::kLaunchesKernel:
      if (reserved_packets || outcome != Outcome::kSucceeded || objects().captures > 0) break;
      if (!outermost.paused && traces_kernels() && !worker_feeds_our_queues()) {
        thread_.ring.publish_fact(Fact::kUnseenWork, {uint64_t(Unseen::kLaunch)});
      }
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

}  // namespace rocprof_ts::hip
