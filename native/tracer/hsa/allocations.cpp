#include "tracer/hsa/allocations.h"

#include <map>
#include <utility>

#include "tracer/core/mutex.h"
#include "tracer/hsa/memory_record.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa::allocations {
namespace {

struct Block {
  uint64_t bytes = 0;
  uint32_t agent = kNoAgent;
  bool program_pinned = false;
  bool hip_mapped = false;  // managed memory that is not from HSA
};

class Blocks {
 public:
  void add(uint64_t address, const Block& block) {
    const std::lock_guard lock(mutex_);
    changes_++;
    by_address_[address] = block;
  }

  Block remove(uint64_t address) {
    const std::lock_guard lock(mutex_);
    changes_++;
    const auto node = by_address_.extract(address);
    return node ? node.mapped() : Block{};
  }

  void remove_all(uint64_t address, uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    changes_++;
    by_address_.erase(by_address_.lower_bound(address), by_address_.lower_bound(address + bytes));
  }

  void pin(uint64_t address) {
    const std::lock_guard lock(mutex_);
    changes_++;
    if (const auto found = by_address_.find(address); found != by_address_.end())
      found->second.program_pinned = true;
  }

  Block at(uint64_t address) {
    const std::lock_guard lock(mutex_);
    const auto found = by_address_.find(address);
    return found == by_address_.end() ? Block{} : found->second;
  }

  // A thread's copies tend to have the same two ends as its last, and those need no lock and no search.
  Block around(const void* pointer) {
    const auto address = uintptr_t(pointer);
    for (const Found& found : recent_) {
      if (address - found.start < found.block.bytes && found.changes == changes_) return found.block;
    }
    return search(address);
  }

  void clear() {
    changes_++;
    by_address_.clear();
  }

 private:
  struct Found {
    uint64_t changes, start;
    Block block;
  };

  [[gnu::noinline]] Block search(uint64_t address) {
    const std::lock_guard lock(mutex_);
    auto found = by_address_.upper_bound(address);
    if (found == by_address_.begin()) return {};
    const auto& [start, block] = *--found;
    if (address - start >= block.bytes) return {};
    recent_[1] = std::exchange(recent_[0], {changes_, start, block});
    return block;
  }

  static inline std::atomic<uint64_t> changes_{0};
  static inline THREAD_LOCAL Found recent_[2]{};

  Mutex mutex_;
  std::map<uint64_t, Block> by_address_;
};

struct Memory {
  Blocks addresses, handles;                 // virtual memory has a handle in place of an address
  std::map<Handle, uint32_t> agent_by_pool;  // regions too; unchanged while the runtime runs
  std::vector<uint32_t> cpus;
  uint32_t first_cpu = kNoAgent;

  Mutex locks_mutex;
  std::map<const void*, uint64_t> locked;  // the GPUs' address for each that the program registered
};

Memory& memory() { return per_process<Memory>(); }

bool program_is_pinning() { return Thread::existing() && Thread::existing()->hip.pins_memory; }

// A call that starts the runtime allocates the runtime's own buffers first, so only its last block is the
// program's.
THREAD_LOCAL uint64_t last_while_pinning = 0;

void record(Operation operation, uint64_t start, uint64_t address, const Block& block) {
  publish_memory(operation, start, [&](MemoryRecord& record) {
    ensure_correlation(record.cause);
    record.agent = block.agent;
    record.address = address;
    record.bytes = block.bytes;
  });
}

// `result` is where `perform` leaves the address or the handle.
template <class Perform>
Status allocating(Operation operation, Blocks& blocks, Handle pool, uint64_t bytes, const uint64_t* result,
                  Perform perform) {
  const uint64_t start = session::ticks();
  const Status status = perform();
  const auto owner = memory().agent_by_pool.find(pool);
  const Block block{bytes, owner == memory().agent_by_pool.end() ? kNoAgent : owner->second};
  const uint64_t address = status == kSuccess ? *result : 0;
  record(operation, start, address, block);
  if (address) blocks.add(address, block);
  if (program_is_pinning()) last_while_pinning = address;
  return status;
}

Status allocate_in_region(Handle region, size_t bytes, uint64_t* address) {
  return allocating(op::MEMORY_ALLOCATION_ALLOCATE, memory().addresses, region, bytes, address,
                    [&] { return call(op::hsa_memory_allocate, region, bytes, address); });
}

Status allocate_in_pool(Handle pool, size_t bytes, uint32_t flags, uint64_t* address) {
  return allocating(op::MEMORY_ALLOCATION_ALLOCATE, memory().addresses, pool, bytes, address,
                    [&] { return call(op::hsa_amd_memory_pool_allocate, pool, bytes, flags, address); });
}

Status allocate_virtual(Handle pool, size_t bytes, uint32_t type, uint64_t flags, Handle* handle) {
  return allocating(op::MEMORY_ALLOCATION_VMEM_ALLOCATE, memory().handles, pool, bytes, handle,
                    [&] { return call(op::hsa_amd_vmem_handle_create, pool, bytes, type, flags, handle); });
}

template <Operation kFunction, Operation kOperation, Blocks Memory::* kBlocks>
Status release(uint64_t address) {
  // Forgotten first: another thread can be given the address as soon as it is free.
  const Block block = (memory().*kBlocks).remove(address);
  const uint64_t start = session::ticks();
  const Status status = call(kFunction, address);
  record(kOperation, start, address, block);
  return status;
}

Status map_virtual(uint64_t address, size_t bytes, size_t offset, Handle handle, uint64_t flags) {
  const Status status = call(op::hsa_amd_vmem_map, address, bytes, offset, handle, flags);
  if (status == kSuccess) memory().addresses.add(address, {bytes, memory().handles.at(handle).agent, true});
  return status;
}

Status unmap_virtual(uint64_t address, size_t bytes) {
  memory().addresses.remove_all(address, bytes);
  return call(op::hsa_amd_vmem_unmap, address, bytes);
}

// The call for a chosen pool has two more parameters before the result.
template <Operation kFunction, class... More>
struct Lock {
  static Status hook(void* host, size_t bytes, Handle* agents, int count, More... more,
                     uint64_t* for_agents) {
    const Status status = call(kFunction, host, bytes, agents, count, more..., for_agents);
    if (status != kSuccess || !program_is_pinning()) return status;
    last_while_pinning = 0;
    memory().addresses.add(*for_agents, {bytes, memory().first_cpu, true});
    const std::lock_guard lock(memory().locks_mutex);
    memory().locked[host] = *for_agents;
    return status;
  }
};

Status unlock(void* host) {
  {
    const std::lock_guard lock(memory().locks_mutex);
    if (const auto node = memory().locked.extract(host)) memory().addresses.remove(node.mapped());
  }
  return call(op::hsa_amd_memory_unlock, host);
}

void learn_pools(Memory& known) {
  iterate(op::hsa_iterate_agents, [&](Handle agent) {
    if (is_cpu(agent)) {
      known.cpus.push_back(node_of(agent));
      known.first_cpu = std::min(known.first_cpu, node_of(agent));
    }
    const auto own = [&](Handle pool) { known.agent_by_pool.emplace(pool, node_of(agent)); };
    iterate(op::hsa_amd_agent_iterate_memory_pools, own, agent);
  });
  // A GPU lists the system's regions beside its own, so these only fill what is left.
  iterate(op::hsa_iterate_agents, [&](Handle agent) {
    iterate(
        op::hsa_agent_iterate_regions,
        [&](Handle region) { known.agent_by_pool.emplace(region, node_of(agent)); }, agent);
  });
}

// The runtime also knows the variables of loaded code, and what is imported from another process.
[[gnu::noinline]] uint32_t unseen_owner(uint64_t address, Handle named, bool is_mapped) {
  PointerInfo info{};
  call(op::hsa_amd_pointer_info, address, &info, nullptr, nullptr, nullptr);
  if (info.type != kPointerUnknown && info.type != kPointerLocked && info.owner) return node_of(info.owner);
  if (named) return node_of(named);
  // What is left is the host's ordinary memory, unless it is an imported handle's mapping.
  return is_mapped ? kNoAgent : memory().first_cpu;
}

}  // namespace

void hook() {
  Memory& known = memory();
  known.addresses.clear();
  known.handles.clear();
  known.agent_by_pool.clear();
  known.locked.clear();
  known.cpus.clear();
  learn_pools(known);

  constexpr Operation kFree = op::MEMORY_ALLOCATION_FREE;
  intercept(op::hsa_memory_allocate, allocate_in_region);
  intercept(op::hsa_amd_memory_pool_allocate, allocate_in_pool);
  intercept(op::hsa_amd_vmem_handle_create, allocate_virtual);
  intercept(op::hsa_memory_free, release<op::hsa_memory_free, kFree, &Memory::addresses>);
  intercept(op::hsa_amd_memory_pool_free, release<op::hsa_amd_memory_pool_free, kFree, &Memory::addresses>);
  intercept(op::hsa_amd_vmem_handle_release,
            release<op::hsa_amd_vmem_handle_release, op::MEMORY_ALLOCATION_VMEM_FREE, &Memory::handles>);
  intercept(op::hsa_amd_vmem_map, map_virtual);
  intercept(op::hsa_amd_vmem_unmap, unmap_virtual);
  intercept(op::hsa_amd_memory_lock, Lock<op::hsa_amd_memory_lock>::hook);
  intercept(op::hsa_amd_memory_lock_to_pool, Lock<op::hsa_amd_memory_lock_to_pool, Handle, uint32_t>::hook);
  intercept(op::hsa_amd_memory_unlock, unlock);
}

void add_managed(const void* address, uint64_t bytes, uint64_t start) {
  const KeepErrno keep_errno;
  // No CPU is known unless `hook` has run.
  if (memory().first_cpu == kNoAgent || memory().addresses.around(address).bytes > 0) return;
  // Its pages move, so it counts as the host's, as it does without HMM.
  const Block block{bytes, memory().first_cpu, true, true};
  last_while_pinning = 0;
  record(op::MEMORY_ALLOCATION_ALLOCATE, start, uintptr_t(address), block);
  memory().addresses.add(uintptr_t(address), block);
}

uint32_t free_managed(const void* address, const std::function<uint32_t()>& perform) {
  Blocks& blocks = memory().addresses;
  const Block block = blocks.at(uintptr_t(address)).hip_mapped ? blocks.remove(uintptr_t(address)) : Block{};
  if (!block.hip_mapped) return perform();
  const uint64_t start = session::ticks();
  const uint32_t status = perform();
  if (status == 0)
    record(op::MEMORY_ALLOCATION_FREE, start, uintptr_t(address), block);
  else
    blocks.add(uintptr_t(address), block);
  return status;
}

void end_pinning(bool failed) {
  const uint64_t address = std::exchange(last_while_pinning, 0);
  if (address && !failed) memory().addresses.pin(address);
}

Place place_of(uint64_t address, Handle named) {
  const Block block = memory().addresses.around(reinterpret_cast<void*>(address));
  const uint32_t agent =
      block.agent != kNoAgent ? block.agent : unseen_owner(address, named, block.bytes > 0);
  const std::vector<uint32_t>& cpus = memory().cpus;
  return {address, agent, std::count(cpus.begin(), cpus.end(), agent) > 0, block.program_pinned};
}

HostMemory host_memory(const Place& source, const Place& destination) {
  if (!source.is_host && !destination.is_host) return HostMemory::kUnknown;
  // HIP moves pageable memory through a buffer of its own, or pins it just for the copy.
  const auto pinned = [](const Place& place) { return !place.is_host || place.program_pinned; };
  return pinned(source) && pinned(destination) ? HostMemory::kPinned : HostMemory::kPageable;
}

}  // namespace rocprof_ts::hsa::allocations
