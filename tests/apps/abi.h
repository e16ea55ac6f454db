// Compares the classes of schemas/api with the types in AMD's headers, at compile time.
#pragma once

#include <type_traits>

#include "hip_tables.h"
#include "hsa_tables.h"

enum Kind { Void, Pointer, Text, Signed, Unsigned, Float, Enum, Struct };

template <class T>
constexpr Kind kind_of() {
  if (std::is_pointer_v<T>) return Pointer;
  if (std::is_enum_v<T>) return Enum;
  if (std::is_floating_point_v<T>) return Float;
  if (std::is_integral_v<T>) return std::is_signed_v<T> ? Signed : Unsigned;
  return Struct;
}

template <Kind kKind, size_t kBytes>
struct Is {
  template <class T>
  static constexpr bool matches() {
    if constexpr (std::is_void_v<T>) {
      return kKind == Void;
    } else if constexpr (kKind == Text) {
      return std::is_same_v<T, const char*> || std::is_same_v<T, char*>;
    } else {
      return kind_of<T>() == kKind && sizeof(T) == kBytes && std::is_trivially_copyable_v<T>;
    }
  }
};

template <class Class>
struct Output {
  template <class T>
  static constexpr bool matches() {
    using Stored = std::remove_pointer_t<T>;
    return std::is_pointer_v<T> && !std::is_const_v<Stored> && Class::template matches<Stored>();
  }
};

template <class ResultClass, class... Classes, class Result, class... Parameters>
constexpr bool has_signature(Result (*)(Parameters...)) {
  if constexpr (sizeof...(Classes) == sizeof...(Parameters))
    return (ResultClass::template matches<Result>() && ... && Classes::template matches<Parameters>());
  return false;
}
