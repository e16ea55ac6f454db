// rocprof-ts-probe [LIBRARY]: the small program that `rocprof-ts doctor` traces. It loads a runtime and
// starts it as an application would. Each finding is a line of `key value`, written at once, since runtimes
// can crash.
#include <dlfcn.h>
#include <fcntl.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>

namespace {

void* library;

template <class Function>
Function* find(const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

void start_hip() {
  int number;
  if (auto* get_count = find<int(int*)>("hipGetDeviceCount")) get_count(&number);
  if (auto* get_version = find<int(int*)>("hipRuntimeGetVersion"); get_version && get_version(&number) == 0)
    printf("hipVersion %d\n", number);
}

int count_if_gpu(uint64_t agent, int* gpus) {
  constexpr int kAgentInfoDevice = 17, kDeviceTypeGpu = 1;
  int type = 0;
  find<int(uint64_t, int, void*)>("hsa_agent_get_info")(agent, kAgentInfoDevice, &type);
  *gpus += type == kDeviceTypeGpu;
  return 0;
}

void start_hsa(int (*init)()) {
  const int status = init();
  int gpus = 0;
  if (status == 0) find<int(decltype(count_if_gpu)*, int*)>("hsa_iterate_agents")(count_if_gpu, &gpus);
  printf("hsaStatus %d\ngpus %d\n", status, gpus);
}

// WSL 2 has no /dev/kfd, and reaches the GPU through Windows's driver.
void open_driver() {
  const char* device = "/dev/kfd";
  int error = open(device, O_RDWR) < 0 ? errno : 0;
  if (error == ENOENT) {
    error = open("/dev/dxg", O_RDWR) < 0 ? errno : 0;
    if (error != ENOENT) device = "/dev/dxg";
  }
  printf("driver %s\ndriverErrno %d\n", device, error);
}

}  // namespace

int main(int count, char** arguments) {
  setlinebuf(stdout);
  if (count < 2) {
    open_driver();
    return 0;
  }
  library = dlopen(arguments[1], RTLD_LAZY);
  if (!library) return printf("loadError %s\n", dlerror()) < 0;

  auto* init = find<int()>("hsa_init");
  if (Dl_info hsa; init && dladdr(reinterpret_cast<void*>(init), &hsa)) printf("hsaPath %s\n", hsa.dli_fname);
  start_hip();
  if (init) start_hsa(init);
  if (auto* mark = find<void(const char*)>("roctxMarkA")) mark("probe");
  puts("finished 1");
}
