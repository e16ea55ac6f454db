// The part of OpenMP 5.1's omp-tools.h that we use.
#pragma once

#include <cstdint>

namespace rocprof_ts::ompt {

// An ompt_data_t. Its value belongs to the program's own tool, so we use only its address.
using Data = const void*;
using Address = const void*;

using Callback = void (*)();
using Lookup = Callback (*)(const char* name);
using SetCallback = int (*)(int event, Callback);
using GetCallback = int (*)(int event, Callback*);

struct Tool {
  int (*initialize)(Lookup, int initial_device, uint64_t* data);
  void (*finalize)(uint64_t* data);
  uint64_t data;
};
using StartTool = Tool*(unsigned version, const char* runtime);

enum Event {
  kThreadBegin = 1,
  kThreadEnd = 2,
  kParallelBegin = 3,
  kParallelEnd = 4,
  kTaskCreate = 5,
  kTaskSchedule = 6,
  kImplicitTask = 7,
  kTarget = 8,
  kTargetDataOp = 9,
  kTargetSubmit = 10,
  kDeviceInitialize = 12,
  kDeviceFinalize = 13,
  kDeviceLoad = 14,
  kSyncRegionWait = 16,
  kMutexReleased = 17,
  kDependences = 18,
  kTaskDependence = 19,
  kWork = 20,
  kMasked = 21,
  kSyncRegion = 23,
  kLockInit = 24,
  kLockDestroy = 25,
  kMutexAcquire = 26,
  kMutexAcquired = 27,
  kNestLock = 28,
  kFlush = 29,
  kCancel = 30,
  kReduction = 31,
  kDispatch = 32,
  kTargetEmi = 33,
  kTargetDataOpEmi = 34,
  kTargetSubmitEmi = 35,
  kError = 37,
  kEventCount = 64,
};

// Bits: an event that is both has no length.
enum Endpoint : uint32_t { kBegin = 1, kEnd = 2 };

enum TaskStatus : uint32_t { kComplete = 1, kYield = 2, kCancelled = 3, kDetach = 4, kSwitch = 7 };

constexpr uint32_t kInitialTask = 1;
constexpr uint32_t kSingleExecutor = 3, kTaskloop = 7;
constexpr uint32_t kTaskwait = 5, kTaskgroup = 6;

}  // namespace rocprof_ts::ompt
