// Patching a library's dispatch table with the wrappers generated from schemas/api.
#pragma once

#include <atomic>
#include <cstddef>

#include "protocol/records.h"

namespace rocprof_ts {

// A process can hold a library twice, as when a Python wheel brings its own beside the system's.
constexpr int kMaxCopies = 2;

struct Slot {
  const char* name;
  void* (*wrapper)(int copy);  // null where the signature is not known
  bool unreleased;             // its position may still change, so trust it only if the name is exported
};

struct Api {
  Operation first_operation;
  const Slot* slots;
  size_t slot_count;
  std::atomic<void*> patched[kMaxCopies];

  // Whether the run asks for any of its functions.
  bool wanted() const;
  // Tells the CLI if its calls are recorded, and the library's table has more slots than we know.
  void report_newer(size_t slots_in_table) const;
};

// The shape that HIP, roctx and the libraries built on them share.
struct DispatchTable {
  uint64_t bytes;  // this field included

  void** slots() { return reinterpret_cast<void**>(this + 1); }
  size_t slot_count() const { return bytes / sizeof(void*) - 1; }
};

// Saves what `slot` holds, then replaces it, so that a thread calling through it sees either.
// An empty slot stays empty.
void replace_slot(void*& slot, void* replacement, void*& original);

// Wraps the table's wanted functions, once. `library` is a dlopen handle. False if there are too many copies.
bool patch(Api& api, DispatchTable& table, void* library);

}  // namespace rocprof_ts
