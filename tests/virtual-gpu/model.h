// The machines that the virtual GPU can be. The figures are those that the driver shows for real ones.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace vgpu {

// One cache for every `compute_units` places of a shader array, or one for the whole GPU if that is 0.
struct CacheKind {
  unsigned level, kib, type, compute_units;
};

struct Model {
  const char *target, *chip, *product;
  unsigned target_version, device_id, kfd_minor_version;
  unsigned cpu_nodes, default_gpus;
  unsigned xccs, arrays, places_per_array, compute_units;  // some places hold no working compute unit
  unsigned xgmi_engines, xgmi_bandwidth, pcie_bandwidth;   // MB/s
  unsigned clock_mhz, firmware, sdma_firmware, capability;
  unsigned vram_gib, vram_width;
  bool reclaims_scratch;
  std::vector<CacheKind> caches;

  uint64_t vram_bytes() const { return uint64_t(vram_gib) << 30; }
  bool recommends_engines() const { return kfd_minor_version >= 17; }
};

// By its target. Aborts if there is none.
const Model& find_model(std::string_view target);

}  // namespace vgpu
