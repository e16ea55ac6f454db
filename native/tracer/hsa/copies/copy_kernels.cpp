// The layouts are those of clr's blitcl.cpp and rocblit.cpp. HIP keeps a kernel's name when it changes the
// parameters, so a layout counts only if the values agree with each other or with the packet.
//
// Arguments may lie in the GPU's memory. The CPU can read them there, since it wrote them, but not from its
// cache, so each is read once.
#include "tracer/hsa/copies/copy_kernels.h"

#include "tracer/core/thread.h"
#include "tracer/hsa/kernel_table.h"

namespace rocprof_ts::hsa::copy_kernels {
namespace {

struct Moved : KernelCopy {
  std::optional<Ends> ends;  // a batch has none
};
using Copy = std::optional<Moved>;

// The first words of a kernel's arguments, and 0 for those that it lacks.
struct Arguments {
  uint64_t words[16];

  uint64_t operator[](int word) const { return words[word]; }
  uint32_t low(int word) const { return uint32_t(words[word]); }
  uint32_t high(int word) const { return uint32_t(words[word] >> 32); }
};

Moved between(uint64_t source, uint64_t destination, uint64_t bytes) {
  const auto from = allocations::place_of(source), to = allocations::place_of(destination);
  return {{bytes, from.agent, to.agent, allocations::host_memory(from, to), 0}, Ends{from, to, bytes}};
}

// Up to HIP 6.0, each element has a work-item.
bool has_item_for_each(const Packet& packet, uint64_t elements) {
  return packet.grid[0] - elements < packet.workgroup[0];
}

Copy linear(const Packet& packet, const Arguments& it) {
  // From 6.2: source, destination, bytes, remainder and alignment, and where the aligned part ends.
  if (it[4] == it[1] + it[2] - it.low(3)) return between(it[0], it[1], it[2]);
  // 6.1 has two offsets before the bytes.
  if (it[6] == it[1] + it[3] + it[4] - it.low(5)) return between(it[0] + it[2], it[1] + it[3], it[4]);
  // Before, the offsets are followed by a count of words and the bytes in the last, or of bytes and an 8.
  const uint32_t last = it.low(5);
  if (!has_item_for_each(packet, it[4]) || (last > 3 && last != 8)) return {};
  return between(it[0] + it[2], it[1] + it[3], last == 8 ? it[4] : 4 * (it[4] - 1) + last);
}

// Source and destination; two offsets and a count, in elements; the bytes of an element.
Copy aligned(const Packet& packet, const Arguments& it) {
  const uint64_t element = it.low(5);
  if (!has_item_for_each(packet, it[4]) || (element != 4 && element != 16)) return {};
  return between(it[0] + it[2] * element, it[1] + it[3] * element, it[4] * element);
}

// Source and destination; from words 4 and 8, the two pitches and the start of each; from word 12, the extent
// and the bytes of an element.
Copy rectangle(const Packet& packet, const Arguments& it) {
  const uint64_t element = it[15];
  if (!has_item_for_each(packet, it[12]) || (element != 1 && element != 4 && element != 16)) return {};
  return between(it[0] + it[6] * element, it[1] + it[10] * element, it[12] * it[13] * it[14] * element);
}

// After 7.2: an array with an entry for each row of the grid, and the widths of the workgroup and the grid.
// What the entries do not have in common is unknown.
Copy batch(const Packet& packet, const Arguments& it) {
  struct Entry {
    uint64_t source, destination, elements;
    uint32_t element_bytes, trailing_bytes;
  };
  if (!it[0] || it.low(1) != packet.workgroup[0] || it.high(1) != packet.grid[0]) return {};
  Copy all;
  for (uint32_t row = 0; row < packet.grid[1]; row++) {
    const Entry entry = reinterpret_cast<const Entry*>(it[0])[row];
    KernelCopy one =
        between(entry.source, entry.destination, entry.elements * entry.element_bytes + entry.trailing_bytes);
    if (all) {
      one.bytes += all->bytes;
      if (one.source_agent != all->source_agent) one.source_agent = kNoAgent;
      if (one.destination_agent != all->destination_agent) one.destination_agent = kNoAgent;
      if (one.host_memory != all->host_memory) one.host_memory = HostMemory::kUnknown;
    }
    all = Moved{one, {}};
  }
  return all;
}

constexpr struct {
  std::string_view symbol;
  Copy (*read)(const Packet&, const Arguments&);
  uint32_t bytes;  // as many as `read` looks at
} kForms[] = {
    {"__amd_rocclr_copyBuffer.kd", linear, 56},
    {"__amd_rocclr_copyBufferAligned.kd", aligned, 44},
    {"__amd_rocclr_copyBufferRect.kd", rectangle, 128},
    {"__amd_rocclr_copyBufferRectAligned.kd", rectangle, 128},
    {"__amd_rocclr_copyBufferBatch.kd", batch, 16},
};

// In place of an id, a kernel has its index in kForms, and above that byte how many bytes to read.
struct Loaded : KernelTable {};

Copy read(const Packet& packet) {
  const uint32_t found = per_process<Loaded>().find(packet.kernel_object);
  if (!found || !packet.arguments) return {};
  Arguments arguments{};
  memcpy(&arguments, reinterpret_cast<const void*>(packet.arguments), found >> 8);
  return kForms[uint8_t(found)].read(packet, arguments);
}

}  // namespace

bool add(uint64_t kernel_object, std::string_view symbol, uint32_t argument_bytes) {
  for (uint32_t form = 0; form < std::size(kForms); form++) {
    if (symbol != kForms[form].symbol || argument_bytes == 0) continue;
    per_process<Loaded>().set(kernel_object, std::min(argument_bytes, kForms[form].bytes) << 8 | form);
    return true;
  }
  return false;
}

void remove(uint64_t kernel_object) {
  if (per_process<Loaded>().find(kernel_object)) per_process<Loaded>().set(kernel_object, 0);
}

std::optional<Ends> ends_of(const Packet& packet) {
  const Copy copy = read(packet);
  return copy ? copy->ends : std::nullopt;
}

[[gnu::noinline]] void describe(const Packet& packet, DispatchRecord& record) {
  const Copy copy = read(packet);
  if (!copy) return;
  record.copy = *copy;
  // Only the calls of a HIP that we follow show what the program pinned.
  if (!record.cause.in_hip) record.copy.host_memory = HostMemory::kUnknown;
  record.header.words = sizeof record / 8;
}

}  // namespace rocprof_ts::hsa::copy_kernels
