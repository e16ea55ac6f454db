// The tool that Kokkos loads under --kokkos-trace: it turns Kokkos's events into roctx ranges. It is a
// library of its own, since these names in the preloaded tracer would displace those of other Kokkos tools.
#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

#include "tracer/core/guest.h"

extern "C" {
void roctxMarkA(const char* message);
int roctxRangePushA(const char* message);
int roctxRangePop();
uint64_t roctxRangeStartA(const char* message);
void roctxRangeStop(uint64_t id);
}

namespace {

// Sections may overlap, and end on another thread.
struct Sections {
  struct Section {
    std::string name;
    uint64_t range = 0;
    bool running = false;

    void stop() {
      if (running) roctxRangeStop(range);
      running = false;
    }
  };

  std::mutex mutex;
  std::unordered_map<uint32_t, Section> by_id;
  uint32_t created = 0;
};

// Never destroyed: Kokkos may be finalised from an exit handler.
Sections& sections = *new Sections;

template <class Action>
void with_section(uint32_t id, Action action) {
  const std::lock_guard lock(sections.mutex);
  if (const auto found = sections.by_id.find(id); found != sections.by_id.end()) action(found->second);
}

void push(const char* name, uint64_t* id) { *id = uint64_t(roctxRangePushA(name)); }

}  // namespace

// Left on, Kokkos would wait for the GPU around every kernel.
EXPORT void kokkosp_request_tool_settings(uint32_t, bool* requires_global_fencing) {
  *requires_global_fencing = false;
}

EXPORT void kokkosp_begin_parallel_for(const char* name, uint32_t, uint64_t* id) { push(name, id); }
EXPORT void kokkosp_begin_parallel_reduce(const char* name, uint32_t, uint64_t* id) { push(name, id); }
EXPORT void kokkosp_begin_parallel_scan(const char* name, uint32_t, uint64_t* id) { push(name, id); }
EXPORT void kokkosp_begin_fence(const char* name, uint32_t, uint64_t* id) { push(name, id); }
EXPORT void kokkosp_push_profile_region(const char* name) { roctxRangePushA(name); }

EXPORT void kokkosp_end_parallel_for(uint64_t) { roctxRangePop(); }
EXPORT void kokkosp_end_parallel_reduce(uint64_t) { roctxRangePop(); }
EXPORT void kokkosp_end_parallel_scan(uint64_t) { roctxRangePop(); }
EXPORT void kokkosp_end_fence(uint64_t) { roctxRangePop(); }
EXPORT void kokkosp_pop_profile_region() { roctxRangePop(); }

EXPORT void kokkosp_profile_event(const char* name) { roctxMarkA(name); }

EXPORT void kokkosp_create_profile_section(const char* name, uint32_t* id) {
  const std::lock_guard lock(sections.mutex);
  *id = sections.created++;
  sections.by_id[*id].name = name;
}

EXPORT void kokkosp_start_profile_section(uint32_t id) {
  with_section(id, [](Sections::Section& section) {
    if (!section.running) section.range = roctxRangeStartA(section.name.c_str());
    section.running = true;
  });
}

EXPORT void kokkosp_stop_profile_section(uint32_t id) {
  with_section(id, [](Sections::Section& section) { section.stop(); });
}

EXPORT void kokkosp_destroy_profile_section(uint32_t id) {
  with_section(id, [&](Sections::Section& section) {
    section.stop();
    sections.by_id.erase(id);
  });
}
