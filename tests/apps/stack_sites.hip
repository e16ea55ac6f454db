// Makes calls from lines that its comments name. The argument is one of:
//   calls   one of each sort
//   fork    a call that fails, from one line, in the parent and then in a child
//   paths   2,048 launches, twice, whose grids spell the way through `left` and `right` that led to each
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>
#include <sys/wait.h>

#include <string>

#include "check.h"

__global__ void work() {}

static void calls() {
  constexpr size_t kBytes = 1 << 20;
  static char pageable[kBytes];
  void *host, *device, *unused;
  int number;
  OK(hipGetDevice(&number));
  OK(hipMalloc(&device, kBytes));                                      // site: allocate
  OK(hipHostMalloc(&host, kBytes));                                    // site: allocate-pinned
  OK(hipHostRegister(pageable, kBytes, 0));                            // site: pin
  OK(hipMemcpyAsync(device, host, kBytes, hipMemcpyHostToDevice, 0));  // site: copy
  OK(hipMemsetAsync(device, 0, kBytes, 0));                            // site: set
  roctxRangePush("range");
  work<<<1, 1>>>();  // site: launch
  roctxRangePop();
  OK(hipDeviceSynchronize());  // site: wait
  // Memory that a command used may be given back later, by a thread of HIP's own.
  OK(hipMalloc(&unused, kBytes));                     // site: allocate
  OK(hipFree(unused));                                // site: free
  EXPECT(hipMallocManaged((void**)nullptr, 1) != 0);  // site: fail
}

static void fail_in_both() {
  bool is_child = false;
  for (volatile int round = 0; round < 2; round = round + 1) {
    EXPECT(hipMalloc((void**)nullptr, 1) != 0);  // site: both
    if (round == 0) is_child = fork() == 0;
  }
  if (is_child) _exit(0);
  wait(nullptr);
}

static void descend(int path);

// The empty statements keep the calls before them from becoming jumps.
[[gnu::noinline]] static void left(int path) {
  descend(2 * path);
  asm volatile("");
}

[[gnu::noinline]] static void right(int path) {
  descend(2 * path + 1);
  asm volatile("");
}

[[gnu::noinline]] static void descend(int path) {
  if (path >= 2048) {
    work<<<path, 1>>>();  // site: leaf
  } else {
    left(path);
    right(path);
  }
  asm volatile("");
}

int main(int, char** argv) {
  const std::string what = argv[1];
  if (what == "calls") calls();
  if (what == "fork") fail_in_both();
  for (volatile int round = 0; what == "paths" && round < 2; round = round + 1) {
    descend(1);
    OK(hipDeviceSynchronize());
  }
}
