#include "tracer/stacks/stacks.h"

#include <sys/stat.h>
#include <unwind.h>

#include <climits>
#include <map>

#include "tracer/core/mutex.h"
#include "tracer/core/thread.h"
#include "tracer/discovery/library.h"

namespace rocprof_ts::stacks {
namespace {

using Words = std::vector<uint64_t>;

struct Known {
  Mutex mutex;
  std::map<std::string, uint16_t> binaries;
  std::map<Words, uint32_t> ids;
  std::vector<const Words*> stacks;
};

std::string build_id(const Library& library) {
  std::string hex;
  for (auto* segment = library.segments; segment < library.segments + library.segment_count; segment++) {
    if (segment->p_type != PT_NOTE) continue;
    const auto aligned = [&](size_t size) { return segment->p_align == 8 ? padded(size) : (size + 3) & ~3; };
    const auto* notes = reinterpret_cast<const uint8_t*>(library.base + segment->p_vaddr);
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_filesz;) {
      const auto& note = *reinterpret_cast<const Elf64_Nhdr*>(notes + at);
      at = aligned(at + sizeof note + note.n_namesz);
      for (size_t i = 0; note.n_type == NT_GNU_BUILD_ID && i < note.n_descsz; i++)
        hex += {"0123456789abcdef"[notes[at + i] >> 4], "0123456789abcdef"[notes[at + i] & 15]};
      at = aligned(at + note.n_descsz);
    }
  }
  return hex;
}

uint16_t binary_id(const Library& library) {
  auto& known = per_process<Known>();
  const std::lock_guard lock(known.mutex);
  uint16_t& id = known.binaries[library.path];
  if (id) return id;
  id = uint16_t(known.binaries.size());
  char path[PATH_MAX] = "";
  struct stat file = {};
  if (realpath(library.path.empty() ? "/proc/self/exe" : library.path.c_str(), path)) stat(path, &file);
  const auto modified = uint64_t(file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec);
  publish_fact(Fact::kBinary, {id, uint64_t(file.st_size), modified}, {path, build_id(library)});
  return id;
}

uint32_t number(const Words& words) {
  Thread* thread = Thread::current();
  if (!thread) return 0;
  auto& known = per_process<Known>();
  const std::lock_guard lock(known.mutex);
  if (const auto found = known.ids.find(words); found != known.ids.end()) return found->second;
  const uint64_t id = known.stacks.size() + 1;
  const auto bytes = uint32_t(sizeof(FactRecord) + 8 + 8 * words.size());
  const bool sent = thread->ring.publish(bytes, [&](char* at) {
    new (at) FactRecord{RecordHeader::of(RecordType::kFact, uint16_t(Fact::kStack), bytes),
                        uint16_t(words.size() + 1), 0};
    memcpy(mempcpy(at + sizeof(FactRecord), &id, 8), words.data(), 8 * words.size());
  });
  if (!sent) return 0;
  known.stacks.push_back(&known.ids.emplace(words, id).first->first);
  return uint32_t(id);
}

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  auto& words = *static_cast<Words*>(data);
  if (!_Unwind_GetIP(context) || words.size() == 1000) return _URC_END_OF_STACK;
  const uintptr_t address = _Unwind_GetIP(context) - 1;
  const auto library = Library::containing(reinterpret_cast<void*>(address));
  if (!library)
    words.push_back(address);
  else if (library->base != Library::containing(reinterpret_cast<void*>(add_frame))->base)
    words.push_back(frame_word(binary_id(*library), address - library->base));
  return _URC_NO_REASON;
}

}  // namespace

uint32_t current() {
  const KeepErrno keep_errno;
  Words words;
  _Unwind_Backtrace(add_frame, &words);
  std::reverse(words.begin(), words.end());
  return number(words);
}

uint32_t joined(uint32_t launched, uint32_t captured) {
  if (!launched || !captured) return launched | captured;
  const KeepErrno keep_errno;
  auto& known = per_process<Known>();
  Words words;
  {
    const std::lock_guard lock(known.mutex);
    if (std::max(launched, captured) > known.stacks.size()) return 0;
    words = *known.stacks[launched - 1];
    words.push_back(frame_word(FrameKind::kGraph));
    words.insert(words.end(), known.stacks[captured - 1]->begin(), known.stacks[captured - 1]->end());
  }
  return number(words);
}

}  // namespace rocprof_ts::stacks
