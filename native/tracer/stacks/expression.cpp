#include "tracer/stacks/expression.h"

namespace rocprof_ts::stacks {
namespace {

// DW_OP_*
enum Operator : uint8_t {
  kAddr = 0x03,
  kDeref = 0x06,
  kConst1u = 0x08,
  kConst1s,
  kConst2u,
  kConst2s,
  kConst4u,
  kConst4s,
  kConst8u,
  kConst8s,
  kConstu,
  kConsts,
  kDup,
  kDrop,
  kOver,
  kPick,
  kSwap,
  kAnd = 0x1a,
  kMinus = 0x1c,
  kMul = 0x1e,
  kNeg,
  kNot,
  kOr,
  kPlus,
  kPlusUconst,
  kShl,
  kShr,
  kShra,
  kXor,
  kBra,
  kEq,
  kGe,
  kGt,
  kLe,
  kLt,
  kNe,
  kSkip,
  kLit0,
  kLit31 = 0x4f,
  kBreg0 = 0x70,
  kBreg31 = 0x8f,
  kBregx = 0x92,
  kNoOperation = 0x96,
};

// An expression can branch backwards.
constexpr unsigned kMaxSteps = 256, kMaxDepth = 16;

class Machine {
 public:
  Machine(DwarfReader& code, const Registers& registers, StackMemory& memory)
      : code_(code), registers_(registers), memory_(memory) {}

  void push(uint64_t value) {
    if (depth_ == kMaxDepth) return void(code_.fail());
    stack_[depth_++] = value;
  }

  uint64_t pop() { return depth_ ? stack_[--depth_] : code_.fail(); }

  void step() {
    const uint8_t op = code_.byte();
    if (op >= kBreg0 && op <= kBreg31) return push_register(op - kBreg0);
    if (op >= kLit0 && op <= kLit31) return push(op - kLit0);
    switch (op) {
      case kNoOperation:
        return;
      case kBregx:
        return push_register(code_.uleb());
      case kConst1u:
        return push(code_.fixed<uint8_t>());
      case kConst1s:
        return push(code_.fixed<int8_t>());
      case kConst2u:
        return push(code_.fixed<uint16_t>());
      case kConst2s:
        return push(code_.fixed<int16_t>());
      case kConst4u:
        return push(code_.fixed<uint32_t>());
      case kConst4s:
        return push(code_.fixed<int32_t>());
      case kAddr:
      case kConst8u:
      case kConst8s:
        return push(code_.fixed<uint64_t>());
      case kConstu:
        return push(code_.uleb());
      case kConsts:
        return push(code_.sleb());
      case kDup:
        return push(peek(0));
      case kOver:
        return push(peek(1));
      case kPick:
        return push(peek(code_.byte()));
      case kDrop:
        return void(pop());
      case kNeg:
        return push(-pop());
      case kNot:
        return push(~pop());
      case kPlusUconst:
        return push(pop() + code_.uleb());
      case kDeref:
        return push(load(pop()));
      case kSkip:
        return branch(true);
      case kBra:
        return branch(pop());
    }
    const uint64_t right = pop(), left = pop();
    if (op == kSwap) push(right);
    push(op == kSwap ? left : combine(op, left, right));
  }

 private:
  uint64_t peek(unsigned below) { return below < depth_ ? stack_[depth_ - 1 - below] : code_.fail(); }

  uint64_t load(uintptr_t address) {
    uint64_t word;
    return memory_.read(address, word) ? word : code_.fail();
  }

  void push_register(uint64_t number) {
    const std::optional<uint64_t> value = registers_.get(number);
    push(value ? *value + code_.sleb() : code_.fail());
  }

  void branch(bool is_taken) {
    const auto distance = int64_t(code_.fixed<int16_t>());
    if (is_taken && !code_.failed()) code_.skip(distance);
  }

  uint64_t combine(uint8_t op, uint64_t left, uint64_t right) {
    switch (op) {
      case kAnd:
        return left & right;
      case kOr:
        return left | right;
      case kXor:
        return left ^ right;
      case kPlus:
        return left + right;
      case kMinus:
        return left - right;
      case kMul:
        return left * right;
      case kShl:
        return left << right % 64;
      case kShr:
        return left >> right % 64;
      case kShra:
        return uint64_t(int64_t(left) >> right % 64);
      case kEq:
        return left == right;
      case kNe:
        return left != right;
      case kGe:
        return int64_t(left) >= int64_t(right);
      case kGt:
        return int64_t(left) > int64_t(right);
      case kLe:
        return int64_t(left) <= int64_t(right);
      case kLt:
        return int64_t(left) < int64_t(right);
      default:
        return code_.fail();
    }
  }

  DwarfReader& code_;
  const Registers& registers_;
  StackMemory& memory_;
  uint64_t stack_[kMaxDepth];
  unsigned depth_ = 0;
};

}  // namespace

std::optional<uint64_t> evaluate(DwarfReader code, std::optional<uint64_t> first, const Registers& registers,
                                 StackMemory& memory) {
  Machine machine(code, registers, memory);
  if (first) machine.push(*first);
  for (unsigned steps = 0; code.left() && steps < kMaxSteps; steps++) machine.step();
  const uint64_t result = machine.pop();
  if (code.left() || code.failed()) return std::nullopt;
  return result;
}

}  // namespace rocprof_ts::stacks
