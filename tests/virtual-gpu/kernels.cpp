#include "kernels.h"

#include <elf.h>

#include <cstring>
#include <string_view>

namespace vgpu {
namespace {

constexpr uint64_t kPageBytes = 4096;

// The leading 64 bytes of what a kernel_object points at.
struct Descriptor {
  uint32_t group_segment_bytes, private_segment_bytes, kernarg_bytes, reserved0;
  int64_t entry_offset;
  uint32_t reserved1[6];
  uint32_t rsrc1, rsrc2, reserved2[2];
};
static_assert(sizeof(Descriptor) == 64);

// ROCr's three built-in kernels have no code object. Their register counts tell them apart.
const char* builtin_name(const Descriptor& d) {
  if (d.entry_offset != 256 || d.kernarg_bytes != 0) return nullptr;
  switch (d.rsrc1 & 0x3ff) {
    case 3 << 6 | 2:
      return "<rocr copy aligned>";
    case 2 << 6 | 2:
      return "<rocr copy misaligned>";
    case 2 << 6 | 1:
      return "<rocr fill>";
  }
  return nullptr;
}

// A loaded code object begins with its ELF header, on a page boundary below its kernels.
uint64_t find_image(Memory& memory, uint64_t address) {
  for (uint64_t page = address & -kPageBytes;; page -= kPageBytes) {
    auto* header = static_cast<Elf64_Ehdr*>(memory.try_translate(page, sizeof(Elf64_Ehdr)));
    if (!header) return 0;
    if (!memcmp(header->e_ident, ELFMAG, SELFMAG) && header->e_machine == EM_AMDGPU) return page;
  }
}

std::string_view segment(Memory& memory, uint64_t base, uint32_t type) {
  const auto& header = *memory.at<Elf64_Ehdr>(base);
  for (unsigned i = 0; i < header.e_phnum; i++) {
    const auto& entry = *memory.at<Elf64_Phdr>(base + header.e_phoff + i * sizeof(Elf64_Phdr));
    if (entry.p_type != type) continue;
    void* data = memory.translate(base + entry.p_vaddr, entry.p_filesz);
    return {static_cast<char*>(data), entry.p_filesz};
  }
  return {};
}

std::string symbol_at(Memory& memory, uint64_t base, uint64_t address) {
  const std::string_view bytes = segment(memory, base, PT_DYNAMIC);
  const auto* entries = reinterpret_cast<const Elf64_Dyn*>(bytes.data());
  std::unordered_map<int64_t, uint64_t> tag;
  for (size_t i = 0; i < bytes.size() / sizeof(Elf64_Dyn); i++) tag[entries[i].d_tag] = entries[i].d_un.d_val;
  if (!tag[DT_HASH]) return "";

  const uint32_t count = *memory.at<uint32_t>(base + tag[DT_HASH] + 4);
  auto* symbols = static_cast<Elf64_Sym*>(memory.translate(base + tag[DT_SYMTAB], count * sizeof(Elf64_Sym)));
  auto* strings = static_cast<char*>(memory.translate(base + tag[DT_STRTAB], tag[DT_STRSZ]));
  for (uint32_t i = 0; i < count; i++)
    if (base + symbols[i].st_value == address) return strings + symbols[i].st_name;
  return "";
}

// The metadata note is MessagePack with sorted keys, so a kernel's ".args" come before its
// ".symbol". Counting the value kinds in between needs no parser.
unsigned count_arguments(std::string_view note, const std::string& symbol) {
  const size_t end = note.find(symbol), begin = note.rfind(".args", end);
  if (end == note.npos || begin == note.npos) return 0;
  unsigned count = 0;
  for (const char* kind : {"global_buffer", "by_value"})
    for (size_t at = note.find(kind, begin); at < end; at = note.find(kind, at + 1)) count++;
  return count;
}

Kernel describe(Memory& memory, uint64_t kernel_object) {
  const uint64_t base = find_image(memory, kernel_object);
  const std::string symbol = base ? symbol_at(memory, base, kernel_object) : "";
  if (symbol.empty()) return {};
  return {symbol.substr(0, symbol.rfind(".kd")), count_arguments(segment(memory, base, PT_NOTE), symbol)};
}

}  // namespace

const Kernel& Kernels::identify(uint64_t kernel_object) {
  const Descriptor& descriptor = *memory_.at<Descriptor>(kernel_object);  // faults if unloaded
  // Never remembered by address: after a second hsa_init they swap places, with no cache flush.
  if (const char* name = builtin_name(descriptor)) return builtin_ = {name};
  auto [it, is_new] = known_.try_emplace(kernel_object);
  if (is_new) it->second = describe(memory_, kernel_object);
  return it->second;
}

}  // namespace vgpu
