// Allocates from several places. For each allocation it prints the functions and lines that led there,
// outermost first. Its arguments are a shell command, which it runs first (-b) or last (-a).
#include <cstdio>
#include <cstdlib>
#include <cstring>

extern "C" int hipMalloc(void**, size_t);

#define OUT_OF_LINE __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))
#define AT(call) (enter(__func__, __LINE__), call, leave())

static const char* functions[16];
static int lines[16];
static int depth;

static INLINED void enter(const char* function, int line) {
  functions[depth] = function;
  lines[depth++] = line;
}

static OUT_OF_LINE void leave() { --depth; }

static OUT_OF_LINE size_t print(size_t bytes) {
  for (int i = 0; i < depth; ++i) printf("%s:%d%c", functions[i], lines[i], i + 1 < depth ? ' ' : '\n');
  return bytes;
}

static void* memory;

INLINED void inner(size_t bytes) { AT(hipMalloc(&memory, print(bytes))); }

INLINED void middle(size_t bytes) { AT(inner(bytes)); }

// With -rdynamic, the nearest symbol before `hidden` that stripping leaves.
extern "C" OUT_OF_LINE void exported(void (*next)(size_t)) { AT(next(8 << 20)); }

static OUT_OF_LINE void hidden(size_t bytes) { AT(middle(bytes)); }

// GCC makes a `.constprop` of this.
static OUT_OF_LINE void cloned(size_t bytes, int unused) { AT(inner(bytes + 0 * unused)); }

static OUT_OF_LINE __attribute__((cold)) void rare(size_t bytes) { AT(inner(bytes)); }

namespace shapes {
// GCC moves the call into a `.cold` part.
template <class T>
static OUT_OF_LINE void split(T count) {
  if (count > 0) AT(rare(count << 22));
  fflush(stdout);
}
}  // namespace shapes

int main(int argc, char** argv) {
  if (argc > 2 && !strcmp(argv[1], "-b") && system(argv[2])) return 1;
  AT(hipMalloc(&memory, print(4 << 20)));
  AT(middle(4 << 20));
  AT(exported(hidden));
  AT(cloned(4 << 20, 1));
  AT(shapes::split(argc));
  return argc > 2 && !strcmp(argv[1], "-a") && system(argv[2]);
}
