// HSA knows nothing of streams, graphs or pinned memory. While a HIP call runs, this leaves what it knows
// of them on the thread, where the hooks on HSA find it.
#pragma once

#include "tracer/hip/outermost.h"
#include "tracer/hip/role.h"

namespace rocprof_ts::hip {

enum class Outcome { kSucceeded, kFailed, kUnknown };

// Such calls are the many and quick ones, and their scope has nothing to do but note the stream.
constexpr bool only_queues_work(Role role) { return role == Role::kNone || role == Role::kLaunchesKernel; }

// Whether noting the call as `outermost` is all that there is to do.
constexpr bool needs_no_scope(const Meaning& meaning, uint8_t mode) {
  return meaning.role == Role::kNone ? !(mode & kRecord)
                                     : meaning.role == Role::kLaunchesKernel && (mode & kPaused);
}

bool traces_kernels();

constexpr bool launches(Role role) { return role == Role::kLaunchesKernel || role == Role::kLaunchesGraph; }

inline uint64_t stream_of(const Meaning& meaning, const uint64_t* arguments) {
  if (meaning.stream_parameter < 0)
    return meaning.stream_parameter == kConfiguredStream ? configured_stream : 0;
  const uint64_t given = arguments[meaning.stream_parameter];
  if (!meaning.stream_offset || !given) return given;
  if (meaning.role == Role::kLaunchesOnDevices && int32_t(arguments[1]) <= 0) return 0;
  return *reinterpret_cast<const uint64_t*>(given + meaning.stream_offset);
}

// For the outermost call alone. A wrapper knows its role when it is compiled, and keeps only that part.
class Scope {
 public:
  // `arguments` has a word for each parameter.
  Scope(Thread& thread, const Meaning& meaning, const uint64_t* arguments, uint8_t mode)
      : thread_(thread), role_(meaning.role), subject_(arguments[0]) {
    outermost.open = true;
    outermost.paused = mode & kPaused;
    thread.hip.queue = nullptr;
    if (role_ != Role::kDestroysStream)
      thread.hip.stream = stream_id(thread, stream_of(meaning, arguments), meaning.per_thread);
    if (role_ == Role::kRegistersKernel) register_kernel(thread, arguments);
    if (role_ == Role::kConfiguresLaunch) configured_stream = stream_of(meaning, arguments);
    if (role_ == Role::kLaunchesOnDevices && int32_t(arguments[1]) > 1 && !outermost.paused)
      report_unknown_stream(thread);
    if (!only_queues_work(role_)) begin_role(thread, role_, subject_);
  }

  void end(Outcome outcome) {
    const bool reserved_packets = thread_.hip.queue;
    thread_.hip.stream = 0;
    thread_.hip.queue = nullptr;
    outermost.open = false;
    if (!only_queues_work(role_)) end_role(thread_, role_, subject_, outcome);
    if (launches(role_) && UNLIKELY(!reserved_packets) && outcome == Outcome::kSucceeded)
      report_unseen(thread_, role_);
  }

  static void report_unknown_stream(Thread& thread);

 private:
  static void register_kernel(Thread& thread, const uint64_t* arguments);
  static void begin_role(Thread& thread, Role role, uint64_t subject);
  static void end_role(Thread& thread, Role role, uint64_t subject, Outcome outcome);
  static void report_unseen(Thread& thread, Role role);

  Thread& thread_;
  const Role role_;
  const uint64_t subject_;
};

}  // namespace rocprof_ts::hip
