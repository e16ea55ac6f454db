#include "tracer/roctx/roctx.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "generated/operations.h"
#include "tracer/core/thread.h"
#include "tracer/roctx/markers.h"
#include "tracer/roctx/naming.h"

namespace rocprof_ts::roctx {
namespace {

// In the order of the newer library's three tables. The older one has the first five.
enum Function {
  kMark,
  kPush,
  kPop,
  kStart,
  kStop,
  kGetThreadId,
  kPause,
  kResume,
  kNameThread,
  kNameAgent,
  kNameDevice,
  kNameStream,
  kFunctionCount
};
constexpr Function kTableStarts[] = {kMark, kPause, kNameThread, kFunctionCount};
constexpr const char* kNames[kFunctionCount] = {
    "roctxMarkA",        "roctxRangePushA",   "roctxRangePop",      "roctxRangeStartA",
    "roctxRangeStop",    "roctxGetThreadId",  "roctxProfilerPause", "roctxProfilerResume",
    "roctxNameOsThread", "roctxNameHsaAgent", "roctxNameHipDevice", "roctxNameHipStream"};

// Where a call goes once it is recorded.
struct Next {
  void* functions[kFunctionCount];
  uint64_t key_space;  // each library numbers its started ranges from 1
};
constexpr uint64_t kOlderKeys = 0, kNewerKeys = uint64_t{1} << 63;
Next library_functions{{}, kOlderKeys}, table_functions{{}, kNewerKeys};

// Set while a recorded call is passed on, so that it is not recorded again further down.
THREAD_LOCAL bool forwarding = false;

template <Next& next>
struct Front {
  // Nothing forwards to our exports: a call that reaches one meanwhile is a signal handler's.
  static bool is_new() { return std::is_same_v<Front, Front<library_functions>> || !forwarding; }

  // `alone` is the result where no library has the function.
  template <class Result, class... Parameters>
  static Result forward(Function function, Result alone, Parameters... arguments) {
    auto* real = reinterpret_cast<Result (*)(Parameters...)>(next.functions[function]);
    if (!real) return alone;
    const Raised raised(forwarding);
    return real(arguments...);
  }

  static void mark(const char* message) {
    if (is_new()) markers::mark(message);
    forward(kMark, 0, message);
  }
  static int push(const char* message) {
    return forward(kPush, is_new() ? markers::push(message) : 0, message);
  }
  static int pop() { return forward(kPop, is_new() ? markers::pop() : 0); }

  static uint64_t start(const char* message) {
    static std::atomic<uint64_t> last_id{0};
    const uint64_t id = forward(kStart, next.functions[kStart] ? 0 : ++last_id, message);
    if (is_new()) markers::start(next.key_space | id, message);
    return id;
  }
  static void stop(uint64_t id) {
    if (is_new()) markers::stop(next.key_space | id);
    forward(kStop, 0, id);
  }

  static int get_thread_id(uint64_t* id) {
    if (is_new()) markers::call(op::roctxGetThreadId);
    if (id && !next.functions[kGetThreadId]) *id = uint64_t(syscall(SYS_gettid));
    return forward(kGetThreadId, 0, id);
  }
  static int pause(uint64_t thread) {
    if (is_new()) markers::pause();
    return forward(kPause, 0, thread);
  }
  static int resume(uint64_t thread) {
    if (is_new()) markers::resume();
    return forward(kResume, 0, thread);
  }

  static int name_thread(const char* name) {
    if (is_new()) naming::thread(name);
    return forward(kNameThread, 0, name);
  }
  static int name_agent(const char* name, const void* agent) {
    if (is_new()) naming::agent(name, agent);
    return forward(kNameAgent, 0, name, agent);
  }
  static int name_device(const char* name, int device) {
    if (is_new()) naming::device(name, device);
    return forward(kNameDevice, 0, name, device);
  }
  static int name_stream(const char* name, const void* stream) {
    if (is_new()) naming::stream(name, stream);
    return forward(kNameStream, 0, name, stream);
  }
};

// The older library's callback. Its operations are the first five functions.
int on_callback(uint32_t domain, uint32_t function, void* data) {
  constexpr uint32_t kRoctxDomain = 6;
  struct Data {
    const char* message;
    uint64_t id;
  };
  if (forwarding || domain != kRoctxDomain || !data) return 0;
  const auto& [message, id] = *static_cast<Data*>(data);
  switch (function) {
    case kMark:
      markers::mark(message);
      break;
    case kPush:
      markers::push(message);
      break;
    case kPop:
      markers::pop();
      break;
    case kStart:
      markers::start(kOlderKeys | id, message);
      break;
    case kStop:
      markers::stop(kOlderKeys | id);
      break;
  }
  return 0;
}

bool wanted() { return session::attach() && (session::mode(op::roctxThreadRangeA) & kHook); }

// A program can call our exports without loading anything that discovery would notice.
Front<library_functions> exported() {
  static std::atomic<bool> ready{false};
  if (UNLIKELY(!ready.load(std::memory_order_acquire))) {
    discover(Moment::kBeforeUse);
    session::attach();
    ready = true;
  }
  return {};
}

// Where both libraries are loaded, the first takes the calls, as it would without us.
void forward_exports_to(const Library& library, uint64_t key_space) {
  if (!library_functions.functions[kPush]) library_functions.key_space = key_space;
  for (int function = 0; function < kFunctionCount; function++) {
    void*& next = library_functions.functions[function];
    if (!next) next = library.symbol(kNames[function]);
  }
}

std::atomic<bool> tables_taken{false};

}  // namespace

void hook_older(Library& library, Moment moment) {
  if (!library.claim()) return;
  forward_exports_to(library, kOlderKeys);
  auto* register_callback = library.symbol<void(decltype(on_callback)*)>("roctxRegisterTracerCallback");
  if (!register_callback || !wanted()) return;
  register_callback(on_callback);
  library.report("roctx", Hooking::kCallback, moment == Moment::kRuntimeStart);
}

void hook_newer(Library& library, Moment moment) {
  forward_exports_to(library, kNewerKeys);
  // Until HSA starts, the program may still want to set up a profiler of its own before the handshake.
  const bool can_wait = moment == Moment::kBeforeUse && !tables_taken;
  if (can_wait || !library.claim() || !wanted()) return;
  // Any call brings the handshake, unless RTLD_DEEPBIND leads it past us.
  const Raised unrecorded(forwarding);
  uint64_t thread;
  if (auto* get_thread_id = library.symbol<int(uint64_t*)>(kNames[kGetThreadId]);
      get_thread_id && !tables_taken)
    get_thread_id(&thread);
  if (!tables_taken) library.report("roctx", Hooking::kNoTable);
}

void take_tables(const char* name, DispatchTable** tables, uint64_t count, Library& library) {
  // Also where no marker is wanted, since a pause always counts.
  if (strcmp(name, "roctx") != 0 || !session::attach()) return;
  if (tables_taken.exchange(true))
    return wanted() ? library.report("roctx", Hooking::kTooManyCopies) : void();
  using Table = Front<table_functions>;
  void* const wrappers[kFunctionCount] = {
      reinterpret_cast<void*>(Table::mark),        reinterpret_cast<void*>(Table::push),
      reinterpret_cast<void*>(Table::pop),         reinterpret_cast<void*>(Table::start),
      reinterpret_cast<void*>(Table::stop),        reinterpret_cast<void*>(Table::get_thread_id),
      reinterpret_cast<void*>(Table::pause),       reinterpret_cast<void*>(Table::resume),
      reinterpret_cast<void*>(Table::name_thread), reinterpret_cast<void*>(Table::name_agent),
      reinterpret_cast<void*>(Table::name_device), reinterpret_cast<void*>(Table::name_stream)};
  for (size_t table = 0; table < std::min<uint64_t>(count, std::size(kTableStarts) - 1); table++) {
    const size_t first = kTableStarts[table], size = kTableStarts[table + 1] - first;
    for (size_t slot = 0; slot < std::min(size, tables[table]->slot_count()); slot++) {
      replace_slot(tables[table]->slots()[slot], wrappers[first + slot],
                   table_functions.functions[first + slot]);
    }
  }
  if (wanted()) library.report("roctx", Hooking::kHandshake);
}

EXPORT void roctxMarkA(const char* message) { exported().mark(message); }
EXPORT int roctxRangePushA(const char* message) { return exported().push(message); }
EXPORT int roctxRangePop() { return exported().pop(); }
EXPORT uint64_t roctxRangeStartA(const char* message) { return exported().start(message); }
EXPORT void roctxRangeStop(uint64_t id) { exported().stop(id); }
EXPORT int roctxGetThreadId(uint64_t* id) { return exported().get_thread_id(id); }
EXPORT int roctxProfilerPause(uint64_t thread) { return exported().pause(thread); }
EXPORT int roctxProfilerResume(uint64_t thread) { return exported().resume(thread); }
EXPORT int roctxNameOsThread(const char* name) { return exported().name_thread(name); }
EXPORT int roctxNameHsaAgent(const char* name, const void* agent) {
  return exported().name_agent(name, agent);
}
EXPORT int roctxNameHipDevice(const char* name, int device) { return exported().name_device(name, device); }
EXPORT int roctxNameHipStream(const char* name, const void* stream) {
  return exported().name_stream(name, stream);
}

}  // namespace rocprof_ts::roctx
