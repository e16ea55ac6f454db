#include "tracer/hsa/runtime.h"

#include "tracer/api/wrapper.h"

namespace rocprof_ts::hsa {
namespace {

constexpr uint64_t kNsPerSecond = 1'000'000'000;

struct Known {
  SubTable table;
  const Api& api;
  uint32_t newest_major;
};
const Known kKnown[] = {{SubTable::kCore, api::hsa_core, 2},
                        {SubTable::kAmd, api::hsa_amd, 2},
                        {SubTable::kFinalizer, api::hsa_finalizer, 2},
                        {SubTable::kImage, api::hsa_image, 2}};

TableHeader* root_table;
uint64_t timestamps_per_second;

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

void read_table(const Known& known, TableHeader& table, const Library& library) {
  for (size_t index = 0, position = 0; index < known.api.slot_count && position < table.slot_count();
       index++) {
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

TableHeader* sub_table(SubTable which) {
  const auto index = size_t(which);
  return index < root_table->slot_count() ? static_cast<TableHeader*>(root_table->slots()[index]) : nullptr;
}

bool read_tables(TableHeader& root, const Library& library) {
  root_table = &root;
  for (const Known& known : kKnown) {
    TableHeader* table = sub_table(known.table);
    if (table && table->major <= known.newest_major) read_table(known, *table, library);
  }
  if (!untraced[op::hsa_init] || !untraced[op::hsa_amd_queue_intercept_create]) return false;
  call(op::hsa_system_get_info, kSystemInfoTimestampFrequency, &timestamps_per_second);
  return true;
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
  if (timestamps_per_second == kNsPerSecond || timestamps_per_second == 0) return timestamp;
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
