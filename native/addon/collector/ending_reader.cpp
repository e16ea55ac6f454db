#include "addon/collector/ending_reader.h"

#include <signal.h>

#include <cerrno>
#include <utility>

#include "protocol/clock.h"

namespace rocprof_ts {
namespace {

// A slot is freed when two sweeps find its process gone: after its parent has had time to tell, and before
// the pid is given out again.
constexpr uint64_t kSweepIntervalNs = 5'000'000'000;

}  // namespace

void EndingReader::drain(Endings& endings, const std::set<uint32_t>& gone, CaptureWriter& capture) {
  const uint64_t now = boottime_ns();
  const bool sweeps = now >= next_sweep_ns_;
  if (sweeps) next_sweep_ns_ = now + kSweepIntervalNs;
  seen_.resize(size_t(endings.end() - endings.begin()));
  for (size_t index = 0; index < seen_.size(); index++) {
    EndingSlot& slot = endings.slots[index];
    Seen& seen = seen_[index];
    // A request is noted before the wait that follows it, so it is read after.
    const uint32_t process = slot.process, reaped = slot.reaped;
    if (!process) continue;
    const uint64_t gone_ns = gone.count(process) ? now : seen.written.gone_ns;
    const Ending ending{process, slot.requests, slot.fatal_signal, reaped, gone_ns};
    if ((ending.requests || ending.fatal_signal || reaped || gone_ns) &&
        bytes_of(ending) != bytes_of(seen.written))
      capture.append(BlockType::kEnding, bytes_of(seen.written = ending));
    if (!sweeps) continue;
    const bool is_gone =
        reaped || (slot.pid_namespace == pid_namespace_ && kill(pid_t(slot.pid), 0) != 0 && errno == ESRCH);
    if (!std::exchange(seen.was_gone, is_gone) || !is_gone) continue;
    seen = {};
    slot.process = slot.requests = slot.fatal_signal = slot.reaped = 0;
    slot.pid = 0;
  }
}

}  // namespace rocprof_ts
