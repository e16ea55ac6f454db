// hip_by_handle_at_once LIBRARY: eight threads look up a HIP function at the same moment, and call it once.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

enum { kThreads = 8 };
static pthread_barrier_t together;

static void* call(void* hip) {
  pthread_barrier_wait(&together);
  ((int (*)(void))dlsym(hip, "hipPeekAtLastError"))();
  return NULL;
}

int main(int argc, char** argv) {
  void* hip = dlopen(argv[argc - 1], RTLD_NOW | RTLD_LOCAL);
  if (!hip) return fprintf(stderr, "%s\n", dlerror()), 1;
  pthread_t threads[kThreads];
  pthread_barrier_init(&together, NULL, kThreads);
  for (int index = 0; index < kThreads; index++) pthread_create(&threads[index], NULL, call, hip);
  for (int index = 0; index < kThreads; index++) pthread_join(threads[index], NULL);
}
