#include "tracer/core/process.h"

#include <fnmatch.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <string>

#include "protocol/secrets.h"
#include "tracer/core/endings.h"
#include "tracer/core/read_file.h"
#include "tracer/core/thread.h"
#include "tracer/hsa/topology.h"

namespace rocprof_ts::process {
namespace {

std::atomic<uint32_t> current_key{0};
std::atomic<bool> introduced{false};
uint64_t start_ticks;
pid_t own_pid;

uint64_t count_siblings() {
  const std::string parent = std::to_string(getppid());
  const std::string pids = read_file("/proc/" + parent + "/task/" + parent + "/children");
  return std::max<uint64_t>(1, uint64_t(std::count(pids.begin(), pids.end(), ' ')));
}

bool is_wanted(const std::string& name) {
  session::Entries patterns(session::control->variables);
  while (const char* pattern = patterns.next()) {
    if (fnmatch(pattern, name.c_str(), 0) == 0) return true;
  }
  return false;
}

std::string as_recorded(std::string_view words) {
  return session::control->keeps_secrets ? std::string(words) : secrets::hidden(words);
}

// Filtered here, so that the rest, which may hold secrets, never reaches a file.
std::string wanted_environment() {
  std::string wanted;
  for (char** entry = environ; entry && *entry; entry++) {
    if (is_wanted({*entry, strcspn(*entry, "=")})) wanted += as_recorded({*entry, strlen(*entry) + 1});
  }
  return wanted;
}

// A thread that has recorded nothing has no state, and this is no time to allocate any.
RingWriter* ring_for_last_words() {
  if (Thread* thread = Thread::existing()) return &thread->ring;
  static THREAD_LOCAL RingWriter ring;
  static THREAD_LOCAL uint32_t opened_by_key = 0;
  if (opened_by_key == key()) return &ring;
  uint32_t index;
  Shortage shortage;
  Ring* claimed = RingWriter::claim(index, shortage);
  if (!claimed) return nullptr;
  ring.open(*claimed);
  opened_by_key = key();
  return &ring;
}

}  // namespace

CorrelationIds correlation_ids;

void begin() {
  current_key = 0;
  introduced = false;
  correlation_ids.last = 0;
  start_ticks = session::ticks();
  own_pid = getpid();
}

void follow() {
  begin();
  on_exit([](int status, void*) { say_goodbye(Leaving::kExit, status); }, nullptr);
}

bool is_followed() { return own_pid && getpid() == own_pid; }

void say_goodbye(Leaving how, int status) {
  if (!introduced || !is_followed() || session::collector_is_gone()) return;
  const KeepErrno keep_errno;
  forks::notice();
  RingWriter* ring = ring_for_last_words();
  if (ring) ring->publish_fact(Fact::kExit, {session::ticks(), uint64_t(status & 0xff), uint64_t(how)});
}

uint32_t key() {
  uint32_t none = 0;
  if (current_key == none) current_key.compare_exchange_strong(none, ++session::control->processes);
  return current_key;
}

void introduce(RingWriter& ring) {
  if (introduced.exchange(true)) return;
  endings::enrol(key());
  utsname system{};
  uname(&system);
  char cwd[PATH_MAX];
  if (!getcwd(cwd, sizeof cwd)) cwd[0] = '\0';
  introduced = ring.publish_fact(
      Fact::kProcess,
      {start_ticks, uint64_t(getppid()), uint64_t(getpgrp()), uint64_t(getsid(0)), count_siblings()},
      {system.nodename, cwd, as_recorded(read_file("/proc/self/cmdline")), wanted_environment()});
  hsa::topology::send_once(ring);
}

}  // namespace rocprof_ts::process
