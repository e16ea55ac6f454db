#include "log.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "common.h"

namespace vgpu {
namespace {

std::string json_string(const std::string& text) {
  std::string out = "\"";
  for (unsigned char c : text) {
    char escaped[8];
    if (c >= 0x20 && c != '"' && c != '\\')
      out += c;
    else
      out.append(escaped, snprintf(escaped, sizeof escaped, "\\u%04x", c));
  }
  return out + '"';
}

const char* omitted_field(Omitted omitted) {
  if (omitted.start) return omitted.end ? R"(,"omitted":"both")" : R"(,"omitted":"start")";
  return omitted.end ? R"(,"omitted":"end")" : "";
}

}  // namespace

Log::Log() {
  const std::string& path = config().log_path;
  if (path.empty()) return;
  fd_ = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (fd_ < 0) fatal("cannot open VGPU_LOG %s: %m", path.c_str());
}

void Log::dispatch(const Execution& run, uint64_t hsa_queue, uint64_t packet_index,
                   const hsa_kernel_dispatch_packet_t& p, const std::string& name, uint64_t bytes) {
  if (fd_ < 0) return;
  char fields[384];
  snprintf(fields, sizeof fields,
           R"("hsa_queue":%lu,"packet":%lu,"kernel_object":%lu,"grid":[%u,%u,%u],)"
           R"("workgroup":[%u,%u,%u],"private_segment":%u,"group_segment":%u,"bytes":%lu,"name":)",
           hsa_queue, packet_index, p.kernel_object, p.grid_size_x, p.grid_size_y, p.grid_size_z,
           p.workgroup_size_x, p.workgroup_size_y, p.workgroup_size_z, p.private_segment_size,
           p.group_segment_size, bytes);
  write_line("dispatch", run, fields + json_string(name));
}

void Log::transfer(const Execution& run, const char* op, uint64_t to, uint64_t from, uint64_t bytes) {
  if (fd_ < 0) return;
  char fields[128];
  snprintf(fields, sizeof fields, R"("src":%lu,"dst":%lu,"bytes":%lu)", from, to, bytes);
  write_line(op, run, fields);
}

// One unbuffered append per line: processes can share a log, and a crash loses nothing.
void Log::write_line(const char* op, const Execution& run, const std::string& fields) {
  char head[192];
  snprintf(head, sizeof head, R"({"op":"%s","pid":%d,"gpu":%u,"queue":%u,"start":%lu,"end":%lu,)", op,
           getpid(), run.gpu, run.queue, run.start, run.end);
  std::string line = head + fields + omitted_field(run.omitted) + "}\n";
  if (write(fd_, line.data(), line.size()) != ssize_t(line.size())) fatal("cannot write VGPU_LOG: %m");
}

}  // namespace vgpu
