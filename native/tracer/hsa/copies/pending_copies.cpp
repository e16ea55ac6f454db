#include "tracer/hsa/copies/pending_copies.h"

#include "tracer/hsa/cause.h"
#include "tracer/hsa/queues/profiling.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa {

Copy* PendingCopies::take(Handle program_signal, bool may_borrow) {
  Copy* copy = nullptr;
  bool borrows;
  {
    const std::lock_guard lock(mutex_);
    borrows = may_borrow && can_borrow(program_signal);
    if (!spare_.empty()) {
      copy = spare_.back();
      spare_.pop_back();
    }
  }
  if (!copy) {
    // The signal must raise an interrupt: the program may be waiting, and polling would delay it.
    Handle signal;
    if (call(op::hsa_signal_create, int64_t{1}, 0u, nullptr, &signal) != kSuccess) return nullptr;
    copy = new Copy{};
    copy->signal = signal;
  }
  copy->program_signal = program_signal;
  copy->borrows = borrows;
  copy->records.clear();
  // The runtime falls back on these stamps if the copy engine writes none.
  Signal::at(copy->completion()).stamps = {};
  return copy;
}

// No signal is borrowed behind a copy on a signal of ours, whose program's signal would then fire out of
// turn.
bool PendingCopies::can_borrow(Handle program_signal) {
  if (!hopping_.empty() || Signal::at(program_signal).value != 1) return false;
  // The signal counts just this copy, so any earlier copy on it has ended, and its times are about to be
  // overwritten.
  if (Copy* earlier = borrowed_.find(program_signal)) complete(*earlier);
  return true;
}

void PendingCopies::let_go(Handle program_signal) {
  if (borrowing_ == 0) return;
  const std::lock_guard lock(mutex_);
  if (Copy* copy = borrowed_.find(program_signal)) complete(*copy);
}

RARE void PendingCopies::give_back(Copy& copy) {
  const std::lock_guard lock(mutex_);
  spare_.push_back(&copy);
}

void PendingCopies::submitted(Copy& copy) {
  const bool borrows = copy.borrows;
  copy.program_times = !borrows && profiling::program_times_copies();
  if (copy.program_times) profiling::expect(profiling::Work::kCopy, copy.program_signal);
  if (borrows) profiling::forget(profiling::Work::kCopy, copy.program_signal);
  {
    const std::lock_guard lock(mutex_);
    for (CopyRecord& record : copy.records) {
      record.id = ++last_id_;
      publish_launched(*Thread::existing(), record, record.header.detail());
    }
    copy.completed = copy.handled = false;
    if (borrows) {
      borrowed_.add(copy);
      borrowing_++;
    } else {
      hopping_.push_back(&copy);
    }
    unrecycled_++;
  }
  if (borrows) return;
  // Should this fail, the harvester's timer completes the copy.
  call(op::hsa_amd_signal_async_handler, copy.signal, kConditionLess, int64_t{1}, &on_signal, &copy);
}

bool PendingCopies::on_signal(int64_t, void* data) {
  auto& self = per_process<PendingCopies>();
  auto& copy = *static_cast<Copy*>(data);
  const std::lock_guard lock(self.mutex_);
  if (!copy.completed) self.complete_hopping();
  copy.handled = true;
  self.recycle_if_done(copy);
  return false;
}

bool PendingCopies::harvest(bool thorough) {
  const std::lock_guard lock(mutex_);
  if (thorough) {
    borrowed_.each([&](Copy& copy) {
      if (!copy.completed && copy.has_ended()) complete(copy);
    });
  }
  advance_lanes();
  if (thorough || finds_hop_due()) complete_hopping();
  return unrecycled_ > 0;
}

HOT_PATH [[gnu::noinline]] void PendingCopies::complete_borrowed(Handle seen) {
  const std::lock_guard lock(mutex_);
  if (Copy* copy = borrowed_.find(seen); copy && copy->has_ended()) complete(*copy);
  advance_lanes();
}

void PendingCopies::advance_lanes() {
  borrowed_.advance([&](Copy& copy) {
    if (!copy.completed && !copy.has_ended()) return false;
    if (!copy.completed) complete(copy);
    recycle(copy);
    return true;
  });
}

// The timer only stands in for a handler that is held up, so each of its passes checks a few copies in turn.
bool PendingCopies::finds_hop_due() {
  constexpr size_t kChecksInPass = 64;
  for (size_t left = std::min(hopping_.size(), kChecksInPass); left > 0; left--) {
    if (hopping_[next_to_check_++ % hopping_.size()]->has_ended()) return true;
  }
  return false;
}

// The runtime runs handlers in no particular order, but the program's signals must fire in the order in
// which the copies ended. Looking at the newest first, none is found ended before an older one that beat it.
void PendingCopies::complete_hopping() {
  std::for_each(hopping_.rbegin(), hopping_.rend(), [](Copy* copy) { copy->ended = copy->has_ended(); });
  size_t kept = 0;
  for (Copy* copy : hopping_) {
    if (!copy->ended) {
      hopping_[kept++] = copy;
      continue;
    }
    complete(*copy);
    recycle_if_done(*copy);
  }
  hopping_.resize(kept);
}

// The record comes first, so that it is out before a wait for the copy returns.
HOT_PATH [[gnu::noinline]] void PendingCopies::complete(Copy& copy) {
  const KeepErrno keep_errno;
  const uint64_t seen_done = session::ticks();
  Times times{};
  if (call(op::hsa_amd_profiling_get_async_copy_time, copy.completion(), &times) != kSuccess) times = {};
  if (copy.program_times) profiling::deliver(profiling::Work::kCopy, copy.program_signal, times);
  for (CopyRecord& record : copy.records) publish_ended(record, seen_done, times);
  copy.completed = true;
  if (copy.borrows) {
    borrowed_.unlink(copy);
    borrowing_--;
  } else {
    // Not a store of 0: HIP counts the rows of a 2D copy down on one signal.
    call<void>(op::hsa_signal_subtract_screlease, copy.program_signal, int64_t{1});
  }
}

void PendingCopies::recycle_if_done(Copy& copy) {
  if (!copy.completed || !copy.handled) return;
  call<void>(op::hsa_signal_silent_store_relaxed, copy.signal, int64_t{1});
  recycle(copy);
}

void PendingCopies::recycle(Copy& copy) {
  spare_.push_back(&copy);
  unrecycled_--;
}

// A copy that still runs keeps its signal, which the runtime may yet write.
void PendingCopies::destroy_spare_signals() {
  const std::lock_guard lock(mutex_);
  for (Copy* copy : spare_) {
    call(op::hsa_signal_destroy, copy->signal);
    delete copy;
  }
  spare_.clear();
}

void PendingCopies::forget_all() {
  const std::lock_guard lock(mutex_);
  spare_.clear();
  hopping_.clear();
  borrowed_.clear();
  unrecycled_ = 0;
  borrowing_ = 0;
}

}  // namespace rocprof_ts::hsa
