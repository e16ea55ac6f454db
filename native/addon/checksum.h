// CRC-32C. Every processor that ROCm runs on has the instruction.
// Captures are stored with this sum, which Node lacks: its zlib has only CRC-32, of another polynomial.
#pragma once

#include <nmmintrin.h>

#include <cstdint>
#include <cstring>
#include <string_view>

namespace rocprof_ts {

// `previous` is the checksum of the bytes before these.
__attribute__((target("sse4.2"))) inline uint32_t checksum(std::string_view bytes, uint32_t previous = 0) {
  uint64_t state = ~previous;
  size_t at = 0;
  for (uint64_t word; at + 8 <= bytes.size(); at += 8) {
    memcpy(&word, bytes.data() + at, 8);
    state = _mm_crc32_u64(state, word);
  }
  for (; at < bytes.size(); at++) state = _mm_crc32_u8(uint32_t(state), uint8_t(bytes[at]));
  return ~uint32_t(state);
}

}  // namespace rocprof_ts
