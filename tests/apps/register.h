// The handshake of librocprofiler-register. VERSION is the library's: 10000 * major + 100 * minor + patch.
#pragma once

#include <cstdint>

#ifndef VERSION
#define VERSION 60400
#endif

extern "C" int rocprofiler_register_library_api_table(const char* name, uint32_t (*import)(),
                                                      uint32_t version, void** tables, uint64_t count,
                                                      uint64_t* id);

template <class... Tables>
int offer(const char* name, Tables*... offered) {
  void* tables[] = {offered...};
  uint64_t id = 0;
  return rocprofiler_register_library_api_table(
      name, [] { return uint32_t{VERSION}; }, VERSION, tables, sizeof...(offered), &id);
}
