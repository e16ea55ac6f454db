// Stands in for the releases of ROCr that cannot be installed: those of 5.5 to 5.7, and future ones.
// It offers tables to the tracer, prints which were changed, and calls every slot of an AMD table of 5.x.
// Each function fails with its own position.
//
// Arguments: the bytes of AMD's table; the major version of the root, core, AMD, finalizer, image and tools.
#include <dlfcn.h>

#include <algorithm>
#include <utility>

#include "../check.h"

constexpr size_t kSlots = 125;
constexpr int kFirstError = 0x2000;

template <size_t kPosition>
int fail() {
  return kFirstError + kPosition;
}

struct Table {
  uint32_t major, bytes, step, reserved;
  void* slots[kSlots];
};

template <size_t... kPositions>
Table filled(std::index_sequence<kPositions...>) {
  return {0, 0, 0, 0, {reinterpret_cast<void*>(fail<kPositions>)...}};
}

Table root, tables[5];

int main(int, char** words) {
  const Table untouched = filled(std::make_index_sequence<kSlots>());
  const uint32_t sizes[] = {1016, uint32_t(atoi(words[1])), 64, 120, 64};
  root = {uint32_t(atoi(words[2])), 56, 0, 0, {}};
  for (int i = 0; i < 5; i++) {
    tables[i] = untouched;
    tables[i].major = atoi(words[3 + i]);
    tables[i].bytes = sizes[i];
    root.slots[i] = &tables[i];
  }
  const auto on_load =
      reinterpret_cast<bool (*)(Table*, uint64_t, uint64_t, void*)>(dlsym(RTLD_DEFAULT, "OnLoad"));
  EXPECT(on_load(&root, root.major, 0, nullptr));

  const char* names[] = {"core", "amd", "finalizer", "image", "tools"};
  for (int i = 0; i < 5; i++) {
    const size_t count = (sizes[i] - 16) / 8;
    EXPECT(std::equal(untouched.slots + count, untouched.slots + kSlots, tables[i].slots + count));
    if (!std::equal(untouched.slots, untouched.slots + count, tables[i].slots)) printf("%s ", names[i]);
  }
  if (tables[1].major != 1) return 0;
  for (size_t position = 0; position < (sizes[1] - 16) / 8; position++) {
    const auto function = reinterpret_cast<int (*)(...)>(tables[1].slots[position]);
    EXPECT(function(0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L) == int(kFirstError + position));
  }
}
