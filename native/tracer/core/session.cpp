#include "tracer/core/session.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "protocol/futex.h"
#include "protocol/variables.h"
#include "tracer/children/environment.h"
#include "tracer/children/notes.h"
#include "tracer/core/process.h"

// The loader binds every copy of the tracer in a process to the first copy's.
EXPORT const volatile size_t rocprof_ts_control_bytes = sizeof(rocprof_ts::Control);

namespace rocprof_ts::session {
namespace {

constexpr uint64_t kPatienceNs = 1'000'000'000;
constexpr uint64_t kNapNs = 50'000;
// A longer nap means that this process was suspended, which is no fault of the collector's.
constexpr uint64_t kLongestCountedNapNs = 20'000'000;

Control detached;
pid_t collector_pid;
std::atomic<int64_t> stalled_heartbeat{-1};

struct Address {
  int id = -1;
  uint64_t token = 0;
};

Address address_in(const char* text) {
  Address address;
  return text && sscanf(text, "%d:%" SCNu64, &address.id, &address.token) == 2 ? address : Address{};
}

// A library that starts before the tracer may ask first.
const Address& first_address() {
  static const Address address = address_in(getenv(kCollectorVariable));
  return address;
}

// Reads the variable at start, since getenv cannot be relied on later in a shell or a signal handler.
[[gnu::constructor]] void read_address_at_start() { first_address(); }

Control* open_control(const Address& address) {
  const auto [id, token] = address;
  shmid_ds segment;
  if (shmctl(id, IPC_STAT, &segment) != 0 || segment.shm_segsz != sizeof(Control)) return nullptr;
  auto* found = static_cast<Control*>(shmat(id, nullptr, 0));
  if (found == MAP_FAILED) return nullptr;
  collector_pid = segment.shm_cpid;
  if (found->token == token) return found;
  shmdt(found);
  return nullptr;
}

// `condition` is as in Control::ranks.
bool holds(const char* condition) {
  const char* entry = condition + 1;
  const size_t length = strlen(entry);
  bool is_there = false;
  for (char** it = environ; it && *it && !is_there; it++) is_there = strncmp(*it, entry, length) == 0;
  return is_there == (*condition == '+');
}

// A process without a rank is always traced.
bool is_chosen_rank(const Control& run) {
  Entries parts(run.ranks), variables(run.ranks);
  if (!variables.next()) return true;
  while (variables.next()) continue;
  bool counts = true;
  while (const char* entry = variables.next()) {
    if (*entry == '+' || *entry == '-') {
      counts = counts && holds(entry);
      continue;
    }
    const char* text = std::exchange(counts, true) ? getenv(entry) : nullptr;
    if (!text || !*text || text[strspn(text, "0123456789")]) continue;
    const uint64_t rank = strtoull(text, nullptr, 10);
    while (const char* part = parts.next()) {
      uint64_t first, last;
      if (sscanf(part, "%" SCNu64 "-%" SCNu64, &first, &last) == 2 && rank >= first && rank <= last)
        return true;
    }
    return false;
  }
  return true;
}

void adopt_rules(const SwitchRules& chosen) {
  rules = chosen;
  rules.range[sizeof rules.range - 1] = '\0';
  gate.start(rules.starts_paused);
}

// Threads that wait at the same time count once.
void count_hold_up(uint64_t now, uint64_t nap_ns) {
  const auto uncounted_ns = int64_t(now - control->held_until_ns.exchange(now));
  control->held_up_ns += uint64_t(std::clamp<int64_t>(uncounted_ns, 0, int64_t(nap_ns)));
}

// Nested runs of two installations preload two copies, which would hook each other. The first one traces,
// unless it is of a release that cannot join this collector.
bool follows_another_copy() {
  Dl_info first, self;
  return dladdr(const_cast<size_t*>(&rocprof_ts_control_bytes), &first) && dladdr(&detached, &self) &&
         first.dli_fbase != self.dli_fbase && rocprof_ts_control_bytes == sizeof(Control);
}

void find_collector() {
  // The program may have cleared its environment by now.
  const char* variable = getenv(kCollectorVariable);
  const std::string address(variable ? variable : environment::launched_with(kCollectorVariable));
  if (address.empty() || environment::is_left_out() || follows_another_copy()) return;
  send_note(environment::launched_with(kOuterRunsVariable), Obstacle::kNestedRun,
            program_invocation_short_name);
  errno = 0;
  if (Control* found = open_control(address_in(address.c_str()))) {
    if (!is_chosen_rank(*found)) {
      found->tally.left_out_rank = 1;
      return;
    }
    use_tsc = found->use_tsc;
    adopt_rules(found->rules);
    control = found;
    process::follow();
    forks::follow();
    return;
  }
  send_note(address, errno == EACCES ? Obstacle::kOtherUser : Obstacle::kOtherNamespace,
            program_invocation_short_name);
  dprintf(
      STDERR_FILENO,
      "rocprof-ts: process %d (%s) is not traced: its collector has ended, or runs outside its container, "
      "on another host or as another user. Start rocprof-ts inside a container, and after a launcher: "
      "srun rocprof-ts ... -- ./app\n",
      getpid(), program_invocation_short_name);
}

}  // namespace

Control* control = &detached;
bool use_tsc;
SwitchRules rules;
Gate gate;

bool attach() {
  const KeepErrno keep_errno;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_collector);
  forks::notice();
  return control != &detached;
}

bool collector_is_gone() { return control == &detached || control->collector.broken(); }

void visit_control(void (*visit)(Control&, void*), void* data) {
  const KeepErrno keep_errno;
  if (control != &detached) return visit(*control, data);
  if (Control* found = open_control(first_address())) {
    visit(*found, data);
    shmdt(found);
  }
}

bool is_collectors(int id, size_t bytes) {
  shmid_ds segment;
  return shmctl(id, IPC_STAT, &segment) == 0 && segment.shm_segsz == bytes &&
         segment.shm_cpid == collector_pid;
}

bool await_collector(const std::function<bool()>& ready) {
  uint64_t waited_ns = 0;
  for (uint32_t heartbeat = control->heartbeat; !ready();) {
    if (heartbeat == stalled_heartbeat || collector_is_gone()) return false;
    const uint64_t before = boottime_ns();
    ring_bell(control->doorbell);
    sleep_until_rung(control->heartbeat, heartbeat, kNapNs);
    const uint64_t now = boottime_ns(), nap_ns = std::min(now - before, kLongestCountedNapNs);
    waited_ns += nap_ns;
    count_hold_up(now, nap_ns);
    if (control->heartbeat != heartbeat) {
      heartbeat = control->heartbeat;
      waited_ns = 0;
    } else if (waited_ns >= kPatienceNs) {
      stalled_heartbeat = heartbeat;
    }
  }
  return true;
}

}  // namespace rocprof_ts::session
