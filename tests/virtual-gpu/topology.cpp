#include "topology.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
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

constexpr unsigned kLinkSockets = 1, kLinkPcie = 2, kLinkXgmi = 11;
constexpr unsigned kHeapSystem = 0, kHeapPublicVram = 1;
constexpr unsigned kHostEngines = 2;  // the SDMA engines for XGMI follow these

const Model& model() { return config().model; }
unsigned node_count() { return model().cpu_nodes + config().gpu_count; }
bool is_cpu(unsigned node) { return node < model().cpu_nodes; }
unsigned gpu_at(unsigned node) { return node - model().cpu_nodes; }
std::string folder_of(unsigned node) { return "nodes/" + std::to_string(node) + "/"; }

// The CPU node that a node is, or hangs on.
unsigned socket_of(unsigned node) {
  return is_cpu(node) ? node : gpu_at(node) * model().cpu_nodes / config().gpu_count;
}

std::string format(const Properties& properties) {
  std::string text;
  for (auto& [name, value] : properties) text += name + (" " + std::to_string(value)) + "\n";
  return text;
}

// In a full node of eight, the driver gives each of a GPU's peers one of its even engines.
uint64_t recommended_engines(unsigned node, unsigned peer) {
  if (is_cpu(node) && is_cpu(peer)) return 0;
  if (is_cpu(node) || is_cpu(peer)) return (1 << kHostEngines) - 1;
  if (config().gpu_count == 8) return 1 << 2 * (gpu_at(node) ^ gpu_at(peer));
  return ((1 << model().xgmi_engines) - 1) << kHostEngines;
}

struct Link {
  unsigned type, weight, min_bandwidth, max_bandwidth;
  bool is_direct = true;
};

Link link_between(unsigned node, unsigned peer) {
  constexpr unsigned kSocketsWeight = 32, kPcieWeight = 20, kXgmiWeight = 15;
  if (is_cpu(node) && is_cpu(peer)) return {kLinkSockets, kSocketsWeight, 0, 0};
  if (!is_cpu(node) && !is_cpu(peer))
    return {kLinkXgmi, kXgmiWeight, model().xgmi_bandwidth, model().xgmi_bandwidth};
  const bool is_near = socket_of(node) == socket_of(peer);
  return {kLinkPcie, kPcieWeight + (is_near ? 0 : kSocketsWeight), 312, model().pcie_bandwidth, is_near};
}

struct LinkCounts {
  unsigned direct = 0, indirect = 0;
};

// Every node links to every other. A GPU reaches another socket through its own.
LinkCounts add_links(Tree& tree, unsigned node) {
  const std::string dir = folder_of(node);
  tree[dir + "io_links/"] = tree[dir + "p2p_links/"] = "";
  LinkCounts counts;
  for (unsigned peer = 0; peer < node_count(); peer++) {
    if (peer == node) continue;
    const Link link = link_between(node, peer);
    Properties properties{{"type", link.type},
                          {"version_major", 0},
                          {"version_minor", 0},
                          {"node_from", node},
                          {"node_to", peer},
                          {"weight", link.weight},
                          {"min_latency", 0},
                          {"max_latency", 0},
                          {"min_bandwidth", link.min_bandwidth},
                          {"max_bandwidth", link.max_bandwidth},
                          {"recommended_transfer_size", 0}};
    if (model().recommends_engines())
      properties.emplace_back("recommended_sdma_engine_id_mask", recommended_engines(node, peer));
    properties.emplace_back("flags", 1);
    const std::string entry = link.is_direct ? "io_links/" + std::to_string(counts.direct++)
                                             : "p2p_links/" + std::to_string(counts.indirect++);
    tree[dir + entry + "/properties"] = format(properties);
  }
  return counts;
}

// A cache's first place among all of the GPU's, and how many working compute units share it.
struct Sharers {
  unsigned place, count;
};

std::vector<Sharers> sharers_of(const CacheKind& kind) {
  const Model& gpu = model();
  if (!kind.compute_units) return {{0, gpu.compute_units / gpu.xccs}};
  std::vector<Sharers> caches;
  for (unsigned array = 0; array < gpu.arrays; array++) {
    const unsigned working =
        (array + 1) * gpu.compute_units / gpu.arrays - array * gpu.compute_units / gpu.arrays;
    for (unsigned unit = 0; unit < working; unit += kind.compute_units)
      caches.push_back({array * gpu.places_per_array + unit, std::min(kind.compute_units, working - unit)});
  }
  return caches;
}

// A digit for each place, in groups of 32.
std::string sibling_map(unsigned sharers) {
  std::string line = "sibling_map ";
  for (unsigned place = 0; place < (sharers + 31) / 32 * 32; place++) line += place < sharers ? "1," : "0,";
  line.back() = '\n';
  return line;
}

unsigned add_caches(Tree& tree, const std::string& dir, uint64_t simd_base) {
  unsigned count = 0;
  for (const CacheKind& kind : model().caches) {
    for (const Sharers& sharers : sharers_of(kind)) {
      tree[dir + "caches/" + std::to_string(count++) + "/properties"] =
          format({{"processor_id_low", simd_base + sharers.place},
                  {"level", kind.level},
                  {"size", kind.kib},
                  {"cache_line_size", 128},
                  {"cache_lines_per_tag", 0},
                  {"association", 0},
                  {"latency", 0},
                  {"type", kind.type}}) +
          sibling_map(sharers.count);
    }
  }
  return count;
}

void add_memory_bank(Tree& tree, const std::string& dir, unsigned heap, uint64_t bytes) {
  tree[dir + "mem_banks/0/properties"] = format({{"heap_type", heap},
                                                 {"size_in_bytes", bytes},
                                                 {"flags", 0},
                                                 {"width", heap == kHeapSystem ? 64 : model().vram_width},
                                                 {"mem_clk_max", 1600}});
}

void add_cpu(Tree& tree, unsigned node) {
  const std::string dir = folder_of(node);
  const LinkCounts links = add_links(tree, node);
  const uint64_t cores = std::max(sysconf(_SC_NPROCESSORS_ONLN) / model().cpu_nodes, 1l);
  tree[dir + "gpu_id"] = "0\n";
  tree[dir + "name"] = "\n";
  tree[dir + "caches/"] = "";
  tree[dir + "properties"] = format({{"cpu_cores_count", cores},
                                     {"simd_count", 0},
                                     {"mem_banks_count", 1},
                                     {"caches_count", 0},
                                     {"io_links_count", links.direct},
                                     {"p2p_links_count", links.indirect},
                                     {"cpu_core_id_base", node * cores},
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
  add_memory_bank(tree, dir, kHeapSystem,
                  sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / model().cpu_nodes);
}

void add_gpu(Tree& tree, unsigned node) {
  const std::string dir = folder_of(node);
  const unsigned gpu = gpu_at(node);
  const uint64_t simd_base = 0x80001000 + 0x1000 * gpu;
  const LinkCounts links = add_links(tree, node);
  const unsigned caches = add_caches(tree, dir, simd_base);
  tree[dir + "gpu_id"] = std::to_string(gpu_id(gpu)) + "\n";
  tree[dir + "name"] = model().chip + std::string("\n");
  tree[dir + "properties"] = format({{"cpu_cores_count", 0},
                                     {"simd_count", model().compute_units * 4},
                                     {"mem_banks_count", 1},
                                     {"caches_count", caches},
                                     {"io_links_count", links.direct},
                                     {"p2p_links_count", links.indirect},
                                     {"cpu_core_id_base", 0},
                                     {"simd_id_base", simd_base},
                                     {"max_waves_per_simd", 8},
                                     {"lds_size_in_kb", 64},
                                     {"gds_size_in_kb", 0},
                                     {"num_gws", 64},
                                     {"wave_front_size", 64},
                                     {"array_count", model().arrays},
                                     {"simd_arrays_per_engine", 1},
                                     {"cu_per_simd_array", model().places_per_array},
                                     {"simd_per_cu", 4},
                                     {"max_slots_scratch_cu", 32},
                                     {"gfx_target_version", model().target_version},
                                     {"vendor_id", 0x1002},
                                     {"device_id", model().device_id},
                                     {"location_id", (0x10 + gpu) << 8},
                                     {"domain", 0},
                                     {"drm_render_minor", kFirstRenderMinor + gpu},
                                     {"hive_id", 0x7667707500000000},
                                     {"num_sdma_engines", kHostEngines},
                                     {"num_sdma_xgmi_engines", model().xgmi_engines},
                                     {"num_sdma_queues_per_engine", 8},
                                     {"num_cp_queues", 24},
                                     {"max_engine_clk_fcompute", model().clock_mhz},
                                     {"local_mem_size", 0},
                                     {"fw_version", model().firmware},
                                     {"capability", model().capability},
                                     {"debug_prop", 0},
                                     {"sdma_fw_version", model().sdma_firmware},
                                     {"unique_id", 0x7667707500000100 + gpu},
                                     {"num_xcc", model().xccs},
                                     {"max_engine_clk_ccompute", 3000}});
  add_memory_bank(tree, dir, kHeapPublicVram, model().vram_bytes());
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
  for (unsigned node = 0; node < node_count(); node++) (is_cpu(node) ? add_cpu : add_gpu)(tree, node);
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
