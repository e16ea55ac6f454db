// What a HIP function means for GPU work. The build assigns these from schemas/api/hip-roles.tsv.
#pragma once

#include <cstdint>

namespace rocprof_ts::hip {

// The stream or graph that a role is about is the function's first parameter.
enum class Role : uint8_t {
  kNone,
  kCreatesStream,
  kDestroysStream,
  kCreatesGraph,
  kDestroysGraph,
  kLaunchesGraph,
  kLaunchesKernel,
  kBeginsCapture,
  kEndsCapture,
  kPinsMemory,
  kRegistersKernel,
  kWaits,
  kConfiguresLaunch,
  kLaunchesOnDevices,
};

// For `stream_parameter`: the stream is the one that hipConfigureCall was given.
constexpr int8_t kConfiguredStream = -2;

struct Meaning {
  Role role;
  int8_t stream_parameter;  // or -1
  bool per_thread;          // the null stream means the thread's own
  uint8_t stream_offset;    // if not 0, that parameter points to a struct, which has the stream here

  constexpr bool any() const { return role != Role::kNone || stream_parameter >= 0 || per_thread; }
};

}  // namespace rocprof_ts::hip
