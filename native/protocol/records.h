// What rings hold, and with them captures. Little-endian; every record is a whole number of 8-byte
// words and begins with its size. None wraps around the end of a ring: padding fills the gap.
//
// Stored captures must stay readable: add record types, facts and trailing fields, and change
// nothing else without a new kJournalVersion. `npm run protocol` then updates the reader's numbers.
#pragma once

#include <cstdint>

namespace rocprof_ts {

// The row of a function in the tables under schemas/api. A capture carries its own copy of them.
using Operation = uint16_t;

enum class RecordType : uint16_t {
  kPadding = 0,
  kFact = 1,
  kCall = 2,
  kCallWithoutResult = 3,  // seen on a path that does not show what the call returned
  kMarker = 4,
  kRangeStarted = 5,  // a start/stop range is on no thread's stack; this shows one that never stops
  kLaunched = 6,      // likewise for a kernel or copy that never ends
  kDispatch = 7,
  kCopy = 8,
  kMemory = 9,
  kEntered = 15,  // under kEntry: a CallRecord written as the call begins, with no end, result or outputs
};

// In a call's tag: after any arguments comes one more word, with the id of its stack.
constexpr uint16_t kEndsWithStack = 0x800;

struct RecordHeader {
  uint16_t words;
  uint16_t tag;  // the type in the top 4 bits, then kEndsWithStack, and below it the operation or the fact

  static constexpr RecordHeader of(RecordType type, uint16_t detail, uint32_t bytes) {
    return {uint16_t(bytes / 8), uint16_t(uint16_t(type) << 12 | detail)};
  }
  constexpr uint16_t detail() const { return tag & (kEndsWithStack - 1); }
};

constexpr uint32_t padded(uint64_t bytes) { return uint32_t((bytes + 7) & ~uint64_t{7}); }

// A call, mark or range, written when it ends. Times are ticks (clock.h). Under kEntry, a pushed range has a
// kRangeStarted too.
//
// Arguments follow if they are kept, each padded to whole words: the return value if it is wider than
// 32 bits, then the parameters in order. A string is followed by a word with its text id, and a
// pointer to a scalar result by a word with that result, which counts only if the call returned 0.
struct CallRecord {
  RecordHeader header;
  uint32_t value;  // the return value's low 32 bits, or a marker's text id
  uint64_t start, end;
  uint32_t correlation_low, ancestor_low;
  uint16_t correlation_high, ancestor_high;
  uint32_t place;  // a call's stream, or the thread that began a marker
};
static_assert(sizeof(CallRecord) == 40);

// The host's side of a piece of GPU work.
struct Cause {
  uint64_t correlation;  // the innermost id open on the thread
  uint64_t call;         // the outermost API call open on it, or 0
  uint64_t range;        // the innermost range pushed on it, or 0
  uint32_t range_text;
  uint32_t thread, stream;
  uint32_t graph, node;  // the executable graph being launched, or 0; the place in that launch, from 0
  uint32_t in_hip : 1;   // whether a HIP call that we follow was open
  uint32_t stack : 31;   // the id of a Fact::kStack, or 0
};

constexpr uint32_t kNoAgent = UINT32_MAX;

// How dispatch, copy and memory records begin.
struct Work {
  RecordHeader header;
  uint32_t agent;  // the runtime's node number; a copy's destination
  uint64_t start, end;
  Cause cause;
};
static_assert(sizeof(Work) == 72);

// Work that the GPU times. Its start and end are CLOCK_BOOTTIME nanoseconds as the runtime gives them,
// which can drift out of the two host stamps (ticks) that must enclose them. Both are 0 if the GPU gave none.
struct QueuedWork : Work {
  uint64_t id;  // from 1; dispatches and copies count apart
  uint64_t enqueued, seen_done;
};

enum class HostMemory : uint32_t { kUnknown = 0, kPinned = 1, kPageable = 2 };

// What one of HIP's copy kernels moves, and whose memory its ends are.
struct KernelCopy {
  uint64_t bytes;
  uint32_t source_agent, destination_agent;
  HostMemory host_memory;
  uint32_t reserved;
};

struct DispatchRecord : QueuedWork {
  uint64_t queue;
  uint32_t kernel;  // 0 if it was not loaded through an executable
  uint32_t grid[3], workgroup[3];
  uint32_t private_bytes, group_bytes, reserved;
  KernelCopy copy;  // the records of other kernels end before it
};
constexpr uint32_t kPlainDispatchBytes = sizeof(DispatchRecord) - sizeof(KernelCopy);
static_assert(kPlainDispatchBytes == 144 && sizeof(DispatchRecord) == 168);

struct CopyRecord : QueuedWork {
  uint64_t bytes, source, destination;
  uint32_t source_agent;
  HostMemory host_memory;
};
static_assert(sizeof(CopyRecord) == 128);

// An allocation or a free, of scratch too. Start and end are ticks.
struct MemoryRecord : Work {
  uint64_t ancestor;  // the id around `cause.correlation`
  uint64_t address, bytes;
  uint64_t queue, flags;  // of scratch
};
static_assert(sizeof(MemoryRecord) == 112);

struct LaunchedRecord {
  RecordHeader header;
  uint32_t kernel;
  uint64_t id, enqueued, correlation;
  uint32_t thread, stream;
  uint32_t in_range : 1, stack : 31;
  uint32_t range_text;
};
static_assert(sizeof(LaunchedRecord) == 48);

// Rare records share one shape: numbers (a word each), then texts (a word of length, then padded bytes).
enum class Fact : uint16_t {
  kProcess = 0,       // start (ticks), parent, group, session, siblings; host, cwd, argv, environment
  kText = 1,          // id, length before any cut; the text. Id 0 stands for a null or lost string.
  kLibrary = 2,       // Hooking, whether calls may have come before it; name, path
  kExit = 3,          // time (ticks), status, Leaving. Each kExecFailed takes back one kExec.
  kUnseenWork = 4,    // Unseen
  kHostFunction = 5,  // address, module, thread limit; the kernel's name
  kTopology = 6,      // ; a path below the driver's topology/nodes, or "cpuinfo", and its text (topology.h)
  kRuntimeStart = 7,  // whether a variable chooses HIP's GPUs; its value. The agents follow, in order.
  kAgent = 8,         // node, whether it is a CPU, handle; name, product, UUID, lines like the topology's
  // id, time (ticks), node, load base, size and delta, storage type, file, memory base and size; URI, target
  kCodeObject = 9,
  kCodeUnloaded = 10,  // the code object's id, time (ticks)
  // id, code object, address, kernarg size and alignment, group and private size, and from its descriptor
  // the entry offset, rsrc1, rsrc3 and code properties; the symbol
  kKernel = 11,
  kStream = 12,  // under kEntry: time (ticks), whether it was created (else destroyed), id, handle
  kName = 13,    // Named, which one, time (ticks); the name that the program gave it
  // the first operation of a table, and how many slots it has beyond those that we know
  kNewerFunctions = 14,
  // ; text ids of 32 bits, which only ranges and GPU work that have already begun still use. It is sent to a
  // flight recorder alone, and is never stored.
  kTextsRetired = 15,
  kBinary = 16,      // id, its file's size and modification time (Unix ns); path, build id in hexadecimal
  kPythonLine = 17,  // id, line; function, file
  kStack = 18,       // id, then a word for each frame, outermost first
  kStackNote = 19,   // StackNote; what it is about
};

// A frame's top 16 bits are the id of its binary, from 1, or one of these. Below them is the address of a
// byte of the calling instruction, less the binary's load bias.
enum class FrameKind : uint16_t {
  kNoBinary = 0,     // code that no file holds: the address is the process's
  kPython = 0xfffd,  // in place of the address, the id of a kPythonLine
  kGraph = 0xfffe,   // the frames before it launched a graph, and those after it captured the node
  kCut = 0xffff,     // stands for the outer frames that were not reached
};

constexpr uint64_t frame_word(uint16_t binary, uint64_t address) { return uint64_t{binary} << 48 | address; }
constexpr uint64_t frame_word(FrameKind kind, uint64_t low = 0) { return frame_word(uint16_t(kind), low); }

enum class StackNote : uint8_t { kUnknownPython = 0 };

// By its thread id, HSA handle, HIP device number or stream id.
enum class Named : uint8_t { kThread = 0, kAgent = 1, kDevice = 2, kStream = 3 };

struct FactRecord {
  RecordHeader header;
  uint16_t numbers, texts;
};
static_assert(sizeof(FactRecord) == 8);

// Longer texts are cut. A fact of four texts still fits the size field.
constexpr uint32_t kMaxTextBytes = 120 << 10;

// GPU work that is known to pass us by.
enum class Unseen : uint8_t {
  kLaunch = 0,  // a HIP launch succeeded, and its thread put no packet on a queue of ours
  kQueue = 1,   // a queue could not be intercepted
  kCopy = 2,    // a copy has a form that we do not know
  // 3 is taken: the first release sent it with each record that had no times.
  kForeignHandler = 4,  // another tool rewrites a queue's kernels after us, so their times may be a barrier's
  kCopyQueue = 5,       // the program feeds a copy engine through a queue of its own
  kStream = 6,          // a call does not show the stream of each piece of its work
  kCause = 7,           // a thread of HIP's own submits a launch's work
};

enum class Leaving : uint8_t { kExit = 0, kExec = 1, kExecFailed = 2 };

enum class Hooking : uint8_t {
  kHandshake = 0,
  kScan = 1,
  kCallback = 2,
  kTooOld = 3,
  kNoTable = 4,
  kTooManyCopies = 5,
  kTooNew = 6,
  kBeforeTables = 7,  // a release of RCCL, rocDecode or rocJPEG that has no dispatch table
  kNoOmpt = 8,
  kOtherTool = 9,  // OpenMP starts another tool than ours, or none
  kNoLibomp = 10,
  kHidden = 11,         // linked statically, without its symbols
  kCallbackTaken = 12,  // by another tool
  kInterposed = 13,
  kNotInterposed = 14,
  kUnknownAbi = 15,
};

}  // namespace rocprof_ts
