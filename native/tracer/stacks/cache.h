// Values by a key that is never 0, for one thread. A full cache starts over, so its memory is bounded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tracer/core/guest.h"

namespace rocprof_ts::stacks {

template <class Value, size_t kMaxValues>
class Cache {
 public:
  const Value* find(uint64_t key) {
    const Slot& slot = slot_for(key);
    return LIKELY(slot.key) ? &slot.value : nullptr;
  }

  // Looks first at `hint`, which is 0 or was set here since the cache last started over. A processor can then
  // go on with the value before it knows the key.
  Value* find(uint64_t key, uint32_t& hint) {
    Slot* slot = &slots_[hint];
    if (UNLIKELY(slot->key != key)) {
      slot = &slot_for(key);
      hint = uint32_t(slot - slots_.data());
    }
    return LIKELY(slot->key) ? &slot->value : nullptr;
  }

  // The result stays where it is until the next addition.
  const Value* add(uint64_t key, const Value& value) {
    if (count_ == kMaxValues) *this = {};
    if (++count_ * kSlotsPerValue > slots_.size()) grow();
    return &(slot_for(key) = {key, value}).value;
  }

 private:
  static constexpr size_t kSlotsPerValue = 2, kFirstSlots = 16;

  struct Slot {
    uint64_t key;
    Value value;
  };

  Slot& slot_for(uint64_t key) {
    for (size_t at = key * 0x9e37'79b9'7f4a'7c15 >> 32;; at++) {
      Slot& slot = slots_[at & mask_];
      if (LIKELY(slot.key == key) || !slot.key) return slot;
    }
  }

  void grow() {
    std::vector<Slot> old(slots_.size() * 2);
    old.swap(slots_);
    mask_ = slots_.size() - 1;
    for (const Slot& slot : old) {
      if (slot.key) slot_for(slot.key) = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(kFirstSlots);
  size_t mask_ = kFirstSlots - 1, count_ = 0;
};

}  // namespace rocprof_ts::stacks
