// How traced programs hand records to the collector.
//
//   thread ─► ring ─┐
//   thread ─► ring ─┼─► collector thread ─► capture file      (records.h, capture_file.h)
//   thread ─► ring ─┘         │
//      ▲                      ▼
//      └──────────────── control block
//
// The collector, a thread of the CLI, creates all of this memory. The *control block* says what to
// trace and lists the *segments*, each of which holds a few *rings*. A thread of any process claims
// a free ring at its first record and is its only producer until it ends.
//
// The memory is System V shared memory, marked for removal as soon as it is made. It has no file, so
// nothing outlives the last process, and neither the size of /dev/shm nor `ulimit -f` limits it. It
// needs no descriptor, which a launcher could close: the environment carries its id. Only its owner
// can attach it.
//
// Both sides learn of the other's death from a robust mutex, which the kernel marks when the thread
// holding it exits, is killed or execs. Nobody ever waits for these mutexes.
//
// A program can scribble on any of this. The collector keeps its own copy of whatever it relies on.
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace rocprof_ts {

// 2 MiB hold some 2 ms of a thread that does nothing but call HIP. Untouched pages cost nothing.
constexpr uint64_t kRingBytes = 2 << 20;
constexpr uint32_t kRingsPerSegment = 16;
constexpr uint32_t kMaxSegments = 512;
constexpr uint32_t kMaxRings = kRingsPerSegment * kMaxSegments;
constexpr uint32_t kMaxOperations = 4096;
constexpr uint32_t kVisibleFrames = 64;

// What to do about one operation. The CLI may change all but kHook and kStack while the program runs.
enum Mode : uint8_t {
  kHook = 1,             // intercept it at all
  kRecord = 2,           // write a record when it returns
  kArguments = 4,        // with its arguments
  kTrack = 8,            // recorded or not, follow what it means for GPU work: its stream, graph or range
  kStack = 16,           // take a call stack, for its record or for the GPU work that it causes
  kStackOfFailure = 32,  // take one only once it has failed
  kPaused = 64,          // never stored: the tracer's answer in place of the bits that record
  kEntry = 128,          // the capture is read as it grows: write a record when it begins, too
};

// Why a whole run records nothing for now. Each reason is set and cleared by itself.
enum Pause : uint8_t {
  kOnRequest = 1,       // from outside the program
  kBetweenPeriods = 2,  // by the timetable of collection periods
};

// Tells whether the thread that called hold() is gone.
class Lifeline {
 public:
  void reset() {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex_, &attributes);
  }
  // Initialises the mutex anew before locking it, since glibc may abort on one that was scribbled on.
  void hold() {
    reset();
    pthread_mutex_trylock(&mutex_);
  }
  // For a thread that libc does not know: the child of a bare fork, which has no list of robust mutexes.
  // `list` becomes that, and must be zeroed at first.
  void hold(uint32_t thread, robust_list_head& list) {
    reset();
    auto* entry = reinterpret_cast<robust_list*>(&mutex_.__data.__list.__next);
    entry->next = list.list.next ? list.list.next : &list.list;
    list.list.next = entry;
    list.futex_offset = reinterpret_cast<char*>(&mutex_.__data.__lock) - reinterpret_cast<char*>(entry);
    syscall(SYS_set_robust_list, &list, sizeof list);
    __atomic_store_n(&mutex_.__data.__lock, int(thread), __ATOMIC_RELEASE);
  }
  // Nobody waits, so the kernel leaves exactly this value, which a stray write is unlikely to.
  bool broken() const { return word() == FUTEX_OWNER_DIED; }
  bool held_by(uint32_t thread) const { return word() == thread; }

 private:
  uint32_t word() const { return uint32_t(__atomic_load_n(&mutex_.__data.__lock, __ATOMIC_ACQUIRE)); }

  pthread_mutex_t mutex_;
};

// The switches that each process operates by itself.
struct SwitchRules {
  bool starts_paused, counts_resumes, obeys_roctracer;
  uint64_t first, last;  // which occurrences of the range are recorded
  char range[1024];      // empty if the run records outside ranges too
};

// What the processes did with those switches, to explain an empty trace.
struct SwitchTally {
  std::atomic<uint8_t> paused, resumed;
  std::atomic<uint8_t> left_out_rank;  // a process ran untraced for its rank
  std::atomic<uint64_t> occurrences;   // in the process that had most
};

// Where the other processes of the run note what they know of a traced one's end. The fields are Ending's.
struct EndingSlot {
  std::atomic<uint32_t> pid;  // 0 while the slot is free. The process takes it, and the collector frees it.
  uint32_t pid_namespace;
  std::atomic<uint32_t> process;  // 0 until the other two are set
  std::atomic<uint32_t> requests, fatal_signal, reaped;
};

// The inode of this process's PID namespace, or 0 without /proc.
inline uint32_t own_pid_namespace() {
  struct stat link;
  return stat("/proc/self/ns/pid", &link) == 0 ? uint32_t(link.st_ino) : 0;
}

struct Endings {
  std::atomic<uint32_t> used;  // no slot from here on was ever taken
  EndingSlot slots[kMaxRings];

  EndingSlot* begin() { return slots; }
  EndingSlot* end() { return slots + std::min(used.load(), kMaxRings); }
};

// Why a thread got no ring.
enum class Shortage : uint32_t {
  kNone = 0,
  kRings = 1,         // all kMaxRings are in use
  kSystemV = 2,       // the system's limits allow no further segment
  kAddressSpace = 3,  // a segment could not be mapped
  kPermission = 4,    // the process has become another user
  kNamespace = 5,     // or has entered another IPC namespace
  kStall = 6,         // the collector made no progress
  kCount = 7,
};

struct Control {
  // Written by the collector and read on every call, so kept apart from what changes often.
  uint64_t token;  // random, since on another host the same id may name anything
  uint32_t use_tsc;
  bool is_flight_recorder;
  bool keeps_secrets;
  std::atomic<uint8_t> pauses;
  std::atomic<uint8_t> modes[kMaxOperations];
  char variables[8192];  // fnmatch patterns of the variables to record, each ended by NUL
  // To trace only some ranks: "FIRST-LAST" for each part, an empty entry, and the variables that may hold the
  // rank, of which the first with a number counts. Before a variable may stand its conditions: "+NAME=START"
  // if the value of NAME must begin with START, and "-NAME=START" if it must not. Each entry is ended by NUL.
  char ranks[4096];
  SwitchRules rules;

  alignas(64) Lifeline collector;
  std::atomic<uint32_t> heartbeat;        // changes as long as the collector makes progress
  std::atomic<uint32_t> doorbell;         // a futex that wakes it early
  std::atomic<uint32_t> processes;        // hands out process keys; a pid is not one, as exec keeps it
  std::atomic<uint32_t> wanted_segments;  // by a process that must map them while it can
  std::atomic<uint64_t> dropped[size_t(Shortage::kCount)];  // records of threads that got no ring
  std::atomic<uint32_t> topology_sent;                      // by any process, for all of them
  SwitchTally tally;
  // For how long any thread has waited for the collector, and when one last did.
  std::atomic<uint64_t> held_up_ns, held_until_ns;

  std::atomic<uint32_t> segments;
  std::atomic<Shortage> exhausted;  // why no further segment could be made
  int32_t segment_ids[kMaxSegments];
  std::atomic<uint8_t> claimed[kMaxRings];  // set by a producer, cleared by the collector
  Endings endings;
};

// A call or range that has begun and not ended.
struct Frame {
  uint64_t start;
  uint64_t correlation;
  uint32_t operation;
  uint32_t text;  // a range's message, or a call's stack
};
static_assert(sizeof(Frame) == 24);

// Lets the CLI say what was in progress at a crash or a hang. Deeper frames are only counted.
struct FrameStack {
  std::atomic<uint32_t> depth;
  Frame frames[kVisibleFrames];
};

struct RingHeader {
  // Positions count bytes from the ring's creation and never wrap.
  alignas(64) std::atomic<uint64_t> head;  // the producer's release store publishes a record
  std::atomic<uint64_t> dropped;
  alignas(64) std::atomic<uint64_t> tail;  // the collector has written everything before it

  alignas(64) Lifeline producer;
  uint32_t process, pid;
  std::atomic<uint32_t> thread;  // 0 until the other two are set

  alignas(64) FrameStack calls;
  FrameStack ranges;
};

// Makes any value a position that is aligned, and far from overflow.
constexpr uint64_t as_position(uint64_t value) { return value & (UINT64_MAX >> 2) & ~uint64_t{7}; }

struct Ring {
  RingHeader header;
  alignas(4096) char data[kRingBytes];
};

struct Segment {
  Ring rings[kRingsPerSegment];
};

}  // namespace rocprof_ts
