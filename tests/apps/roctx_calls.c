// Uses roctx and prints what it returns: as linked, or with -DLIBRARY through a handle to that library.
// As a program, or as a plugin whose `run` is called by load_plugin.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <roctracer/roctx.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int roctxGetThreadId(uint64_t* id);
int roctxProfilerPause(uint64_t thread);
int roctxProfilerResume(uint64_t thread);
int roctxNameOsThread(const char* name);

#ifdef LIBRARY
#define CALL(function) ((__typeof__(&function))dlsym(dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL), #function))
#else
#define CALL(function) function
#endif

static void show(const char* what, long value) { printf("%s %ld\n", what, value); }

static void* on_other_thread(void* range) {
  show("pop", CALL(roctxRangePop)());
  CALL(roctxMarkA)("other thread");
  CALL(roctxRangeStop)(*(roctx_range_id_t*)range);
  return NULL;
}

int run(void) {
#ifdef START_HSA
  int hsa_init(void);
  if (hsa_init() != 0) return 1;
#endif
  show("pop", CALL(roctxRangePop)());
  char message[16] = "outer";
  show("push", CALL(roctxRangePushA)(message));
  strcpy(message, "inner");
  show("push", CALL(roctxRangePushA)(message));
  strcpy(message, "mark");
  CALL(roctxMarkA)(message);
  show("pop", CALL(roctxRangePop)());

  roctx_range_id_t range = CALL(roctxRangeStartA)("handed over");
  show("start", range);
  pthread_t thread;
  pthread_create(&thread, NULL, on_other_thread, &range);
  pthread_join(thread, NULL);
  CALL(roctxRangeStop)(range);
  CALL(roctxRangeStop)(12345);
  show("pop", CALL(roctxRangePop)());
  show("pop", CALL(roctxRangePop)());

  CALL(roctxMarkA)(NULL);
  show("push", CALL(roctxRangePushA)(NULL));
  show("pop", CALL(roctxRangePop)());
  range = CALL(roctxRangeStartA)(NULL);
  show("start", range);
  CALL(roctxRangeStop)(range);

#ifdef NEWER
  uint64_t id = 0;
  show("id", CALL(roctxGetThreadId)(&id));
  show("is ours", id == (uint64_t)gettid());
  show("name", CALL(roctxNameOsThread)("main"));
  show("pause", CALL(roctxProfilerPause)(0));
  show("resume", CALL(roctxProfilerResume)(0));
#endif
  return 0;
}

int main(void) { return run(); }
