#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>

namespace rocprof_ts {

// `symbol` itself if libstdc++ cannot demangle it.
inline std::string demangle(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), free);
  return name ? name.get() : symbol;
}

}  // namespace rocprof_ts
