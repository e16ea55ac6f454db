#include "tracer/api/table.h"

#include <dlfcn.h>

#include "tracer/api/wrapper.h"

namespace rocprof_ts {
namespace {

void wrap_slots(const Api& api, DispatchTable& table, int copy, void* library) {
  for (size_t index = 0; index < std::min(api.slot_count, table.slot_count()); index++) {
    const Slot& slot = api.slots[index];
    const auto operation = Operation(api.first_operation + index);
    if (!slot.wrapper || !(session::mode(operation) & kHook)) continue;
    if (slot.unreleased && !(library && dlsym(library, slot.name))) continue;
    replace_slot(table.slots()[index], slot.wrapper(copy), originals[copy][operation]);
  }
}

}  // namespace

bool Api::wanted() const {
  for (size_t index = 0; index < slot_count; index++) {
    if (session::mode(Operation(first_operation + index)) & kHook) return true;
  }
  return false;
}

void Api::report_newer(size_t slots_in_table) const {
  bool recorded = false;
  for (size_t index = 0; index < slot_count; index++)
    recorded |= bool(session::chosen_mode(Operation(first_operation + index)) & kRecord);
  if (recorded && slots_in_table > slot_count)
    publish_fact(Fact::kNewerFunctions, {first_operation, slots_in_table - slot_count});
}

void replace_slot(void*& slot, void* replacement, void*& original) {
  if (!slot || slot == replacement) return;
  original = slot;
  __atomic_store_n(&slot, replacement, __ATOMIC_RELEASE);
}

bool patch(Api& api, DispatchTable& table, void* library) {
  for (int copy = 0; copy < kMaxCopies; copy++) {
    void* known = nullptr;
    if (api.patched[copy].compare_exchange_strong(known, &table)) {
      wrap_slots(api, table, copy, library);
      api.report_newer(table.slot_count());
      return true;
    }
    if (known == &table) return true;
  }
  return false;
}

}  // namespace rocprof_ts
