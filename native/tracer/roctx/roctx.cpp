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
  // Never null, which spares a plain range the test.
  int (*push)(const char*) = [](const char*) { return markers::state.depth - 1; };
  int (*pop)() = [] { return markers::state.depth; };

  void set(size_t function, void* real) {
    functions[function] = real;
    if (real && function == kPush) push = reinterpret_cast<decltype(push)>(real);
    if (real && function == kPop) pop = reinterpret_cast<decltype(pop)>(real);
  }
};
constexpr uint64_t kOlderKeys = 0, kNewerKeys = uint64_t{1} << 63;
Next library_functions{{}, kOlderKeys}, table_functions{{}, kNewerKeys};

using markers::state;

bool is_forwarding() { return state.activities & markers::kForwarding; }

int end_forwarding(int result) {
  markers::set_activities(0);
  return result;
}

std::atomic<bool> ready{false};

// A program can call our exports without loading anything that discovery would notice.
RARE void discover_and_attach() {
  discover(Moment::kBeforeUse);
  session::attach();
  ready = true;
}

void get_ready() {
  if (UNLIKELY(!ready.load(std::memory_order_acquire))) discover_and_attach();
}

template <Next& next>
struct Front {
  static constexpr bool kExported = std::is_same_v<Front, Front<library_functions>>;

  // Nothing forwards to our exports: a call that reaches one meanwhile is a signal handler's.
  static bool is_new() { return kExported || !is_forwarding(); }

  // `alone` is the result where no library has the function.
  template <class Result, class... Parameters>
  static Result forward(Function function, Result alone, Parameters... arguments) {
    auto* real = reinterpret_cast<Result (*)(Parameters...)>(next.functions[function]);
    if (!real) return alone;
    const markers::During forwarding(markers::kForwarding);
    return real(arguments...);
  }

  static void mark(const char* message) {
    if (is_new()) markers::mark(message);
    forward(kMark, 0, message);
  }

  HOT_PATH static int push(const char* message) {
    return LIKELY(markers::try_push(message)) ? end_forwarding(next.push(message)) : push_any(message);
  }
  HOT_PATH static int pop() { return LIKELY(markers::try_pop()) ? end_forwarding(next.pop()) : pop_any(); }

  HOT_PATH [[gnu::noinline]] static int push_any(const char* message) {
    if (kExported) get_ready();
    return forward(kPush, is_new() ? markers::push(message) : 0, message);
  }
  HOT_PATH [[gnu::noinline]] static int pop_any() {
    if (kExported) get_ready();
    return forward(kPop, is_new() ? markers::pop() : 0);
  }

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

// Its operations are the first five functions.
[[gnu::noinline]] int record_callback(uint32_t domain, uint32_t function, void* data) {
  constexpr uint32_t kRoctxDomain = 6;
  struct Data {
    const char* message;
    uint64_t id;
  };
  if (domain != kRoctxDomain || !data) return 0;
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

// The older library's callback. As a rule the call has come through our exports, and is recorded already.
int on_callback(uint32_t domain, uint32_t function, void* data) {
  return LIKELY(is_forwarding()) ? 0 : record_callback(domain, function, data);
}

bool wanted() { return session::attach() && (session::mode(op::roctxThreadRangeA) & kHook); }

Front<library_functions> exported() {
  get_ready();
  return {};
}

// Where both libraries are loaded, the first takes the calls, as it would without us.
void forward_exports_to(const Library& library, uint64_t key_space) {
  if (!library_functions.functions[kPush]) library_functions.key_space = key_space;
  for (int function = 0; function < kFunctionCount; function++) {
    if (!library_functions.functions[function])
      library_functions.set(function, library.symbol(kNames[function]));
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
  const markers::During unrecorded(markers::kForwarding);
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
      void*& entry = tables[table]->slots()[slot];
      table_functions.set(first + slot, entry);
      replace_slot(entry, wrappers[first + slot], table_functions.functions[first + slot]);
    }
  }
  if (wanted()) library.report("roctx", Hooking::kHandshake);
}

EXPORT void roctxMarkA(const char* message) { exported().mark(message); }
EXPORT HOT_PATH int roctxRangePushA(const char* message) { return Front<library_functions>::push(message); }
EXPORT HOT_PATH int roctxRangePop() { return Front<library_functions>::pop(); }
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
