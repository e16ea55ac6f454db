// Calls each of FUNCTIONS with a different value in every argument: as linked, or with -DLIBRARY through a
// handle. Prints a line for each: its name, each argument or what was stored through it, and what arrived.
#include <dlfcn.h>

#include <cstdio>
#include <cstring>
#include <tuple>

#include "library_functions.h"

#ifdef LIBRARY
#define FOUND(name) reinterpret_cast<decltype(&name)>(dlsym(dlopen(LIBRARY, RTLD_NOW), #name))
#else
#define FOUND(name) name
#endif

static uint64_t made = 0;

template <class T>
static T make() {
  made++;
  if constexpr (std::is_same_v<T, const char*>) {
    return "some text";
  } else if constexpr (std::is_pointer_v<T>) {
    static std::remove_pointer_t<T> outputs[16];
    return &outputs[made % 16];
  } else if constexpr (std::is_class_v<T>) {
    T value;
    for (size_t index = 0; index < sizeof value; index++) value.bytes[index] = made + index;
    return value;
  } else {
    return T(made << 40 | made);
  }
}

[[maybe_unused]] static void show(const char* text) { printf("\t%s", text); }
[[maybe_unused]] static void show(const Struct128& value) {
  for (size_t index = 0; index < sizeof value; index++) printf(index ? ",%d" : "\t%d", value.bytes[index]);
}
static void show(uint64_t value) { printf("\t%lu", value); }
template <class T>
static void show(T* output) {
  show(uint64_t(*output));
}

template <class Result, class... Parameters>
static void call(const char* name, Result (*function)(Parameters...)) {
  const std::tuple<Parameters...> arguments{make<Parameters>()...};
  std::apply(function, arguments);
  printf("%s", name);
  std::apply([](auto... argument) { (show(argument), ...); }, arguments);
  printf("\treceived %u\n", FOUND(last_received)());
}

extern "C" int run() {
#define F(Result, name, parameters, arguments) call(#name, FOUND(name));
  FUNCTIONS
  return 0;
}

int main() { return run(); }
