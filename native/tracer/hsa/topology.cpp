#include "tracer/hsa/topology.h"

#include <dirent.h>

#include <cctype>
#include <cstdlib>
#include <vector>

#include "tracer/core/read_file.h"
#include "tracer/core/session.h"

namespace rocprof_ts::hsa::topology {
namespace {

constexpr char kNodes[] = "/sys/devices/virtual/kfd/kfd/topology/nodes/";
// Enough for the first processor. The kernel takes long to describe them all.
constexpr size_t kCpuInfoBytes = 512;

// The numbered folders in `folder`. All these paths are relative to kNodes, and end in a slash.
std::vector<std::string> numbered_in(const std::string& folder) {
  std::vector<std::string> found;
  DIR* listing = opendir((kNodes + folder).c_str());
  if (!listing) return found;
  while (const dirent* entry = readdir(listing)) {
    if (isdigit(uint8_t(entry->d_name[0]))) found.push_back(folder + entry->d_name + "/");
  }
  closedir(listing);
  return found;
}

// Takes the line of a property out of `text`, and gives its value, or 0.
uint64_t take_property(std::string& text, const std::string& name) {
  const size_t at = ("\n" + text).find("\n" + name + " ");
  if (at == text.npos) return 0;
  const uint64_t value = strtoull(&text[at + name.size()], nullptr, 10);
  const size_t end = text.find('\n', at);
  text.erase(at, end == text.npos ? end : end + 1 - at);
  return value;
}

// Consecutive caches or links that differ in one property only.
struct Series {
  size_t first;
  std::string shared;
  std::string steps;  // from each value of that property to the next, beginning at 0
  uint64_t last_value;
};

std::vector<Series> series_in(const std::string& folder, const std::string& varying) {
  std::vector<Series> found;
  for (size_t index = 0;; index++) {
    std::string text = read_file(kNodes + folder + std::to_string(index) + "/properties");
    if (text.empty()) return found;
    // No output shows these, and they would make neighbours differ.
    take_property(text, "sibling_map");
    take_property(text, "recommended_sdma_engine_id_mask");
    const uint64_t value = take_property(text, varying);
    if (found.empty() || found.back().shared != text) found.push_back({index, text, varying, 0});
    Series& series = found.back();
    series.steps += " " + std::to_string(value - series.last_value);
    series.last_value = value;
  }
}

}  // namespace

void send_once(RingWriter& ring) {
  if (session::control->topology_sent) return;
  bool whole = ring.publish_fact(Fact::kTopology, {}, {"cpuinfo", read_file("/proc/cpuinfo", kCpuInfoBytes)});
  const auto send = [&](const std::string& path) {
    const std::string content = read_file(kNodes + path);
    if (!content.empty()) whole &= ring.publish_fact(Fact::kTopology, {}, {path, content});
    return !content.empty();
  };
  const auto send_series = [&](const std::string& folder, const std::string& varying) {
    for (const Series& series : series_in(folder, varying)) {
      const std::string path = folder + std::to_string(series.first) + "/series";
      whole &= ring.publish_fact(Fact::kTopology, {}, {path, series.steps + "\n" + series.shared});
    }
  };
  for (const std::string& node : numbered_in("")) {
    // The driver refuses to show a GPU that the process's cgroup may not use.
    if (!send(node + "gpu_id") || !send(node + "properties")) continue;
    send(node + "name");
    for (const std::string& bank : numbered_in(node + "mem_banks/")) send(bank + "properties");
    send_series(node + "caches/", "processor_id_low");
    send_series(node + "io_links/", "node_to");
  }
  if (whole) session::control->topology_sent = true;
}

}  // namespace rocprof_ts::hsa::topology
