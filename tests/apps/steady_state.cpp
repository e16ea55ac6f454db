// Prints what rounds of dispatches cost their thread in allocations and system calls, and the tracer's
// thread in allocations. Making a signal allocates, so that is counted too. A round may meet a held lock
// or a collector that has fallen behind, so system calls are those of the round with the fewest.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "hsa_program.h"

extern "C" void* __libc_malloc(size_t);
extern "C" void* __libc_calloc(size_t, size_t);
extern "C" void* __libc_realloc(void*, size_t);
extern "C" void* __libc_memalign(size_t, size_t);

namespace {

constexpr int kLaunches = 500;

std::atomic<int> allocations, system_calls;
thread_local bool launching;

void count_allocation() {
  char name[16] = "";
  if (!launching) prctl(PR_GET_NAME, name);
  if (launching || strcmp(name, "rocprof-ts") == 0) allocations++;
}

// From here on this thread's system calls are counted instead of made, and it can only end.
void trap_system_calls() {
  signal(SIGSYS, [](int) { system_calls++; });
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 2, 0),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{std::size(rules), rules};
  OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

}  // namespace

extern "C" void* malloc(size_t bytes) { return count_allocation(), __libc_malloc(bytes); }
extern "C" void* calloc(size_t count, size_t each) { return count_allocation(), __libc_calloc(count, each); }
extern "C" void* realloc(void* old, size_t bytes) { return count_allocation(), __libc_realloc(old, bytes); }
extern "C" void* aligned_alloc(size_t to, size_t bytes) {
  return count_allocation(), __libc_memalign(to, bytes);
}

int main() {
  const HsaProgram program;
  hsa_queue_t* queue = program.new_queue(4096);
  const hsa_signal_t gate = new_signal(), done = new_signal();
  std::atomic<int> started{0}, launched{0};
  constexpr int kRounds = 20, kSteadyFrom = 3;

  std::thread([&] {
    launching = true;
    for (int round = 1; round <= kRounds; round++) {
      while (started < round) __builtin_ia32_pause();
      if (round == kSteadyFrom) trap_system_calls();
      barrier(queue, gate);
      // Every other one has a signal of the program's.
      for (int count = 0; count < kLaunches; count++)
        program.launch(queue, count % 2 ? done : hsa_signal_t{});
      launched = round;
    }
    while (started <= kRounds) __builtin_ia32_pause();
    syscall(SYS_getppid);  // shows that counting works
    launched++;
    syscall(SYS_exit, 0);
  }).detach();

  int fewest_system_calls = kLaunches;
  // The gate makes each round need the same number of signals, however the threads are scheduled.
  for (int round = 1; round <= kRounds; round++) {
    if (round == kSteadyFrom) printf("{\"warmUpAllocations\": %d, ", allocations.exchange(0));
    hsa_signal_store_screlease(gate, 1);
    hsa_signal_store_screlease(done, kLaunches / 2);
    started = round;
    while (launched < round) usleep(100);
    hsa_signal_store_screlease(gate, 0);
    await(done);
    if (round >= kSteadyFrom) fewest_system_calls = std::min(fewest_system_calls, system_calls.exchange(0));
  }
  started++;
  while (launched <= kRounds) usleep(100);
  EXPECT(system_calls == 1);
  printf("\"allocations\": %d, \"fewestSystemCalls\": %d}\n", allocations.load(), fewest_system_calls);
}
