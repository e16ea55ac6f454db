#include "tracer/stacks/binaries.h"

#include <elf.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "tracer/core/mutex.h"
#include "tracer/core/ring_writer.h"
#include "tracer/stacks/loader.h"
#include "tracer/stacks/mappings.h"
#include "tracer/stacks/memory.h"

namespace rocprof_ts::stacks {
namespace {

constexpr size_t kMaxBinaries = size_t(FrameKind::kPython) - 1;

struct Segments {
  const Elf64_Phdr *first, *last;

  const Elf64_Phdr* begin() const { return first; }
  const Elf64_Phdr* end() const { return last; }
};

// None unless an ELF file begins there.
Segments segments_of(uintptr_t file_start) {
  const auto* header = readable<Elf64_Ehdr>(file_start);
  if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return {};
  const auto* first = readable<Elf64_Phdr>(file_start + header->e_phoff, header->e_phnum);
  return first ? Segments{first, first + header->e_phnum} : Segments{};
}

std::string hexadecimal(std::string_view bytes) {
  constexpr char kDigits[] = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

std::string build_id(const Segments& segments, uintptr_t bias) {
  for (const Elf64_Phdr& segment : segments) {
    const char* notes =
        segment.p_type == PT_NOTE ? readable<char>(bias + segment.p_vaddr, segment.p_filesz) : nullptr;
    const auto aligned = [&](uint64_t at) {
      return segment.p_align == 8 ? (at + 7) / 8 * 8 : (at + 3) / 4 * 4;
    };
    for (uint64_t at = 0; notes && at + sizeof(Elf64_Nhdr) <= segment.p_filesz;) {
      Elf64_Nhdr note;
      memcpy(&note, notes + at, sizeof note);
      const uint64_t name = at + sizeof note, content = aligned(name + note.n_namesz);
      if (content + note.n_descsz > segment.p_filesz) break;
      if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && !memcmp(notes + name, ELF_NOTE_GNU, 4))
        return hexadecimal({notes + content, note.n_descsz});
      at = aligned(content + note.n_descsz);
    }
  }
  return {};
}

class Binaries {
 public:
  Code find(uintptr_t address, RingWriter& ring) {
    const std::lock_guard lock(mutex_);
    if (generation_ != loader::generation || !mapping_at(address)) {
      generation_ = loader::generation;
      mappings_ = read_code_mappings();
      codes_.assign(mappings_.size(), {Code::kUnknown, 0, 0, 0});
    }
    const CodeMapping* mapping = mapping_at(address);
    if (!mapping) return {mappings_.empty() ? Code::kUnknown : Code::kNone, 0, 0, 0};
    Code& code = codes_[size_t(mapping - mappings_.data())];
    if (code.kind == Code::kUnknown) code = describe(*mapping, address, ring);
    return code;
  }

 private:
  const CodeMapping* mapping_at(uintptr_t address) const {
    const auto found =
        std::partition_point(mappings_.begin(), mappings_.end(),
                             [&](const CodeMapping& mapping) { return mapping.end <= address; });
    return found != mappings_.end() && found->start <= address ? &*found : nullptr;
  }

  Code describe(const CodeMapping& mapping, uintptr_t address, RingWriter& ring) {
    const Segments segments = segments_of(mapping.file_start);
    const uint64_t offset = address - mapping.start + mapping.file_offset;
    const Elf64_Phdr* text = std::find_if(segments.begin(), segments.end(), [&](const Elf64_Phdr& segment) {
      return segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz;
    });
    Code code{Code::kProgram, 0, 0, 0};
    if (text == segments.end()) return code;
    code.bias = address - (offset - text->p_offset + text->p_vaddr);
    for (const Elf64_Phdr& segment : segments) {
      if (segment.p_type == PT_GNU_EH_FRAME) code.unwind_index = code.bias + segment.p_vaddr;
    }
    if (code.bias && code.bias == getauxval(AT_BASE)) code.kind = Code::kLoader;
    if (&mapping == mapping_at(uintptr_t(&code_at)))
      code.kind = Code::kTracer;
    else if (!number(mapping, build_id(segments, code.bias), code.binary, ring))
      code.kind = Code::kUnknown;
    return code;
  }

  // False if the fact was dropped. Once the ids run out, `id` stays 0.
  bool number(const CodeMapping& mapping, const std::string& build, uint16_t& id, RingWriter& ring) {
    struct stat file = {};
    if (!mapping.is_deleted && mapping.path[0] == '/') stat(mapping.path.c_str(), &file);
    const auto size = uint64_t(file.st_size);
    const uint64_t modified = uint64_t(file.st_mtim.tv_sec) * 1'000'000'000 + uint64_t(file.st_mtim.tv_nsec);
    const Identity identity{mapping.path, build, size, modified};
    if (const auto known = ids_.find(identity); known != ids_.end()) {
      id = known->second;
    } else if (ids_.size() < kMaxBinaries) {
      const auto next = uint16_t(ids_.size() + 1);
      if (!ring.publish_fact(Fact::kBinary, {next, size, modified}, {mapping.path, build})) return false;
      ids_[identity] = id = next;
    }
    return true;
  }

  using Identity = std::tuple<std::string, std::string, uint64_t, uint64_t>;

  Mutex mutex_;
  uint64_t generation_ = 0;
  std::vector<CodeMapping> mappings_;
  std::vector<Code> codes_;  // one for each mapping
  std::map<Identity, uint16_t> ids_;
};

}  // namespace

Code code_at(uintptr_t address, RingWriter& ring) { return per_process<Binaries>().find(address, ring); }

}  // namespace rocprof_ts::stacks
