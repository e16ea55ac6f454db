#include "tracer/stacks/stacks.h"

#include "tracer/core/thread.h"
#include "tracer/stacks/loader.h"
#include "tracer/stacks/stack_table.h"
#include "tracer/stacks/undisturbed.h"
#include "tracer/stacks/walker.h"

namespace rocprof_ts::stacks {
namespace {

// One thread's way to the ids. A stack that the thread has had before is known by its hash, without a lock.
class Numberer {
 public:
  explicit Numberer(Thread& owner) : thread(owner), walker_(owner.ring) {}

  uint32_t current() {
    const Walker::Walk walk = walker_.walk();
    const uint32_t* id = ids_.find(key_of(walk));
    return LIKELY(id) ? *id : add(walk);
  }

  uint32_t joined(uint32_t launched, uint32_t captured) {
    const uint32_t* id = joined_ids_.find(key_of(launched, captured));
    return LIKELY(id) ? *id : add(launched, captured);
  }

  Thread& thread;
  bool is_busy = false;
  Numberer* for_handlers = nullptr;  // serves a signal handler that interrupts this one

 private:
  using Ids = Cache<uint32_t, 1 << 17>;

  static uint64_t key_of(const Walker::Walk& walk) { return mix(walk.hash + walk.is_cut, python::key()) | 1; }
  static uint64_t key_of(uint32_t launched, uint32_t captured) { return uint64_t{launched} << 32 | captured; }

  RARE uint32_t add(const Walker::Walk& walk) {
    const Undisturbed undisturbed;
    std::vector<python::NativeFrame> frames(walk.begin, walk.end);
    if (walk.is_cut) frames.push_back({0, frame_word(FrameKind::kCut), 0});
    Words words = python::merge(frames);
    std::reverse(words.begin(), words.end());
    // The key is taken anew, since the merge may have found Python.
    return remember(ids_, key_of(walk), std::move(words));
  }

  RARE uint32_t add(uint32_t launched, uint32_t captured) {
    const Undisturbed undisturbed;
    Words words = per_process<StackTable>().words_of(launched);
    const Words inner = per_process<StackTable>().words_of(captured);
    words.push_back(frame_word(FrameKind::kGraph));
    words.insert(words.end(), inner.begin(), inner.end());
    return remember(joined_ids_, key_of(launched, captured), std::move(words));
  }

  uint32_t remember(Ids& ids, uint64_t key, Words words) {
    const uint32_t id = per_process<StackTable>().number(std::move(words), thread.ring);
    if (id) ids.add(key, id);
    return id;
  }

  Ids ids_, joined_ids_;
  Walker walker_;
};

// A new thread takes over the Thread of one that has ended, and with it the numberer.
struct Numberers {
  Mutex mutex;
  std::map<Thread*, Numberer*> by_thread;
};

THREAD_LOCAL Numberer* own = nullptr;

RARE void adopt(Thread& thread) {
  const Undisturbed undisturbed;
  loader::follow();
  find_own_stack();
  auto& all = per_process<Numberers>();
  const std::lock_guard lock(all.mutex);
  Numberer*& known = all.by_thread[&thread];
  if (!known) known = new Numberer(thread);
  own = known;
  for (Numberer* each = own; each; each = each->for_handlers) each->is_busy = false;
}

// A handler that leaves by longjmp leaves a numberer busy for good, so their count has a limit.
RARE Numberer* idle_numberer() {
  constexpr int kMaxNesting = 64;
  const Undisturbed undisturbed;
  Numberer* numberer = own;
  for (int nesting = 0; numberer->is_busy; numberer = numberer->for_handlers) {
    if (++nesting == kMaxNesting) return nullptr;
    if (!numberer->for_handlers) numberer->for_handlers = new Numberer(own->thread);
  }
  return numberer;
}

template <class Use>
uint32_t with_numberer(Use use) {
  forks::notice();
  Thread* thread = Thread::current();
  if (UNLIKELY(!thread)) return 0;
  // After a fork, `own` is still the parent's.
  if (UNLIKELY(!own || &own->thread != thread)) adopt(*thread);
  Numberer* numberer = LIKELY(!own->is_busy) ? own : idle_numberer();
  if (UNLIKELY(!numberer)) return 0;
  const Raised busy(numberer->is_busy);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const uint32_t id = use(*numberer);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return id;
}

}  // namespace

[[gnu::noinline]] uint32_t current() {
  return with_numberer([](Numberer& numberer) { return numberer.current(); });
}

[[gnu::noinline]] uint32_t joined(uint32_t launched, uint32_t captured) {
  if (!launched || !captured) return launched | captured;
  return with_numberer([=](Numberer& numberer) { return numberer.joined(launched, captured); });
}

}  // namespace rocprof_ts::stacks
