#include "tracer/stacks/walker.h"

#include <ucontext.h>

#include <memory>

#include "protocol/records.h"
#include "tracer/stacks/loader.h"
#include "tracer/stacks/undisturbed.h"

namespace rocprof_ts::stacks {
namespace {

// What makecontext gives a fiber's function to return to: the start of a function, which no call precedes.
uintptr_t fiber_return_address() {
  static std::atomic<uintptr_t> address{0};
  if (address) return address;
  uintptr_t stack[16];
  const auto context = std::make_unique<ucontext_t>();
  context->uc_stack = {stack, 0, sizeof stack};
  makecontext(context.get(), [] {}, 0);
  return address = *reinterpret_cast<uintptr_t*>(context->uc_mcontext.gregs[REG_RSP]);
}

template <class Narrow>
bool fits(uint64_t value) {
  return uint64_t(Narrow(value)) == value;
}

bool is_plain(const Row& row) {
  const Location &cfa = row.cfa, &rbp = row.registers[kRbp], &rip = row.registers[kRip];
  return !row.is_signal_frame && row.registers[kRsp].kind == Location::kUnchanged &&
         cfa.kind == Location::kIsRegister && (cfa.base == kRsp || cfa.base == kRbp) &&
         fits<int32_t>(cfa.operand) && rip.kind == Location::kAtOffset && rip.operand == uint64_t(-8) &&
         (rbp.kind == Location::kUnchanged ||
          (rbp.kind == Location::kAtOffset && rbp.operand && fits<int16_t>(rbp.operand)));
}

}  // namespace

Walker::Rule Walker::read_rule(uintptr_t address, const Code& code) {
  if (code.kind == Code::kNone || code.kind == Code::kUnknown) return {0, 0, 0, Rule::kCut};
  const uint64_t word =
      code.kind == Code::kTracer ? 0 : frame_word(code.binary, address - (code.binary ? code.bias : 0));
  if (address + 1 == fiber_return_address()) return {word + 1, 0, 0, Rule::kOutermost};
  // The loader's entry point, which runs the constructors of libraries, has no tables.
  if (!find_row(code.unwind_index, address, row_))
    return {word, 0, 0, code.kind == Code::kLoader ? Rule::kOutermost : Rule::kCut};
  if (row_.registers[kRip].kind == Location::kUndefined) return {word, 0, 0, Rule::kOutermost};
  if (!is_plain(row_)) return {word, 0, 0, Rule::kByRow};
  return {word, int32_t(row_.cfa.operand), int16_t(row_.registers[kRbp].operand),
          row_.cfa.base == kRsp ? Rule::kFromRsp : Rule::kFromRbp};
}

Walker::Rule Walker::learn_rule(uintptr_t address) {
  const Undisturbed undisturbed;
  const Code code = code_at(address, ring_);
  const Rule rule = read_rule(address, code);
  if (address && code.kind != Code::kUnknown) rules_.add(address, rule);
  return rule;
}

const Row* Walker::learn_row(uintptr_t address) {
  const Undisturbed undisturbed;
  return find_row(code_at(address, ring_).unwind_index, address, row_) ? rows_.add(address, row_) : nullptr;
}

void Walker::forget_code() {
  const Undisturbed undisturbed;
  generation_ = loader::generation;
  rules_ = {};
  rows_ = {};
}

// Rules keep track of rsp and rbp alone. With all registers, every frame takes the slower step by its row.
template <bool kKeepsAllRegisters>
[[gnu::noinline]] Walker::Walk Walker::follow_rules(bool& failed_at_row) {
  uint64_t address, rsp, rbp, kept[5];
  asm volatile(
      "lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2;"
      "mov %%rbx, (%3); mov %%r12, 8(%3); mov %%r13, 16(%3); mov %%r14, 24(%3); mov %%r15, 32(%3)"
      : "=&a"(address), "=&c"(rsp), "=&d"(rbp)
      : "S"(kept)
      : "memory");
  // `registers_` describes the frame with this stack pointer, and no other.
  uint64_t described_rsp = 0;
  if (kKeepsAllRegisters) {
    registers_.forget_all();
    const uint64_t* value = kept;
    for (const Register number : {kRbx, kR12, kR13, kR14, kR15}) registers_.set(number, *value++);
    registers_.set(kRip, address);
    described_rsp = rsp;
  }

  StackMemory memory;
  python::NativeFrame* frame = frames_;
  uint64_t hash = 0;
  Rule uncached{};
  uint32_t* hint = &uncached.caller_hint;
  for (size_t left = kMaxFrames; left > 0; left--) {
    Rule* known = rules_.find(address, *hint);
    Rule& rule = LIKELY(known) ? *known : (uncached = learn_rule(address));
    hint = &rule.caller_hint;
    if (LIKELY(rule.word)) {
      *frame++ = {address, rule.word, rsp};
      hash = mix(hash, rule.word);
    }

    if (LIKELY(rule.step <= Rule::kFromRbp) && !kKeepsAllRegisters) {
      const uint64_t cfa = (rule.step == Rule::kFromRsp ? rsp : rbp) + uint64_t(rule.cfa);
      if (UNLIKELY(cfa <= rsp || !memory.read(cfa - 8, address))) break;
      if (rule.rbp && UNLIKELY(!memory.read(cfa + uint64_t(rule.rbp), rbp))) break;
      address--;
      rsp = cfa;
      continue;
    }
    if (rule.step == Rule::kOutermost) return {frames_, frame, hash, false};
    if (rule.step == Rule::kCut) break;

    const Row* row = rows_.find(address);
    if (!row && !(row = learn_row(address))) break;
    if (rsp != described_rsp) {
      registers_.forget_all();
      registers_.set(kRip, address + 1);
    }
    registers_.set(kRsp, rsp);
    registers_.set(kRbp, rbp);
    failed_at_row = !registers_.unwind(*row, memory);
    if (failed_at_row) break;
    described_rsp = rsp = *registers_.get(kRsp);
    rbp = registers_.get(kRbp).value_or(0);
    address = *registers_.get(kRip) - !row->is_signal_frame;
  }
  return {frames_, frame, hash, true};
}

Walker::Walk Walker::walk() {
  if (UNLIKELY(generation_ != loader::generation)) forget_code();
  bool failed_at_row = false;
  const Walk quick = follow_rules<false>(failed_at_row);
  return LIKELY(!failed_at_row) ? quick : follow_rules<true>(failed_at_row);
}

}  // namespace rocprof_ts::stacks
