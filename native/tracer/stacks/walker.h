// Walks the calling thread's native stack without frame pointers. The unwind tables are read once for each
// return address, and nearly every row comes down to a rule of three numbers.
#pragma once

#include "tracer/stacks/binaries.h"
#include "tracer/stacks/cache.h"
#include "tracer/stacks/python/python.h"
#include "tracer/stacks/registers.h"

namespace rocprof_ts::stacks {

constexpr uint64_t mix(uint64_t hash, uint64_t word) {
  const __uint128_t product = __uint128_t(hash ^ word) * 0x9e37'79b9'7f4a'7c15;
  return uint64_t(product) ^ uint64_t(product >> 64);
}

// For one thread. It locks and allocates only at an address that it has not seen.
class Walker {
 public:
  // The innermost frame comes first, and the tracer's are left out. They last until the next walk.
  struct Walk {
    const python::NativeFrame *begin, *end;
    uint64_t hash;  // of the frames' words
    bool is_cut;
  };

  explicit Walker(RingWriter& ring) : ring_(ring) {}

  Walk walk();

 private:
  static constexpr size_t kMaxFrames = 8192;

  struct Rule {
    enum Step : uint8_t {
      kFromRsp,  // the CFA is that register plus `cfa`, and the return address lies just below it
      kFromRbp,
      kByRow,
      kOutermost,
      kCut,
    };

    uint64_t word;  // 0 for a frame that is left out
    int32_t cfa;
    int16_t rbp;  // where the caller's is stored, from the CFA; 0 if it is unchanged
    Step step;
    uint32_t caller_hint = 0;  // for the rule that came next the last time
  };

  template <bool kKeepsAllRegisters>
  Walk follow_rules(bool& failed_at_row);
  RARE Rule learn_rule(uintptr_t address);
  Rule read_rule(uintptr_t address, const Code& code);
  RARE const Row* learn_row(uintptr_t address);
  RARE void forget_code();

  RingWriter& ring_;
  uint64_t generation_ = 0;
  Cache<Rule, 1 << 15> rules_;
  Cache<Row, 1 << 10> rows_;
  // These are members, since they would take much of a small stack.
  Row row_;
  Registers registers_;
  python::NativeFrame frames_[kMaxFrames];
};

}  // namespace rocprof_ts::stacks
