// The types that generated wrappers are declared with. Each is passed exactly as the C type it stands
// for, so no ROCm header is needed, and each knows its place in a record (protocol/records.h).
#pragma once

#include <cstring>
#include <type_traits>

#include "tracer/core/thread.h"

namespace rocprof_ts {

// What a void function leaves in the result register.
struct Nothing {
  uint32_t ignored;
};

// A struct of integers and pointers, passed by value.
template <uint32_t Bytes>
struct Struct {
  uint32_t words[Bytes / 4];
};

// A dim3, in the two parts that are passed in a register each. As an array it would go through memory.
template <>
struct Struct<12> {
  uint64_t first, rest;  // the upper half of `rest` is undefined
};

struct Text {
  const char* characters;
};

// Where the function writes a scalar result of this size.
template <uint32_t Bytes>
struct Output {
  const void* pointer;
};

template <class T>
[[gnu::always_inline]] inline char* put(char* at, const T& value) {
  uint64_t words[padded(sizeof(T)) / 8] = {};
  memcpy(words, &value, sizeof(T));
  memcpy(at, words, sizeof words);
  return at + sizeof words;
}

inline char* put(char* at, const Struct<12>& value) {
  return put(put(at, value.first), uint32_t(value.rest));
}

// An argument, from the call's entry until its record is written.
template <class T>
struct Kept {
  static constexpr uint32_t kBytes = padded(sizeof(T));
  Kept(Thread&, const T& argument) : value(argument) {}
  char* write(char* at, bool) const { return put(at, value); }
  T value;
};

template <>
struct Kept<Text> {
  static constexpr uint32_t kBytes = 16;
  Kept(Thread& thread, Text text)
      : value(text), id(thread.intern_argument(text.characters, thread.call_depth)) {}
  char* write(char* at, bool) const { return put(put(at, value), id); }
  Text value;
  uint32_t id;
};

template <uint32_t Bytes>
struct Kept<Output<Bytes>> {
  static constexpr uint32_t kBytes = 16;
  Kept(Thread&, Output<Bytes> output) : value(output) {}
  // After a failure the pointer may be the very thing that was wrong.
  char* write(char* at, bool succeeded) const {
    at = put(at, value);
    if (UNLIKELY(!succeeded) || UNLIKELY(!value.pointer)) return static_cast<char*>(memset(at, 0, 8)) + 8;
    uint64_t result = 0;
    memcpy(&result, value.pointer, Bytes);
    return put(at, result);
  }
  Output<Bytes> value;
};

template <class T>
uint64_t first_word(const T& value) {
  uint64_t word = 0;
  if constexpr (!std::is_same_v<T, Nothing>) memcpy(&word, &value, std::min(sizeof value, sizeof word));
  return word;
}

template <class Result>
uint32_t low_bits(const Result& result) {
  return uint32_t(first_word(result));
}

}  // namespace rocprof_ts
