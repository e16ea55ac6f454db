#include "tracer/stacks/python/python.h"

#include <climits>
#include <map>

#include "tracer/core/mutex.h"
#include "tracer/core/thread.h"
#include "tracer/stacks/python/code.h"
#include "tracer/stacks/python/interpreter.h"

namespace rocprof_ts::stacks::python {
namespace {

using Words = std::vector<uint64_t>;

// Four times Python's own limit, unless the program raises that.
constexpr size_t kMaxFrames = 4000;
constexpr uint64_t kCutWord = frame_word(FrameKind::kCut);

// A new code object often has the address of a freed one, and nothing else sets them apart that is quick to
// read. So we count the frees, by a hash of the address, and a key includes its frames' counts.
std::atomic<uint32_t> frees[4096];
void (*python_frees_code)(Pointer);

std::atomic<uint32_t>& frees_at(Pointer code) { return frees[uintptr_t(code) / 16 % std::size(frees)]; }

void free_code(Pointer code) {
  frees_at(code).fetch_add(1, std::memory_order_relaxed);
  python_frees_code(code);
}

void count_frees(Pointer code) {
  auto* dealloc = reinterpret_cast<std::atomic<void (*)(Pointer)>*>(field<char*>(code, kType) + kDealloc);
  static std::atomic<bool> counts;
  if (counts) return;
  if (const auto own = dealloc->load(); own != free_code) python_frees_code = own;
  *dealloc = free_code;
  counts = true;
}

// The file that a relative name meant. The program may have left the folder in which it started.
std::string locate(const std::string& file) {
  if (file.empty() || file[0] == '/' || file[0] == '<') return file;
  char path[PATH_MAX];
  const char* first_folder = getenv("PWD");
  const bool exists =
      realpath(file.c_str(), path) || (first_folder && realpath((first_folder + ("/" + file)).c_str(), path));
  return exists ? path : file;
}

struct SentLines {
  Mutex mutex;
  std::map<std::tuple<uint32_t, std::string, std::string>, uint64_t> ids;
};

// A line that could not be sent leaves a cut.
uint64_t word_of(const Line& line) {
  Thread* thread = Thread::current();
  auto key = std::tuple{line.number, line.function, locate(line.file)};
  auto& sent = per_process<SentLines>();
  const std::lock_guard lock(sent.mutex);
  auto known = sent.ids.find(key);
  if (known == sent.ids.end()) {
    const uint64_t id = sent.ids.size() + 1;
    if (!thread ||
        !thread->ring.publish_fact(Fact::kPythonLine, {id, line.number}, {line.function, std::get<2>(key)}))
      return kCutWord;
    known = sent.ids.emplace(std::move(key), id).first;
  }
  return frame_word(FrameKind::kPython, known->second);
}

// Reads the thread's frames from the innermost outwards, by runs. A run is what one native call of the
// interpreter's loop executes, and ends with its entry frame. Before 3.11, each frame is a run.
class Runs {
 public:
  explicit Runs(const Interpreter& python) : python_(python), layout_(python.layout) {
    begin_at(python.innermost_frame());
  }

  bool are_left() const { return frame_ && count_ < kMaxFrames; }
  bool are_cut() const { return frame_ && count_ == kMaxFrames; }

  // Whether `native` executes the next run. From 3.12 on, the entry frame is among its variables, which also
  // holds where the loop is inlined. Before, the loop cannot be inlined, and is known by its address.
  bool is_next_in(const NativeFrame& native, const NativeFrame& caller) const {
    if (layout_.minor < 12) return python_.evaluates(native.address);
    return native.stack_pointer <= uintptr_t(entry_) && uintptr_t(entry_) < caller.stack_pointer;
  }

  void add_next(Words& words) {
    for (; are_left(); frame_ = previous(frame_)) {
      add_frame(words);
      count_++;
      if (frame_ == entry_) return begin_at(previous(frame_));
    }
  }

 private:
  Pointer previous(Pointer frame) const { return field(frame, layout_.frame.previous); }
  uint8_t owner(Pointer frame) const {
    return layout_.minor < 11 ? 0 : field<uint8_t>(frame, layout_.frame.owner);
  }

  bool is_entry(Pointer frame) const {
    if (layout_.minor == 11) return field<bool>(frame, layout_.frame.is_entry);
    return layout_.minor < 11 || owner(frame) >= kOwnedByInterpreter;
  }

  void begin_at(Pointer frame) {
    frame_ = entry_ = frame;
    while (entry_ && !is_entry(entry_) && previous(entry_)) entry_ = previous(entry_);
  }

  void add_frame(Words& words) const {
    // 3.14 keeps flags in the lowest bits of a reference.
    const auto code = reinterpret_cast<Pointer>(field<uintptr_t>(frame_, layout_.frame.code) & ~uintptr_t{7});
    if (!code || owner(frame_) >= kOwnedByInterpreter) return;
    int64_t instruction = field<int>(frame_, layout_.frame.instruction);
    if (layout_.minor == 9 && instruction > 0) instruction /= 2;
    if (layout_.minor >= 11) {
      instruction = (field(frame_, layout_.frame.instruction) - code - layout_.code.instructions) / 2;
      // Python does not show a frame that it is still setting up.
      const bool has_begun = instruction >= field<int>(code, layout_.code.first_traceable);
      if (!has_begun && owner(frame_) != kOwnedByGenerator) return;
    }
    count_frees(code);
    words.push_back(word_of(line_of(layout_, code, instruction)));
  }

  const Interpreter& python_;
  const Layout& layout_;
  Pointer frame_, entry_;
  size_t count_ = 0;
};

}  // namespace

uint64_t key() {
  const Interpreter* python = Interpreter::known();
  if (!python) return 0;
  Pointer frame = python->innermost_frame();
  const auto offsets = python->layout.frame;
  uint64_t hash = 1;
  for (size_t left = kMaxFrames + 1; frame && left; left--, frame = field(frame, offsets.previous)) {
    // Half of a pointer to an instruction is enough to tell it from the others of its code.
    const Pointer code = field(frame, offsets.code);
    const uint64_t place = uint64_t{frees_at(code).load(std::memory_order_relaxed)} << 32 |
                           field<uint32_t>(frame, offsets.instruction);
    const auto product = __uint128_t{hash ^ uintptr_t(code)} * (place ^ 0x9e37'79b9'7f4a'7c15);
    hash = uint64_t(product >> 64) ^ uint64_t(product);
  }
  return hash;
}

Words merge(const std::vector<NativeFrame>& frames) {
  Words words;
  const Interpreter* python = Interpreter::find();
  if (!python) {
    for (const NativeFrame& frame : frames) words.push_back(frame.word);
    return words;
  }

  // Runs that no native frame claims, as when the walk was cut, go to the last place that can hold them.
  const auto last = std::find_if(frames.rbegin(), frames.rend(), [&](const NativeFrame& frame) {
    return frame.word == kCutWord || python->owns(frame.address);
  });
  const NativeFrame* last_place = last == frames.rend() ? nullptr : &*last;

  Runs runs(*python);
  for (const NativeFrame& frame : frames) {
    if (&frame != &frames.back() && runs.is_next_in(frame, (&frame)[1])) runs.add_next(words);
    while (&frame == last_place && runs.are_left()) runs.add_next(words);
    if (runs.are_cut()) break;
    if (!python->owns(frame.address)) words.push_back(frame.word);
  }
  while (runs.are_left()) runs.add_next(words);
  if (runs.are_cut()) words.push_back(kCutWord);
  return words;
}

}  // namespace rocprof_ts::stacks::python
