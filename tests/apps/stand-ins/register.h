// The handshake of librocprofiler-register.
#pragma once

#include <cstdint>

extern "C" int rocprofiler_register_library_api_table(const char* name, uint32_t (*import)(),
                                                      uint32_t version, void** tables, uint64_t count,
                                                      uint64_t* id);

template <class... Tables>
int offer(const char* name, Tables*... offered) {
  void* tables[] = {offered...};
  uint64_t id = 0;
  return rocprofiler_register_library_api_table(
      name, [] { return 1u; }, 60400, tables, sizeof...(offered), &id);
}
