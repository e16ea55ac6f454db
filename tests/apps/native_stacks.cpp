// native_stacks CASE [PLUGIN...]: calls hsa_memory_free from stacks that are hard to walk. For each call it
// prints the process and the callers of `probe` as libgcc finds them, innermost first, each as file+address.
#include <dlfcn.h>
#include <hsa/hsa.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unwind.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

#define FRAME extern "C" [[gnu::noinline, gnu::used]]
// Keeps the call before it from becoming a jump.
#define STAY() asm volatile("" ::: "memory")

using Callback = void (*)();
using Caller = void (*)(Callback);

// Frames that no compiler makes. Each calls its argument.
extern "C" void without_tables(Callback), cfa_in_rbx(Callback), cfa_by_expression(Callback),
    endless_expression(Callback);
asm(R"(
  .text
without_tables:
  push %rax; call *%rdi; pop %rax; ret
cfa_in_rbx:
  .cfi_startproc
  push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16
  mov %rsp, %rbx; .cfi_def_cfa_register %rbx
  and $-256, %rsp; call *%rdi
  mov %rbx, %rsp; pop %rbx; ret
  .cfi_endproc
cfa_by_expression:
  .cfi_startproc
  mov %rsp, %rax; and $-64, %rsp; push %rax; push %rax
  .cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8  # *(rsp + 8) + 8
  call *%rdi; pop %rsp; ret
  .cfi_endproc
endless_expression:
  .cfi_startproc
  push %rax
  .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff  # a jump to itself
  call *%rdi; pop %rax; ret
  .cfi_endproc
)");

namespace {

constexpr size_t kPage = 4096;
char** plugins;

// Printed later, since dladdr takes the loader's lock. Each list ends in 0.
uintptr_t truth[1 << 20];
size_t truth_size;
bool has_truth = true;
volatile bool is_stepping;

_Unwind_Reason_Code note_frame(_Unwind_Context* context, void*) {
  int was_interrupted;
  const uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
  if (address) truth[truth_size++] = address - !was_interrupted;
  return _URC_NO_REASON;
}

void print_truth() {
  for (size_t at = 0; at < truth_size; at++) {
    printf("%d", getpid());
    while (truth[++at]) {
      Dl_info info;
      link_map* object;
      if (!dladdr1(reinterpret_cast<void*>(truth[at]), &info, reinterpret_cast<void**>(&object),
                   RTLD_DL_LINKMAP))
        printf(" +%lx", truth[at]);
      else if (!strstr(info.dli_fname, "rocprof-ts-tracer"))
        printf(" %s+%lx", info.dli_fname, truth[at] - object->l_addr);
    }
    puts("");
  }
  fflush(stdout);
  truth_size = 0;
}

}  // namespace

FRAME void probe() {
  if (has_truth) {
    _Unwind_Backtrace(note_frame, nullptr);
    truth[truth_size++] = 0;
  }
  errno = EDOM;
  hsa_memory_free(nullptr);
  EXPECT(errno == EDOM);
}

FRAME void recurse(int depth) {
  depth ? recurse(depth - 1) : probe();
  STAY();
}

// GCC describes this frame by expressions.
FRAME void realigned(int bytes, Callback callback) {
  alignas(128) char aligned[128];
  asm volatile("" ::"r"(aligned), "r"(alloca(bytes)) : "memory");
  callback();
  STAY();
}

FRAME void large_frame() {
  char bytes[100'000];
  asm volatile("" ::"r"(bytes) : "memory");
  probe();
  STAY();
}

// Fills the frames above its own with what could lead a walk astray.
FRAME void scribble(uintptr_t* end, std::mt19937_64& random, const std::vector<uintptr_t>& lures) {
  auto* begin = static_cast<uintptr_t*>(__builtin_frame_address(0));
  const std::vector<uintptr_t> saved(begin, end);
  for (volatile uintptr_t* word = begin; word < end; word++)
    *word = random() % 8 ? lures[random() % lures.size()] : random() >> random() % 64;
  probe();
  std::copy(saved.begin(), saved.end(), begin);
  STAY();
}

namespace {

// Between two pages that cannot be read.
stack_t new_stack(size_t bytes) {
  auto* pages =
      static_cast<char*>(mmap(nullptr, bytes + 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  OK(mprotect(pages + kPage, bytes, PROT_READ | PROT_WRITE));
  return {pages + kPage, 0, bytes};
}

void on_fiber(Callback callback, size_t bytes = 256 << 10) {
  ucontext_t back, fiber;
  getcontext(&fiber);
  fiber.uc_stack = new_stack(bytes);
  fiber.uc_link = &back;
  makecontext(&fiber, callback, 0);
  swapcontext(&back, &fiber);
  munmap(fiber.uc_stack.ss_sp, bytes);
}

void handle(int signal, void (*handler)(int), int flags = 0) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(signal, &action, nullptr);
}

void probe_in_handler(int) {
  const int saved = errno;
  probe();
  errno = saved;
}

// While the processor's trap flag is set, a signal follows each instruction. The two bytes of a ud2 set it.
void step(int signal, siginfo_t*, void* context) {
  constexpr greg_t kTrapFlag = 0x100;
  // A loop that waits for the clock to stand still might never end.
  static int steps_left = 3000;
  greg_t& flags = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL];
  if (signal == SIGILL) {
    static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP] += 2;
    if (is_stepping) flags |= kTrapFlag;
  } else if (is_stepping && steps_left-- > 0) {
    probe_in_handler(signal);
  } else {
    flags &= ~kTrapFlag;
  }
}

void step_through(Callback callback) {
  struct sigaction action = {};
  action.sa_sigaction = step;
  action.sa_flags = SA_SIGINFO;
  for (int signal : {SIGILL, SIGTRAP}) sigaction(signal, &action, nullptr);
  // The first round leaves the tracer nothing to learn, for which it would block the signal.
  for (volatile int round = 0; round < 2; round = round + 1) {
    is_stepping = round;
    asm volatile("ud2" ::: "memory");
    callback();
    is_stepping = false;
  }
}

void plain() {
  for (int depth : {0, 3, 3, 40}) recurse(depth);
  large_frame();
  int numbers[] = {2, 1};
  qsort(numbers, 2, sizeof(int), [](const void*, const void*) { return probe(), 0; });
  std::thread(recurse, 2).join();
}

void expressions() {
  realigned(100, probe);
  cfa_by_expression(probe);
  cfa_in_rbx([] { recurse(3); });
  cfa_in_rbx([] { realigned(24, [] { cfa_by_expression(probe); }); });
}

void signals() {
  const stack_t stack = new_stack(64 << 10);
  OK(sigaltstack(&stack, nullptr));
  handle(SIGUSR1, probe_in_handler);
  handle(SIGUSR2, [](int) { raise(SIGUSR1), probe(); }, SA_ONSTACK);
  raise(SIGUSR1);
  raise(SIGUSR2);
  cfa_in_rbx([] { raise(SIGUSR2); });
}

void every_instruction() {
  step_through([] { realigned(40, [] { time(nullptr); }); });
}

void reentry() {
  step_through([] { hsa_memory_free(nullptr); });
}

void fibers() {
  for (size_t bytes : {1 << 20, 200 << 10, 300 << 10}) on_fiber([] { large_frame(), recurse(300); }, bytes);
  probe();
}

void tiny_stack() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  OK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN));
  pthread_t thread;
  OK(pthread_create(&thread, &attributes, [](void*) -> void* { return recurse(20), nullptr; }, nullptr));
  pthread_join(thread, nullptr);
}

void forks() {
  for (int round = 0; round < 3; round++) {
    recurse(2);
    print_truth();
    if (round < 2 && (round ? syscall(SYS_fork) : fork())) return void(wait(nullptr));
  }
}

void no_tables() {
  without_tables(probe);
  // push %rax; call *%rdi; pop %rax; ret
  void* code = mmap(nullptr, kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, "\x50\xff\xd7\x58\xc3", 5);
  OK(mprotect(code, kPage, PROT_READ | PROT_EXEC));
  reinterpret_cast<Caller>(code)(probe);
}

void corrupt() {
  expressions();
  signals();
  static std::vector<uintptr_t> lures;
  for (size_t at = 0; at < truth_size; at++) lures.push_back(truth[at] + 1);
  truth_size = has_truth = false;
  static const Callback rounds = [] {
    uintptr_t room[64];
    const auto here = uintptr_t(room);
    for (uintptr_t offset = 0; offset < 16 * kPage; offset += 509) lures.push_back(here + offset - kPage);
    std::mt19937_64 random(1);
    for (int round = 0; round < 200; round++) scribble(std::end(room), random, lures);
  };
  rounds();
  on_fiber(rounds);
  endless_expression(probe);
}

// The plugins take turns at one address. They are named from a folder that the program leaves.
void reload(int (*close)(void*)) {
  const std::string folder = get_current_dir_name();
  void* first = nullptr;
  probe();
  for (char** plugin = plugins; *plugin; plugin++) {
    OK(chdir(folder.c_str()));
    void* library = dlopen(*plugin, RTLD_NOW);
    OK(chdir("/"));
    void* call = dlsym(library, "call_back");
    EXPECT(call && call == (first = first ? first : call));
    reinterpret_cast<Caller>(call)(probe);
    print_truth();
    OK(close(library));
  }
}

// The one that ctypes finds, or a library that was opened with RTLD_DEEPBIND.
auto libc_dlclose() {
  return reinterpret_cast<int (*)(void*)>(dlsym(dlopen("libdl.so.2", RTLD_NOW), "dlclose"));
}

// Another thread takes a new stack while this one holds a lock of the loader's.
void loader_locks() {
  std::atomic<int> turn{0};
  std::thread other([&] {
    while (turn != 1) usleep(100);
    realigned(8, [] { recurse(1); });
    turn = 2;
  });
  probe();
  dl_iterate_phdr(
      [](dl_phdr_info*, size_t, void* data) {
        auto& turn = *static_cast<std::atomic<int>*>(data);
        for (turn = 1; turn != 2;) usleep(100);
        return 1;
      },
      &turn);
  other.join();
  void* library = dlopen(plugins[0], RTLD_NOW);
  EXPECT(library);
}

void racing_threads() {
  has_truth = false;
  std::vector<std::thread> threads;
  for (int count = 0; count < 8; count++) {
    threads.emplace_back([] {
      for (int depth = 0; depth < 100; depth++) recurse(depth);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace

// The plugin's constructor calls it.
FRAME void while_loading() {
  probe();
  std::thread(recurse, 5).join();
}

int main(int, char** argv) {
  const std::map<std::string, Callback> cases = {
      {"plain", plain},
      {"expressions", expressions},
      {"signals", signals},
      {"every-instruction", every_instruction},
      {"reentry", reentry},
      {"fibers", fibers},
      {"tiny-stack", tiny_stack},
      {"forks", forks},
      {"no-tables", no_tables},
      {"corrupt", corrupt},
      {"reload", [] { reload(dlclose); }},
      {"reload-past-dlclose", [] { reload(libc_dlclose()); }},
      {"loader-locks", loader_locks},
      {"racing-threads", racing_threads},
      {"deep", [] { recurse(8000), recurse(20000); }},
  };
  plugins = argv + 2;
  OK(hsa_init());
  cases.at(argv[1])();
  print_truth();
  _exit(0);
}
