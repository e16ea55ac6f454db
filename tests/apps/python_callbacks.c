// Native code between Python's frames, for python_stacks.py and python_daemon.py.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

typedef void Callback(void);
typedef int Memset(void*, int, size_t);

void call_back(Callback* callback) {
  callback();
  __asm__ volatile("");  // no tail call
}

static void* run(void* callback) {
  ((Callback*)callback)();
  return NULL;
}

void on_new_thread(Callback* callback) {
  pthread_t thread;
  pthread_create(&thread, NULL, run, callback);
  pthread_join(thread, NULL);
}

static Memset* set;
static void* memory;
static int thread_id;

static void set_without_python(void) {
  thread_id = gettid();
  set(memory, 0, 4);
}

// On a thread that Python has never seen, whose id it returns.
int set_on_new_thread(Memset* function, void* address) {
  set = function;
  memory = address;
  on_new_thread(set_without_python);
  return thread_id;
}

static atomic_int calls, stopping, stopped;

void wait_for_calls(void) {
  for (const int before = calls; calls < before + 2;) usleep(100);
}

// Python is gone by now, and HIP is not.
static void stop(void) {
  wait_for_calls();
  stopping = 1;
  while (!stopped) usleep(100);
}

void call_until_exit(Callback* function) {
  atexit(stop);
  for (; !stopping; calls++) function();
  stopped = 1;
  for (;;) pause();
}
