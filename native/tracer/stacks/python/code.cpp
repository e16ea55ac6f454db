#include "tracer/stacks/python/code.h"

#include <algorithm>

namespace rocprof_ts::stacks::python {
namespace {

constexpr size_t kMaxCharacters = 4096;

void append_utf8(std::string& text, uint32_t character) {
  // Python keeps a path's undecodable bytes as these surrogates.
  if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff))
    return text.push_back(char(character));
  const int trailing = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  text.push_back(char(0xff80 >> trailing | character >> 6 * trailing));
  for (int left = trailing; left--;) text.push_back(char(0x80 | (character >> 6 * left & 0x3f)));
}

std::string text_of(const Layout& layout, Pointer string) {
  const auto state = field<uint8_t>(string, kStringState);
  const size_t width = std::min(state >> kStringKindShift & 7, 4);
  // An instance of a subclass of str has its characters elsewhere.
  const Pointer characters = !(state & kStringIsCompact) ? field(string, layout.string.compact)
                             : state & kStringIsAscii    ? string + layout.string.ascii
                                                         : string + layout.string.compact;
  const size_t length = std::min(field<size_t>(string, kLength), kMaxCharacters);
  std::string text;
  for (size_t index = 0; index < length; index++) {
    uint32_t character = 0;
    memcpy(&character, characters + index * width, width);
    append_utf8(text, character);
  }
  return text;
}

struct LineTable {
  const uint8_t *at, *end;
  int line;
};

// 3.9: pairs of the bytes of code to skip, and what is then added to the line.
int line_in_lnotab(LineTable table, int64_t offset) {
  for (; table.at < table.end && (offset -= table.at[0]) >= 0; table.at += 2)
    table.line += int8_t(table.at[1]);
  return table.line;
}

// 3.10: pairs of a range's bytes, and what it adds to the line. -128 is for a range without one.
int line_in_ranges(LineTable table, int64_t offset) {
  for (; table.at < table.end; table.at += 2) {
    const bool has_line = int8_t(table.at[1]) != -128;
    if (has_line) table.line += int8_t(table.at[1]);
    if ((offset -= table.at[0]) < 0) return has_line ? table.line : 0;
  }
  return 0;
}

// Six bits a byte, lowest first, and the seventh if more follow. The number's lowest bit is its sign.
int signed_varint(const uint8_t* at) {
  uint32_t value = *at & 63;
  for (int shift = 6; *at++ & 64 && shift < 32; shift += 6) value |= uint32_t(*at & 63) << shift;
  return value & 1 ? -int(value >> 1) : int(value >> 1);
}

// From 3.11 on: only an entry's first byte has the top bit. Its next four give the entry's form, and its last
// three the number of instructions less one.
int line_in_locations(LineTable table, int64_t instruction) {
  enum Form { kSameLine = 10, kNoColumns = 13, kNoLocation = 15 };
  for (; table.at < table.end; table.at++) {
    if (!(*table.at & 0x80)) continue;
    const int form = *table.at >> 3 & 15;
    if (form > kSameLine && form < kNoLocation)
      table.line += form < kNoColumns ? form - kSameLine : signed_varint(table.at + 1);
    if ((instruction -= (*table.at & 7) + 1) < 0) return form == kNoLocation ? 0 : table.line;
  }
  return 0;
}

int line_number(const Layout& layout, Pointer code, int64_t instruction) {
  const Pointer bytes = field(code, layout.code.line_table);
  const auto* first = reinterpret_cast<const uint8_t*>(bytes + kBytes);
  const LineTable table{first, first + field<size_t>(bytes, kLength),
                        field<int>(code, layout.code.first_line)};
  if (instruction < 0) return table.line;
  if (layout.minor == 9) return line_in_lnotab(table, 2 * instruction);
  if (layout.minor == 10) return line_in_ranges(table, 2 * instruction);
  return line_in_locations(table, instruction);
}

}  // namespace

Line line_of(const Layout& layout, Pointer code, int64_t instruction) {
  return {text_of(layout, field(code, layout.code.name)), text_of(layout, field(code, layout.code.file)),
          uint32_t(std::max(line_number(layout, code, instruction), 0))};
}

}  // namespace rocprof_ts::stacks::python
