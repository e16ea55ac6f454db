// Kernel ids by address. Any thread can look one up without a lock, while one at a time makes changes.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "tracer/core/guest.h"

namespace rocprof_ts::hsa {

class KernelTable {
 public:
  // 0 if there is none.
  uint32_t find(uint64_t address) const {
    const auto [slot, held] = search(*slots_.load(std::memory_order_acquire), address);
    return LIKELY(held == address) ? slot->id.load() : 0;
  }

  // An id of 0 removes the kernel. Its address keeps the slot, so that no search is cut short.
  void set(uint64_t address, uint32_t id) {
    if (2 * used_ > slots_.load()->mask) grow();
    put(*slots_, address, id);
  }

 private:
  struct Slot {
    std::atomic<uint64_t> address{0};
    std::atomic<uint32_t> id{0};
  };
  // A power of two of them, at most half in use.
  struct Slots {
    explicit Slots(size_t count) : mask(count - 1), slots(count) {}
    const size_t mask;
    std::vector<Slot> slots;
  };

  // The address's own slot, or the empty one that it would take; and the address that it held.
  static std::pair<Slot*, uint64_t> search(Slots& slots, uint64_t address) {
    for (size_t index = address * 0x9e37'79b9'7f4a'7c15 >> 32;; index++) {
      Slot& slot = slots.slots[index & slots.mask];
      const uint64_t held = slot.address.load(std::memory_order_acquire);
      if (LIKELY(held == address)) return {&slot, address};
      if (held == 0) return {&slot, 0};
    }
  }

  void put(Slots& slots, uint64_t address, uint32_t id) {
    const auto [slot, held] = search(slots, address);
    if (!held) used_++;
    slot->id = id;
    slot->address = address;
  }

  // A reader may still be in the old slots, so they stay. Together they are smaller than the new ones.
  void grow() {
    const std::vector<Slot>& old = slots_.load()->slots;
    auto* larger = new Slots(2 * old.size());
    used_ = 0;
    for (const Slot& slot : old) {
      if (slot.id) put(*larger, slot.address, slot.id);
    }
    slots_ = larger;
  }

  Slots first_{256};
  std::atomic<Slots*> slots_{&first_};
  size_t used_ = 0;
};

}  // namespace rocprof_ts::hsa
