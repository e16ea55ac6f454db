#include "topology.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <vector>

#include "common.h"

namespace vgpu {
namespace {

namespace fs = std::filesystem;
using Tree = std::map<std::string, std::string>;  // relative path -> content; "x/" is a directory
using Properties = std::vector<std::pair<const char*, uint64_t>>;

constexpr unsigned kComputeUnits = 104;
constexpr unsigned kLinkPcie = 2, kLinkXgmi = 11;
constexpr unsigned kHeapSystem = 0, kHeapPublicVram = 1;
// Watch points, 64-bit AQL doorbells, trap debugging, ASIC revision and SRAM ECC; no SVM API.
constexpr uint64_t kCapability = 0x2440a280;

std::string format(const Properties& properties) {
  std::string text;
  for (auto& [name, value] : properties) text += name + (" " + std::to_string(value)) + "\n";
  return text;
}

// Every node links to every other: PCIe to and from the CPU, XGMI between GPUs.
void add_links(Tree& tree, const std::string& dir, unsigned node) {
  tree[dir + "io_links/"] = tree[dir + "p2p_links/"] = "";
  unsigned index = 0;
  for (unsigned peer = 0; peer <= config().gpu_count; peer++) {
    if (peer == node) continue;
    bool pcie = node == 0 || peer == 0;
    tree[dir + "io_links/" + std::to_string(index++) + "/properties"] =
        format({{"type", pcie ? kLinkPcie : kLinkXgmi},
                {"version_major", 0},
                {"version_minor", 0},
                {"node_from", node},
                {"node_to", peer},
                {"weight", pcie ? 20 : 15},
                {"min_latency", 0},
                {"max_latency", 0},
                {"min_bandwidth", pcie ? 312 : 50000},
                {"max_bandwidth", pcie ? 32000 : 50000},
                {"recommended_transfer_size", 0},
                {"flags", 1}});
  }
}

void add_memory_bank(Tree& tree, const std::string& dir, unsigned heap, uint64_t bytes) {
  tree[dir + "mem_banks/0/properties"] = format({{"heap_type", heap},
                                                 {"size_in_bytes", bytes},
                                                 {"flags", 0},
                                                 {"width", heap == kHeapSystem ? 64 : 4096},
                                                 {"mem_clk_max", 1600}});
}

void add_cpu(Tree& tree) {
  const std::string dir = "nodes/0/";
  tree[dir + "gpu_id"] = "0\n";
  tree[dir + "name"] = "\n";
  tree[dir + "caches/"] = "";
  tree[dir + "properties"] = format({{"cpu_cores_count", sysconf(_SC_NPROCESSORS_ONLN)},
                                     {"simd_count", 0},
                                     {"mem_banks_count", 1},
                                     {"caches_count", 0},
                                     {"io_links_count", config().gpu_count},
                                     {"p2p_links_count", 0},
                                     {"cpu_core_id_base", 0},
                                     {"simd_id_base", 0},
                                     {"max_waves_per_simd", 0},
                                     {"lds_size_in_kb", 0},
                                     {"gds_size_in_kb", 0},
                                     {"num_gws", 0},
                                     {"wave_front_size", 0},
                                     {"array_count", 0},
                                     {"simd_arrays_per_engine", 0},
                                     {"cu_per_simd_array", 0},
                                     {"simd_per_cu", 0},
                                     {"max_slots_scratch_cu", 0},
                                     {"gfx_target_version", 0},
                                     {"vendor_id", 0},
                                     {"device_id", 0},
                                     {"location_id", 0},
                                     {"domain", 0},
                                     {"drm_render_minor", 0},
                                     {"hive_id", 0},
                                     {"num_sdma_engines", 0},
                                     {"num_sdma_xgmi_engines", 0},
                                     {"num_sdma_queues_per_engine", 0},
                                     {"num_cp_queues", 0},
                                     {"max_engine_clk_ccompute", 3000}});
  add_memory_bank(tree, dir, kHeapSystem, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  add_links(tree, dir, 0);
}

void add_gpu(Tree& tree, unsigned gpu) {
  const std::string dir = "nodes/" + std::to_string(gpu + 1) + "/";
  const uint64_t simd_base = 0x80001000 + 0x1000 * gpu;
  tree[dir + "gpu_id"] = std::to_string(gpu_id(gpu)) + "\n";
  tree[dir + "name"] = "aldebaran\n";
  tree[dir + "properties"] = format({{"cpu_cores_count", 0},
                                     {"simd_count", kComputeUnits * 4},
                                     {"mem_banks_count", 1},
                                     {"caches_count", 2},
                                     {"io_links_count", config().gpu_count},
                                     {"p2p_links_count", 0},
                                     {"cpu_core_id_base", 0},
                                     {"simd_id_base", simd_base},
                                     {"max_waves_per_simd", 8},
                                     {"lds_size_in_kb", 64},
                                     {"gds_size_in_kb", 0},
                                     {"num_gws", 64},
                                     {"wave_front_size", 64},
                                     {"array_count", 8},
                                     {"simd_arrays_per_engine", 1},
                                     {"cu_per_simd_array", 16},
                                     {"simd_per_cu", 4},
                                     {"max_slots_scratch_cu", 32},
                                     {"gfx_target_version", 90010},
                                     {"vendor_id", 0x1002},
                                     {"device_id", 0x740f},
                                     {"location_id", (0x10 + gpu) << 8},
                                     {"domain", 0},
                                     {"drm_render_minor", kFirstRenderMinor + gpu},
                                     {"hive_id", 0x7667707500000000},
                                     {"num_sdma_engines", 2},
                                     {"num_sdma_xgmi_engines", 3},
                                     {"num_sdma_queues_per_engine", 8},
                                     {"num_cp_queues", 24},
                                     {"max_engine_clk_fcompute", 1700},
                                     {"local_mem_size", 0},
                                     {"fw_version", 83},
                                     {"capability", kCapability},
                                     {"debug_prop", 0},
                                     {"sdma_fw_version", 8},
                                     {"unique_id", 0x7667707500000100 + gpu},
                                     {"num_xcc", 1},
                                     {"max_engine_clk_ccompute", 3000}});
  for (unsigned level : {1, 2}) {
    tree[dir + "caches/" + std::to_string(level - 1) + "/properties"] =
        format({{"processor_id_low", simd_base},
                {"level", level},
                {"size", level == 1 ? 16 : 8192},
                {"cache_line_size", 128},
                {"cache_lines_per_tag", 0},
                {"association", 0},
                {"latency", 0},
                {"type", 9}}) +
        "sibling_map 1,0,0,0,0,0,0,0\n";
  }
  add_memory_bank(tree, dir, kHeapPublicVram, kVramBytes);
  add_links(tree, dir, gpu + 1);
}

// The directory is named after its content, so processes share it and none has to remove it.
std::string materialize(const Tree& tree) {
  std::string all;
  for (auto& [path, content] : tree) all += path + content;
  const fs::path dir =
      fs::absolute(fs::temp_directory_path()) /
      ("vgpu-topology-" + std::to_string(geteuid()) + "-" + std::to_string(std::hash<std::string>{}(all)));
  if (fs::exists(dir / "generation_id")) return dir;

  std::string draft = dir.string() + ".XXXXXX";
  if (!mkdtemp(draft.data())) fatal("cannot create %s: %m", draft.c_str());
  for (auto& [name, content] : tree) {
    fs::path path = fs::path(draft) / name;
    fs::create_directories(path.parent_path());
    if (path.has_filename()) std::ofstream(path) << content;
  }
  if (rename(draft.c_str(), dir.c_str()) != 0) fs::remove_all(draft);  // another process won
  return dir;
}

std::string build() {
  Tree tree;
  tree["generation_id"] = "1\n";
  tree["system_properties"] = format({{"platform_oem", 0}, {"platform_id", 0}, {"platform_rev", 0}});
  add_cpu(tree);
  for (unsigned gpu = 0; gpu < config().gpu_count; gpu++) add_gpu(tree, gpu);
  try {
    return materialize(tree);
  } catch (const fs::filesystem_error& error) {
    fatal("cannot write the topology: %s", error.what());
  }
}

}  // namespace

const std::string& topology_dir() {
  static const std::string* dir = new std::string(build());
  return *dir;
}

}  // namespace vgpu
