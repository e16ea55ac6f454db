#include "tracer/hsa/topology.h"

#include <dirent.h>

#include <cctype>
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

}  // namespace

void send_once(RingWriter& ring) {
  if (session::control->topology_sent) return;
  bool whole = ring.publish_fact(Fact::kTopology, {}, {"cpuinfo", read_file("/proc/cpuinfo", kCpuInfoBytes)});
  const auto send = [&](const std::string& path) {
    const std::string content = read_file(kNodes + path);
    if (!content.empty()) whole &= ring.publish_fact(Fact::kTopology, {}, {path, content});
    return !content.empty();
  };
  for (const std::string& node : numbered_in("")) {
    // The driver refuses to show a GPU that the process's cgroup may not use.
    if (!send(node + "gpu_id") || !send(node + "properties")) continue;
    send(node + "name");
    for (const char* parts : {"mem_banks/", "caches/", "io_links/"}) {
      for (const std::string& part : numbered_in(node + parts)) send(part + "properties");
    }
  }
  if (whole) session::control->topology_sent = true;
}

}  // namespace rocprof_ts::hsa::topology
