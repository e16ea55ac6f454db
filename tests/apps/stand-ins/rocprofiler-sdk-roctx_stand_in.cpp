// A stand-in for librocprofiler-sdk-roctx, which cannot be installed here. Like it, every export goes
// through one of three tables, which the first call offers to librocprofiler-register.
#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "../register.h"

namespace {

thread_local int depth = 0;
std::atomic<uint64_t> last_range{0};

// Each prints, to show that the call arrived, and only once.
int arrived(const char* name) { return printf("library: %s\n", name), 0; }

struct Core {
  uint64_t size = sizeof(Core);
  void (*mark)(const char*) = [](const char*) { arrived("mark"); };
  int (*push)(const char*) = [](const char*) { return arrived("push"), depth++; };
  int (*pop)() = [] { return arrived("pop"), depth ? --depth : -1; };
  uint64_t (*start)(const char*) = [](const char*) { return arrived("start"), ++last_range; };
  void (*stop)(uint64_t) = [](uint64_t) { arrived("stop"); };
  int (*thread_id)(uint64_t*) = [](uint64_t* id) { return *id = gettid(), arrived("id"); };
};

struct Control {
  uint64_t size = sizeof(Control);
  int (*pause)(uint64_t) = [](uint64_t) { return arrived("pause"); };
  int (*resume)(uint64_t) = [](uint64_t) { return arrived("resume"); };
};

struct Names {
  uint64_t size = sizeof(Names);
  int (*thread)(const char*) = [](const char*) { return arrived("thread"); };
  int (*agent)(const char*, const void*) = [](const char*, const void*) { return arrived("agent"); };
  int (*device)(const char*, int) = [](const char*, int) { return arrived("device"); };
  int (*stream)(const char*, const void*) = [](const char*, const void*) { return arrived("stream"); };
};

struct Tables {
  Core core;
  Control control;
  Names names;
  Tables() { offer("roctx", &core, &control, &names); }
};

Tables& tables() {
  static Tables all;
  return all;
}

}  // namespace

extern "C" {
void roctxMarkA(const char* message) { tables().core.mark(message); }
int roctxRangePushA(const char* message) { return tables().core.push(message); }
int roctxRangePop() { return tables().core.pop(); }
uint64_t roctxRangeStartA(const char* message) { return tables().core.start(message); }
void roctxRangeStop(uint64_t id) { tables().core.stop(id); }
int roctxGetThreadId(uint64_t* id) { return tables().core.thread_id(id); }
int roctxProfilerPause(uint64_t thread) { return tables().control.pause(thread); }
int roctxProfilerResume(uint64_t thread) { return tables().control.resume(thread); }
int roctxNameOsThread(const char* name) { return tables().names.thread(name); }
int roctxNameHsaAgent(const char* name, const void* agent) { return tables().names.agent(name, agent); }
int roctxNameHipDevice(const char* name, int device) { return tables().names.device(name, device); }
int roctxNameHipStream(const char* name, const void* stream) { return tables().names.stream(name, stream); }
}
