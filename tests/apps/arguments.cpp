// Makes HIP calls with arguments of every sort, and prints what it saw of them as JSON.
#include <hip/hip_runtime_api.h>
#include <malloc.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <thread>

#pragma GCC diagnostic ignored "-Wunused-result"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// Its own calls are the same every time, so any growth is the tracer's.
static bool leaks_strings() {
  static char name[1 << 16];
  memset(name, 'x', sizeof name - 1);
  const size_t before = mallinfo2().uordblks;
  for (int round = 0; round < 64; round++) hipModuleGetGlobal(nullptr, nullptr, nullptr, name);
  return mallinfo2().uordblks > before + 32 * sizeof name;
}

int main() {
  void* memory = nullptr;
  hipMalloc(&memory, 4096);
  void* untouched = &untouched;
  const hipError_t too_much = hipMalloc(&untouched, size_t{1} << 60);
  const hipError_t last_error = hipGetLastError(), cleared = hipGetLastError();
  hipMalloc(nullptr, 1);

  char path[] = "/nowhere/first";
  hipModule_t module;
  hipModuleLoad(&module, path);
  strcpy(path, "/nowhere/other");
  hipModuleLoad(&module, path);
  strcpy(path, "overwritten");
  hipModuleGetFunction(nullptr, nullptr, nullptr);

  hipStream_t stream;
  hipStreamCreate(&stream);
  hipMemset3DAsync({memory, 64, 32, 4}, -7, {16, 2, 1}, stream);
  hipEvent_t events[2];
  for (hipEvent_t& event : events) hipEventCreate(&event), hipEventRecord(event, stream);
  hipStreamSynchronize(stream);
  float elapsed = -1;
  hipEventElapsedTime(&elapsed, events[0], events[1]);
  hipTexRefSetMipmapLevelClamp(nullptr, 0.5f, -2.25f);
  const hipChannelFormatDesc format = hipCreateChannelDesc(1, 2, 3, 4, hipChannelFormatKindFloat);

  void* pinned;
  hipMemAllocHost(&pinned, 96);

  // A thread's first call is the one for which the tracer has the most to do.
  long worker = 0;
  int worker_errno = 0;
  std::thread([&] {
    worker = syscall(SYS_gettid);
    errno = EDOM;
    hipPeekAtLastError();
    worker_errno = errno;
  }).join();

  const bool leaks = leaks_strings();
  printf(R"({"memory": "%p", "stream": "%p", "elapsed": %.9g, "main": %d, "worker": %ld, )", memory,
         static_cast<void*>(stream), elapsed, getpid(), worker);
  printf(R"("seen": {"errors": [%d, %d, %d], "errno": %d, "format": [%d, %d, %d, %d, %d], "leaks": %d}})",
         too_much, last_error, cleared, worker_errno, format.x, format.y, format.z, format.w, format.f,
         leaks);
}
