#include "model.h"

#include "common.h"

namespace vgpu {
namespace {

constexpr unsigned kDataCache = 9, kInstructionCache = 10;

// An MI210, with its caches cut down to two so that most tests have few files to read.
Model gfx90a() {
  Model model{};
  model.target = "gfx90a";
  model.chip = "aldebaran";
  model.product = "Virtual gfx90a";
  model.target_version = 90010;
  model.device_id = 0x740f;
  model.kfd_minor_version = 15;
  model.cpu_nodes = 1;
  model.default_gpus = 2;
  model.xccs = 1;
  model.arrays = 8;
  model.places_per_array = 16;
  model.compute_units = 104;
  model.xgmi_engines = 3;
  model.xgmi_bandwidth = 50000;
  model.pcie_bandwidth = 32000;
  model.clock_mhz = 1700;
  model.firmware = 83;
  model.sdma_firmware = 8;
  // Watch points, 64-bit AQL doorbells, trap debugging, ASIC revision and SRAM ECC; no SVM API.
  model.capability = 0x2440a280;
  model.vram_gib = 64;
  model.vram_width = 4096;
  model.caches = {{1, 16, kDataCache, 0}, {2, 8192, kDataCache, 0}};
  return model;
}

// A node of eight MI300X on two sockets.
Model gfx942() {
  Model model{};
  model.target = "gfx942";
  model.chip = "ip discovery";
  model.product = "Virtual gfx942";
  model.target_version = 90402;
  model.device_id = 0x74a1;
  model.kfd_minor_version = 17;
  model.cpu_nodes = 2;
  model.default_gpus = 8;
  model.xccs = 8;
  model.arrays = 32;
  model.places_per_array = 10;
  model.compute_units = 304;
  model.xgmi_engines = 14;
  model.xgmi_bandwidth = 64000;
  model.pcie_bandwidth = 64000;
  model.clock_mhz = 2100;
  model.firmware = 192;
  model.reclaims_scratch = true;  // ROCr 7 counts on it from firmware 177
  model.sdma_firmware = 25;
  model.capability = 0x2477a280;  // a real one's, without the SVM API
  model.vram_gib = 192;
  model.vram_width = 8192;
  model.caches = {{1, 32, kDataCache, 1},
                  {1, 64, kInstructionCache, 2},
                  {1, 16, kDataCache, 2},
                  {2, 4096, kDataCache, 0},
                  {3, 262144, kDataCache, 0}};
  return model;
}

}  // namespace

const Model& find_model(std::string_view target) {
  // Never destroyed, like the settings that point to it.
  static const auto* models = new std::vector<Model>{gfx90a(), gfx942()};
  for (const Model& model : *models)
    if (target == model.target) return model;
  fatal("VGPU_MODEL must be gfx90a or gfx942, not '%.*s'", int(target.size()), target.data());
}

}  // namespace vgpu
