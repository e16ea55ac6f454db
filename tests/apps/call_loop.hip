// call_loop COUNT [FILE]: calls hipGetDevice COUNT times, and keeps the number that returned in FILE.
#include <fcntl.h>
#include <hip/hip_runtime.h>
#include <sys/mman.h>

#include "check.h"

int main(int argc, char** argv) {
  uint64_t unshared;
  volatile uint64_t* returned = &unshared;
  if (argc > 2) {
    const int fd = open(argv[2], O_RDWR | O_CREAT, 0644);
    OK(ftruncate(fd, sizeof *returned));
    returned = static_cast<uint64_t*>(mmap(nullptr, sizeof *returned, PROT_WRITE, MAP_SHARED, fd, 0));
  }
  const uint64_t count = strtoull(argv[1], nullptr, 10);
  int device;
  for (uint64_t call = 1; call <= count; call++) {
    OK(hipGetDevice(&device));
    *returned = call;
    if (call == 1000 && argc > 2) {
      printf("looping %d\n", getpid());
      fflush(stdout);
    }
  }
}
