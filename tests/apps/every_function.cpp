// Calls each of FUNCTIONS that HIP_LIBRARY exports, by the signature in AMD's header and with a different
// value in every argument. Prints its name and the bytes of each argument; a mark goes before each call.
// Run it with no device visible: nearly every function then returns before it looks at its arguments.
// After one that crashes on them, a new process goes on.
#include <dlfcn.h>
#include <roctracer/roctx.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "hip_tables.h"

static void* hip;
static int position;
static int* begun;  // shared by all processes
static unsigned char next_byte;
static unsigned pointers;
alignas(64) static char memory[16][4096];

// A string is printed by its content, and other pointers lead to zeros.
static void fill(void* value, size_t size, bool is_pointer, bool is_text) {
  auto* bytes = static_cast<unsigned char*>(value);
  if (is_pointer) {
    char* target = static_cast<char*>(memset(memory[pointers++ % 16], 0, sizeof memory[0]));
    memcpy(value, &target, size);
    if (is_text) sprintf(target, "text%u", pointers);
  } else {
    for (size_t index = 0; index < size; index++) bytes[index] = 1 + next_byte++ % 100;
  }
  printf(" ");
  for (size_t index = 0; index < size; index++) printf("%02x", bytes[index]);
  if (is_text) printf("=text%u", pointers);
}

template <class T>
static T made() {
  T value;
  fill(&value, sizeof value, std::is_pointer_v<T>, std::is_same_v<T, const char*>);
  return value;
}

template <class Result, class... Parameters>
static void call(const char* name, Result (*)(Parameters...)) {
  if (++position <= *begun) return;
  *begun = position;
  auto* function = reinterpret_cast<Result (*)(Parameters...)>(dlsym(hip, name));
  if (!function) return;
  printf("%s", name);
  const std::tuple<Parameters...> arguments{made<Parameters>()...};
  printf("\n");
  fflush(stdout);
  roctxMarkA(name);
  std::apply(function, arguments);
}

struct Tables : HipDispatchTable, HipCompilerDispatchTable {};

static void call_the_rest() {
  hip = dlopen(getenv("HIP_LIBRARY"), RTLD_NOW);
  if (!hip) exit(1);
#define F(exported, slot) call(#exported, decltype(Tables::slot##_fn){});
  FUNCTIONS
}

int main() {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  begun = static_cast<int*>(mmap(nullptr, 4, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  for (int status, before = -1; *begun > before;) {
    before = *begun;
    if (fork() == 0) call_the_rest(), _exit(0);
    wait(&status);
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    puts("crashed");
    fflush(stdout);
  }
  return 1;
}
