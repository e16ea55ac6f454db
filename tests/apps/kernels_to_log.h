// For a tool that logs kernels from signal handlers. The program does not wait for those handlers, so the
// tool holds up its end until they have run.
#pragma once

#include <unistd.h>

#include <atomic>
#include <cstdlib>

static std::atomic<int> kernels_to_log;

template <class CoreTable>
void log_all_before_the_end(CoreTable& table) {
  static constexpr auto wait = [] {
    while (kernels_to_log > 0) usleep(100);
  };
  static const auto shut_down = table.hsa_shut_down_fn;
  table.hsa_shut_down_fn = [] { return wait(), shut_down(); };
  atexit(wait);
}
