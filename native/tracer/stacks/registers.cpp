#include "tracer/stacks/registers.h"

#include "tracer/stacks/expression.h"

namespace rocprof_ts::stacks {
namespace {

using Value = std::optional<uint64_t>;

Value load(Value address, StackMemory& memory) {
  uint64_t word;
  return address && memory.read(*address, word) ? Value(word) : std::nullopt;
}

Value plus(Value value, uint64_t offset) { return value ? Value(*value + offset) : value; }

Value value_at(const Location& location, Value cfa, const Registers& registers, StackMemory& memory) {
  const auto result = [&] { return evaluate({location.operand, location.bytes}, cfa, registers, memory); };
  switch (location.kind) {
    case Location::kAtOffset:
      return load(plus(cfa, location.operand), memory);
    case Location::kIsOffset:
      return plus(cfa, location.operand);
    case Location::kIsRegister:
      return plus(registers.get(location.base), location.operand);
    case Location::kAtExpression:
      return load(result(), memory);
    case Location::kIsExpression:
      return result();
    default:
      return std::nullopt;
  }
}

}  // namespace

bool Registers::unwind(const Row& row, StackMemory& memory) {
  const Registers callee = *this;
  const Value cfa = value_at(row.cfa, std::nullopt, callee, memory);
  if (!cfa) return false;
  set(kRsp, cfa);
  set(kRip, std::nullopt);
  for (unsigned number = 0; number < kRegisters; number++) {
    const Location& location = row.registers[number];
    if (location.kind != Location::kUnchanged) set(number, value_at(location, cfa, callee, memory));
  }
  return get(kRsp) && get(kRip);
}

}  // namespace rocprof_ts::stacks
