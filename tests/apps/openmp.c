// Uses each OpenMP construct, and prints what it counted itself. With `pauses`, it toggles tracing meanwhile.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { kThreads = 3, kRegions = 4 };
static int members, tasks, locked, masked;

#define COUNT(counter) __atomic_add_fetch(&counter, 1, __ATOMIC_RELAXED)

static void region(omp_lock_t* lock) {
#pragma omp parallel num_threads(kThreads)
  {
    COUNT(members);
#pragma omp for schedule(dynamic)
    for (int index = 0; index < 10; index++) {
      omp_set_lock(lock);
      locked++;
      omp_unset_lock(lock);
    }
#pragma omp master
    masked++;
#pragma omp single
    {
      for (int index = 0; index < 5; index++) {
#pragma omp task
        {
          COUNT(tasks);
#pragma omp task
          COUNT(tasks);
#pragma omp taskwait
        }
      }
    }
  }
}

static void switch_tracing(const char* function) { ((int (*)(long))dlsym(RTLD_DEFAULT, function))(0); }

// Of these three regions, only the first and the last begin while tracing is on.
static void pause_inside_regions(void) {
  const char* switches[] = {"roctxProfilerPause", "roctxProfilerResume", "roctxProfilerResume"};
  for (int index = 0; index < 3; index++) {
#pragma omp parallel num_threads(kThreads)
    {
#pragma omp barrier
#pragma omp master
      switch_tracing(switches[index]);
    }
  }
}

int main(int count, char** words) {
  if (count > 1 && strcmp(words[1], "pauses") == 0) return pause_inside_regions(), 0;
  omp_lock_t lock;
  omp_init_lock(&lock);
  for (int index = 0; index < kRegions; index++) {
    region(&lock);
    usleep(1000);
  }
  omp_destroy_lock(&lock);
  printf("{\"threads\":%d,\"regions\":%d,\"members\":%d,\"tasks\":%d,\"locked\":%d,\"masked\":%d}\n",
         kThreads, kRegions, members, tasks, locked, masked);
}
