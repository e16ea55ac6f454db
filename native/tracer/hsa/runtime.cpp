#include "tracer/hsa/runtime.h"

#include <algorithm>

#include "tracer/api/wrapper.h"

namespace rocprof_ts::hsa {
namespace {

constexpr uint64_t kNsPerSecond = 1'000'000'000;

constexpr uint32_t kNewestRootMajor = 3;
// By SubTable. A new major version may move any slot.
constexpr uint32_t kNewestMajors[] = {2, 2, 2, 2, 1};

struct Known {
  SubTable table;
  const Api& api;
};
const Known kKnown[] = {{SubTable::kCore, api::hsa_core},
                        {SubTable::kAmd, api::hsa_amd},
                        {SubTable::kFinalizer, api::hsa_finalizer},
                        {SubTable::kImage, api::hsa_image}};

TableHeader* root_table;
uint64_t timestamps_per_second;

TableHeader* any_sub_table(SubTable which) {
  const auto index = size_t(which);
  return index < root_table->slot_count() ? static_cast<TableHeader*>(root_table->slots()[index]) : nullptr;
}

bool too_new(SubTable which) {
  const TableHeader* table = any_sub_table(which);
  return table && table->major > kNewestMajors[size_t(which)];
}

// Until 6.0, AMD's table also grew in the middle: its older sizes lack these functions.
bool predates(const TableHeader& amd, Operation operation) {
  constexpr uint32_t kBytesIn5_5 = 424, kBytesIn5_6 = 456;
  if (amd.major != 1) return false;
  if (operation >= op::hsa_amd_spm_acquire && operation <= op::hsa_amd_spm_set_dest_buffer) {
    return amd.bytes < kBytesIn5_5;
  }
  return amd.bytes < kBytesIn5_6 && (operation == op::hsa_amd_memory_async_copy_on_engine ||
                                     operation == op::hsa_amd_memory_copy_engine_status);
}

// An extension that the runtime was built without has no size, but calls still go to the stubs in its slots.
size_t slots_in(TableHeader& table, size_t most, const Library& library) {
  if (table.bytes > 0) return table.slot_count();
  const auto is_stub = [&](void* function) {
    const std::optional<Library> owner = Library::containing(function);
    return owner && owner->base == library.base;
  };
  return std::find_if_not(table.slots(), table.slots() + most, is_stub) - table.slots();
}

void read_table(const Known& known, TableHeader& table, const Library& library) {
  const size_t count = slots_in(table, known.api.slot_count, library);
  known.api.report_newer(count);
  for (size_t index = 0, position = 0; index < known.api.slot_count && position < count; index++) {
    const auto operation = Operation(known.api.first_operation + index);
    if (predates(table, operation)) continue;
    void*& slot = table.slots()[position++];
    const Slot& function = known.api.slots[index];
    if (function.unreleased && !(library.handle && library.symbol(function.name))) continue;
    slots[operation] = &slot;
    untraced[operation] = slot;
  }
}

}  // namespace

TableHeader* sub_table(SubTable which) { return too_new(which) ? nullptr : any_sub_table(which); }

Hooking read_tables(TableHeader& root, const Library& library) {
  // The runtime that ran before may have been another copy, with more functions.
  std::fill(std::begin(untraced), std::end(untraced), nullptr);
  root_table = &root;
  if (root.major > kNewestRootMajor || too_new(SubTable::kCore) || too_new(SubTable::kAmd))
    return Hooking::kTooNew;
  for (const Known& known : kKnown) {
    if (TableHeader* table = sub_table(known.table)) read_table(known, *table, library);
  }
  if (!untraced[op::hsa_init] || !untraced[op::hsa_amd_queue_intercept_create]) return Hooking::kNoTable;
  call(op::hsa_system_get_info, kSystemInfoTimestampFrequency, &timestamps_per_second);
  return Hooking::kHandshake;
}

bool wanted_table_is_too_new() {
  const auto missed = [](const Known& known) { return too_new(known.table) && known.api.wanted(); };
  return std::any_of(std::begin(kKnown), std::end(kKnown), missed) ||
         (too_new(SubTable::kTools) && session::mode(op::SCRATCH_MEMORY_ALLOC) & kHook);
}

void wrap_functions() {
  for (const Known& known : kKnown) {
    for (size_t index = 0; index < known.api.slot_count; index++) {
      const auto operation = Operation(known.api.first_operation + index);
      const auto wrapper = known.api.slots[index].wrapper;
      if (!wrapper || !untraced[operation] || !(session::mode(operation) & kHook)) continue;
      replace_slot(*slots[operation], wrapper(0), originals[0][operation]);
    }
  }
}

uint64_t nanoseconds(uint64_t timestamp) {
  if (LIKELY(timestamps_per_second == kNsPerSecond) || timestamps_per_second == 0) return timestamp;
  return uint64_t(__uint128_t(timestamp) * kNsPerSecond / timestamps_per_second);
}

uint32_t node_of(Handle agent) {
  uint32_t node = kNoAgent;
  call(op::hsa_agent_get_info, agent, kAgentInfoNodeId, &node);
  return node;
}

bool is_cpu(Handle agent) {
  uint32_t device = kDeviceCpu + 1;
  call(op::hsa_agent_get_info, agent, kAgentInfoDevice, &device);
  return device == kDeviceCpu;
}

}  // namespace rocprof_ts::hsa
