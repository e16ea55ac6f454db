// The numbers of unwind tables, from bytes that are known to be readable.
#pragma once

#include <cstdint>
#include <cstring>

namespace rocprof_ts::stacks {

// Past its end it gives zeros, and has failed.
class DwarfReader {
 public:
  DwarfReader() = default;
  DwarfReader(uintptr_t begin, uint64_t bytes) : begin_(begin), at_(begin), end_(begin + bytes) {}

  uintptr_t position() const { return at_; }
  uint64_t left() const { return end_ - at_; }
  bool failed() const { return failed_; }

  uint64_t fail() {
    failed_ = true;
    at_ = end_;
    return 0;
  }

  void skip(int64_t bytes) {
    at_ += uint64_t(bytes);
    if (at_ < begin_ || at_ > end_) fail();
  }

  // A signed number is extended to 64 bits.
  template <class Number>
  uint64_t fixed() {
    Number number;
    if (left() < sizeof number) return fail();
    memcpy(&number, reinterpret_cast<const void*>(at_), sizeof number);
    at_ += sizeof number;
    return uint64_t(number);
  }

  uint8_t byte() { return uint8_t(fixed<uint8_t>()); }
  uint64_t uleb() { return leb(false); }
  uint64_t sleb() { return leb(true); }

  // Bytes that follow their count.
  DwarfReader block() {
    const uint64_t bytes = uleb();
    const DwarfReader inner(at_, bytes > left() ? fail() : bytes);
    at_ = inner.end_;
    return inner;
  }

  // In the form that the low half of a DW_EH_PE encoding names.
  uint64_t number(uint8_t encoding) {
    switch (encoding & 0x0f) {
      case 0x0:
      case 0x4:
      case 0xc:
        return fixed<uint64_t>();
      case 0x1:
        return uleb();
      case 0x2:
        return fixed<uint16_t>();
      case 0x3:
        return fixed<uint32_t>();
      case 0x9:
        return sleb();
      case 0xa:
        return fixed<int16_t>();
      case 0xb:
        return fixed<int32_t>();
      default:
        return fail();
    }
  }

  // The high half of the encoding names what the number counts from.
  uintptr_t pointer(uint8_t encoding) {
    constexpr uint8_t kAbsolute = 0, kFromHere = 1;
    const uintptr_t here = at_;
    if (encoding >> 4 == kFromHere) return here + number(encoding);
    return encoding >> 4 == kAbsolute ? number(encoding) : fail();
  }

 private:
  uint64_t leb(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
      const uint8_t part = byte();
      value |= uint64_t(part & 0x7f) << shift;
      shift += 7;
      if (part < 0x80) return is_signed && part & 0x40 && shift < 64 ? value | ~uint64_t{0} << shift : value;
    }
    return fail();
  }

  uintptr_t begin_ = 0, at_ = 0, end_ = 0;
  bool failed_ = false;
};

}  // namespace rocprof_ts::stacks
