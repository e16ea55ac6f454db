// What the stand-ins for RCCL, rocDecode and rocJPEG share. As in those, each export goes through a table
// that the first call fills, and with -DHANDSHAKE offers to librocprofiler-register. With -DNO_TABLE the
// exports do the work themselves, as in older releases. The work is only to note what arrived.
#pragma once

#include <new>
#include <string_view>
#include <type_traits>

#include "../library_functions.h"
#include "../register.h"

namespace {

uint32_t digest;

template <class T>
void receive(const T& value) {
  const std::string_view bytes(reinterpret_cast<const char*>(&value), sizeof value);
  for (char byte : bytes) digest = (digest * 31 + uint8_t(byte)) % 1000003;
}
[[maybe_unused]] void receive(const char* text) { receive(*text); }
template <class T>
void receive(T* output) {
  *output = T(++digest);
}

enum Slot {
#define F(Result, name, parameters, arguments) name##_slot,
  FUNCTIONS
#undef F
};

template <Slot kSlot, class Result, class... Parameters>
Result work(Parameters... arguments) {
  digest = kSlot;
  (receive(arguments), ...);
  return {};
}

struct Table {
  uint64_t size = sizeof(Table);
#define F(Result, name, parameters, arguments) Result(*name) parameters = work<name##_slot>;
  FUNCTIONS
#undef F
};

[[maybe_unused]] volatile Table& table() {
  alignas(Table) static char room[sizeof(Table)];
  static Table* const filled = [] {
    Table* table = new (room) Table;
#ifdef HANDSHAKE
    offer(HANDSHAKE_NAME, table);
#endif
    return table;
  }();
  return *filled;
}

}  // namespace

#ifdef NO_TABLE
#define F(Result, name, parameters, arguments) \
  Result name parameters { return work<name##_slot, Result> arguments; }
#else
#define F(Result, name, parameters, arguments) \
  Result name parameters { return table().name arguments; }
#endif
FUNCTIONS

uint32_t last_received() { return digest; }
