#include "blit.h"

namespace vgpu {
namespace {

// One launch: its arguments, by byte offset, and the memory it works on.
struct Launch {
  Memory& memory;
  uint64_t kernarg;

  uint64_t u64(unsigned offset) const { return *memory.at<uint64_t>(kernarg + offset); }
  uint64_t u32(unsigned offset) const { return *memory.at<uint32_t>(kernarg + offset); }

  uint64_t copy(uint64_t to, uint64_t from, uint64_t size) const {
    memory.copy(to, from, size);
    return size;
  }
  uint64_t fill(uint64_t to, uint64_t size, uint64_t pattern, uint64_t pattern_size) const {
    memory.fill(to, size, memory.translate(pattern, pattern_size), pattern_size);
    return size;
  }

  // Some kernels start with one pointer per element size (1, 2, 4, ... bytes); only one is set.
  struct Target {
    uint64_t address, element;
  };
  Target typed_target(unsigned pointers) const {
    unsigned i = pointers - 1;
    while (i > 0 && !u64(i * 8)) i--;
    return {u64(i * 8), 1ull << i};
  }
};

// ROCr splits a request into phases and passes their bounds; the first and last span all of it.
uint64_t rocr_copy_aligned(const Launch& k) { return k.copy(k.u64(8), k.u64(0), k.u64(64) - k.u64(0)); }
uint64_t rocr_copy(const Launch& k) { return k.copy(k.u64(8), k.u64(0), k.u64(32) - k.u64(0)); }
uint64_t rocr_fill(const Launch& k) { return k.fill(k.u64(0), k.u64(16) - k.u64(0), k.kernarg + 24, 4); }

// source, target, bytes
uint64_t copy(const Launch& k) { return k.copy(k.u64(8), k.u64(0), k.u64(16)); }

// source, target, source offset, target offset, bytes
uint64_t copy_6_1(const Launch& k) { return k.copy(k.u64(8) + k.u64(24), k.u64(0) + k.u64(16), k.u64(32)); }

// As above, then a tail: 8 if the count is in bytes, else the size of the last 4-byte unit.
uint64_t copy_6_0(const Launch& k) {
  const uint64_t count = k.u64(32), tail = k.u32(40);
  const uint64_t bytes = tail == 8 ? count : (count - 1) * 4 + tail;
  return k.copy(k.u64(8) + k.u64(24), k.u64(0) + k.u64(16), bytes);
}

// source, target, source offset, target offset, count (all three in elements), element size
uint64_t copy_aligned(const Launch& k) {
  const uint64_t element = k.u32(40);
  return k.copy(k.u64(8) + k.u64(24) * element, k.u64(0) + k.u64(16) * element, k.u64(32) * element);
}

// source, target, {row pitch, slice pitch, start} for each, {x, y, z} extents, element size
uint64_t copy_rect(const Launch& k) {
  const uint64_t element = k.u64(120);
  const uint64_t row_bytes = k.u64(96) * element, rows = k.u64(104), slices = k.u64(112);
  for (uint64_t z = 0; z < slices; z++)
    for (uint64_t y = 0; y < rows; y++)
      k.copy(k.u64(8) + (k.u64(80) + y * k.u64(64) + z * k.u64(72)) * element,
             k.u64(0) + (k.u64(48) + y * k.u64(32) + z * k.u64(40)) * element, row_bytes);
  return row_bytes * rows * slices;
}

// target, pattern, pattern length, element size, end of target
uint64_t fill(const Launch& k) {
  return k.fill(k.u64(0), k.u64(24) - k.u64(0), k.u64(8), k.u32(16) * k.u32(20));
}

// five typed targets, pattern, pattern length, start, end of target
uint64_t fill_6_1(const Launch& k) {
  const auto [base, element] = k.typed_target(5);
  const uint64_t to = base + k.u64(56) * element;
  return k.fill(to, k.u64(64) - to, k.u64(40), k.u32(48) * element);
}

// four typed targets, pattern, pattern length, start, repeats
uint64_t fill_6_0(const Launch& k) {
  const auto [base, element] = k.typed_target(4);
  const uint64_t pattern_size = k.u32(40) * element;
  return k.fill(base + k.u64(48) * element, k.u64(56) * pattern_size, k.u64(32), pattern_size);
}

// four typed targets, pattern, pattern length, start, width, height, pitch
uint64_t fill_2d(const Launch& k) {
  const auto [base, element] = k.typed_target(4);
  const uint64_t row_bytes = k.u64(56) * element, rows = k.u64(64);
  for (uint64_t y = 0; y < rows; y++)
    k.fill(base + (k.u64(48) + y * k.u64(72)) * element, row_bytes, k.u64(32), k.u32(40) * element);
  return row_bytes * rows;
}

// 32-bit target, 64-bit target (one is null), value
uint64_t write_value(const Launch& k) {
  return k.u64(0) ? k.copy(k.u64(0), k.kernarg + 16, 4) : k.copy(k.u64(8), k.kernarg + 16, 8);
}

// HIP keeps kernel names when it changes their parameters, so the count is part of the key.
const struct {
  const char* name;
  unsigned arguments;
  uint64_t (*run)(const Launch&);
} kBlits[] = {
    {"<rocr copy aligned>", 0, rocr_copy_aligned},
    {"<rocr copy misaligned>", 0, rocr_copy},
    {"<rocr fill>", 0, rocr_fill},
    {"__amd_rocclr_copyBuffer", 8, copy},
    {"__amd_rocclr_copyBuffer", 7, copy},
    {"__amd_rocclr_copyBuffer", 9, copy_6_1},
    {"__amd_rocclr_copyBuffer", 6, copy_6_0},
    {"__amd_rocclr_copyBufferAligned", 6, copy_aligned},
    {"__amd_rocclr_copyBufferRect", 5, copy_rect},
    {"__amd_rocclr_copyBufferRectAligned", 5, copy_rect},
    {"__amd_rocclr_fillBufferAligned", 7, fill},
    {"__amd_rocclr_fillBufferAligned", 6, fill},
    {"__amd_rocclr_fillBufferAligned", 10, fill_6_1},
    {"__amd_rocclr_fillBufferAligned", 8, fill_6_0},
    {"__amd_rocclr_fillBufferAligned2D", 10, fill_2d},
    {"__amd_rocclr_streamOpsWrite", 3, write_value},
    {"__amd_rocclr_streamOpsWrite", 4, write_value},
};

}  // namespace

uint64_t run_blit(Memory& memory, const Kernel& kernel, uint64_t kernarg) {
  bool is_blit = false;
  for (const auto& blit : kBlits) {
    if (kernel.name != blit.name) continue;
    if (kernel.arguments == blit.arguments) return blit.run({memory, kernarg});
    is_blit = true;
  }
  if (is_blit) fatal("%s has an unknown form (%u arguments)", kernel.name.c_str(), kernel.arguments);
  return 0;
}

}  // namespace vgpu
