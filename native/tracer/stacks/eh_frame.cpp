#include "tracer/stacks/eh_frame.h"

#include <algorithm>
#include <vector>

#include "tracer/stacks/dwarf_reader.h"
#include "tracer/stacks/memory.h"

namespace rocprof_ts::stacks {
namespace {

// DW_CFA_*. The last three carry an operand in their low 6 bits.
enum Instruction : uint8_t {
  kNop = 0x00,
  kSetLoc,
  kAdvanceLoc1,
  kAdvanceLoc2,
  kAdvanceLoc4,
  kOffsetExtended,
  kRestoreExtended,
  kUndefined,
  kSameValue,
  kRegister,
  kRememberState,
  kRestoreState,
  kDefCfa,
  kDefCfaRegister,
  kDefCfaOffset,
  kDefCfaExpression,
  kExpression,
  kOffsetExtendedSf,
  kDefCfaSf,
  kDefCfaOffsetSf,
  kValOffset,
  kValOffsetSf,
  kValExpression,
  kGnuArgsSize = 0x2e,
  kGnuNegativeOffsetExtended,
  kAdvanceLoc = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
};

// What the entries of many functions share.
struct Cie {
  uint64_t code_factor, data_factor;
  uint8_t pointer_encoding;
  bool is_augmented, is_signal_frame;
  DwarfReader instructions;
};

// Has nothing to give unless all of it can be read.
DwarfReader reader_at(uintptr_t address, uint64_t bytes) {
  return {address, is_readable(address, bytes) ? bytes : 0};
}

DwarfReader entry_at(uintptr_t address) {
  return reader_at(address + 4, reader_at(address, 4).fixed<uint32_t>());
}

// The entry of the last function that begins at or before the instruction, or 0.
uintptr_t search(uintptr_t index, uintptr_t instruction) {
  constexpr uint8_t kFromIndex4 = 0x3b, kFromIndex8 = 0x3c;
  DwarfReader header = reader_at(index, 20);
  const uint8_t version = header.byte(), section_encoding = header.byte(), count_encoding = header.byte(),
                encoding = header.byte();
  if (version != 1 || (encoding != kFromIndex4 && encoding != kFromIndex8)) return 0;
  header.number(section_encoding);
  const uint64_t pair_bytes = encoding == kFromIndex4 ? 8 : 16;
  uintptr_t entry = 0;
  for (uint64_t low = 0, high = header.number(count_encoding); low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    DwarfReader pair = reader_at(header.position() + middle * pair_bytes, pair_bytes);
    if (index + pair.number(encoding) > instruction) {
      high = middle;
    } else {
      low = middle + 1;
      entry = index + pair.number(encoding);
    }
    if (pair.failed()) return 0;
  }
  return entry;
}

bool read_cie(DwarfReader entry, Cie& cie) {
  if (entry.fixed<uint32_t>() != 0) return false;
  const uint8_t version = entry.byte();
  if (version != 1 && version != 3) return false;
  DwarfReader letters = entry;
  while (entry.byte()) continue;
  cie.code_factor = entry.uleb();
  cie.data_factor = entry.sleb();
  if (entry.uleb() != kRip) return false;
  const uint8_t first = letters.byte();
  cie.is_augmented = first == 'z';
  if (first && !cie.is_augmented) return false;
  if (cie.is_augmented) {
    DwarfReader data = entry.block();
    while (const uint8_t letter = letters.byte()) {
      switch (letter) {
        case 'R':
          cie.pointer_encoding = data.byte();
          break;
        case 'S':
          cie.is_signal_frame = true;
          break;
        case 'P':
          data.number(data.byte());
          break;  // the personality routine
        case 'L':
          data.byte();
          break;
        default:
          return false;
      }
    }
  }
  cie.instructions = entry;
  return !entry.failed();
}

// Changes a row as the instructions say, from a function's start up to `target`.
class RowBuilder {
 public:
  RowBuilder(const Cie& cie, uintptr_t start, uintptr_t target, Row& row)
      : cie_(cie), at_(start), target_(target), row_(row) {}

  bool build(const DwarfReader& instructions) {
    row_ = {{}, {}, cie_.is_signal_frame};
    remembered_.push_back(row_);
    if (!run(cie_.instructions)) return false;
    remembered_.front() = row_;
    return run(instructions);
  }

 private:
  bool run(DwarfReader code) {
    while (code.left() && at_ <= target_) execute(code);
    return !code.failed();
  }

  // Vector registers play no part in finding a caller.
  Location& location(uint64_t number) { return number < kRegisters ? row_.registers[number] : ignored_; }
  static uint8_t base(uint64_t number) { return uint8_t(std::min<uint64_t>(number, kRegisters)); }
  Location offset(Location::Kind kind, uint64_t factored) const {
    return {kind, 0, 0, factored * cie_.data_factor};
  }

  static Location expression(Location::Kind kind, DwarfReader& code) {
    const DwarfReader block = code.block();
    return {kind, 0, uint32_t(block.left()), block.position()};
  }

  void restore(uint64_t number) {
    if (number < kRegisters) row_.registers[number] = remembered_.front().registers[number];
  }

  void set_cfa_register(uint64_t number) { row_.cfa = {Location::kIsRegister, base(number), 0, cfa_offset_}; }

  void set_cfa_offset(uint64_t bytes) {
    cfa_offset_ = bytes;
    if (row_.cfa.kind == Location::kIsRegister) row_.cfa.operand = bytes;
  }

  void execute(DwarfReader& code) {
    const uint8_t first = code.byte(), low = first & 0x3f;
    switch (first < kAdvanceLoc ? first : first - low) {
      case kNop:
        break;
      case kGnuArgsSize:
        code.uleb();
        break;
      case kSetLoc:
        at_ = code.pointer(cie_.pointer_encoding);
        break;
      case kAdvanceLoc:
        at_ += low * cie_.code_factor;
        break;
      case kAdvanceLoc1:
        at_ += code.fixed<uint8_t>() * cie_.code_factor;
        break;
      case kAdvanceLoc2:
        at_ += code.fixed<uint16_t>() * cie_.code_factor;
        break;
      case kAdvanceLoc4:
        at_ += code.fixed<uint32_t>() * cie_.code_factor;
        break;
      case kOffset:
        location(low) = offset(Location::kAtOffset, code.uleb());
        break;
      case kRestore:
        restore(low);
        break;
      case kRestoreExtended:
        restore(code.uleb());
        break;
      case kRememberState:
        remembered_.push_back(row_);
        break;
      case kRestoreState:
        if (remembered_.size() == 1) return void(code.fail());
        row_ = remembered_.back();
        remembered_.pop_back();
        if (row_.cfa.kind == Location::kIsRegister) cfa_offset_ = row_.cfa.operand;
        break;
      case kDefCfa:
      case kDefCfaSf:
        set_cfa_register(code.uleb());
        set_cfa_offset(first == kDefCfa ? code.uleb() : code.sleb() * cie_.data_factor);
        break;
      case kDefCfaRegister:
        set_cfa_register(code.uleb());
        break;
      case kDefCfaOffset:
        set_cfa_offset(code.uleb());
        break;
      case kDefCfaOffsetSf:
        set_cfa_offset(code.sleb() * cie_.data_factor);
        break;
      case kDefCfaExpression:
        row_.cfa = expression(Location::kIsExpression, code);
        break;
      default:
        Location& saved = location(code.uleb());
        saved = read_location(first, code);
    }
  }

  // For the instructions whose first operand is the register that they describe.
  Location read_location(uint8_t instruction, DwarfReader& code) const {
    switch (instruction) {
      case kOffsetExtended:
        return offset(Location::kAtOffset, code.uleb());
      case kOffsetExtendedSf:
        return offset(Location::kAtOffset, code.sleb());
      case kGnuNegativeOffsetExtended:
        return offset(Location::kAtOffset, -code.uleb());
      case kValOffset:
        return offset(Location::kIsOffset, code.uleb());
      case kValOffsetSf:
        return offset(Location::kIsOffset, code.sleb());
      case kRegister:
        return {Location::kIsRegister, base(code.uleb()), 0, 0};
      case kExpression:
        return expression(Location::kAtExpression, code);
      case kValExpression:
        return expression(Location::kIsExpression, code);
      case kUndefined:
        return {Location::kUndefined, 0, 0, 0};
      case kSameValue:
        return {};
      default:
        code.fail();
        return {};
    }
  }

  const Cie& cie_;
  uintptr_t at_;
  const uintptr_t target_;
  Row& row_;
  std::vector<Row> remembered_;  // the first is the CIE's row
  uint64_t cfa_offset_ = 0;      // outlasts an expression, which hand-written tables rely on
  Location ignored_{};
};

}  // namespace

bool find_row(uintptr_t index, uintptr_t instruction, Row& row) {
  const uintptr_t address = index ? search(index, instruction) : 0;
  if (!address) return false;
  DwarfReader entry = entry_at(address);
  const uintptr_t cie_pointer = entry.position();
  Cie cie{};
  if (!read_cie(entry_at(cie_pointer - entry.fixed<uint32_t>()), cie)) return false;
  const uintptr_t start = entry.pointer(cie.pointer_encoding);
  if (instruction - start >= entry.number(cie.pointer_encoding)) return false;
  if (cie.is_augmented) entry.block();
  return RowBuilder(cie, start, instruction, row).build(entry);
}

}  // namespace rocprof_ts::stacks
