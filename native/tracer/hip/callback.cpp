#include "tracer/hip/callback.h"

#include <climits>
#include <cstdlib>

#include "generated/hip_callbacks.h"
#include "tracer/api/stack_scope.h"
#include "tracer/api/table.h"
#include "tracer/api/values.h"
#include "tracer/core/call.h"
#include "tracer/hip/bypasses.h"
#include "tracer/hip/scope.h"
#include "tracer/hsa/allocations.h"
#include "tracer/stacks/graphs/graphs.h"

namespace rocprof_ts::hip {
namespace {

constexpr uint32_t kApiDomain = 3;
constexpr uint32_t kMaxIds = 1024;
constexpr CallbackLayout kNotKept{};

using Phase = void (*)(uint32_t id, void* block);

// The end of the block that HIP passes, after its arguments.
struct Phases {
  uint64_t enter_timestamp;
  uint64_t data;
  Phase enter, exit;
};

struct Traced {
  Operation operation = kOperationCount;  // which is never recorded
  const CallbackLayout* layout = &kNotKept;
};

struct Copy {
  size_t phases_offset;
  int (*last_error)();
  const stacks::graphs::Queries* graphs;  // null unless their nodes get stacks
  Traced functions[kMaxIds];              // by HIP's ids, which differ between releases
};
std::atomic<const Copy*> copies[kMaxCopies];
std::atomic<int> copy_count{0};

struct OpenCall {
  Thread& thread;
  const Copy& copy;
  const Traced& function;
  uint8_t mode;
  bool per_thread;
  std::optional<StackScope> stack;
  std::optional<Call> call;
  std::optional<Scope> scope;
  uint32_t text;
  uint64_t start = 0;  // of hipMallocManaged
  bool affects_graphs = false;
};

// The calls that this thread is inside. They nest only as deep as HIP calls itself.
constexpr uint32_t kMaxDepth = 8;
struct OpenCalls {
  uint32_t depth;
  std::aligned_storage_t<sizeof(OpenCall), alignof(OpenCall)> calls[kMaxDepth];

  OpenCall& innermost() { return reinterpret_cast<OpenCall&>(calls[depth - 1]); }
};
THREAD_LOCAL OpenCalls open_calls;
THREAD_LOCAL bool peeking = false;

// HIP duplicates a string for its tracer, and never frees it.
void take_text(OpenCall& open, char* block) {
  const Field* field = open.function.layout->find(Field::kText);
  if (!field) return;
  char* text = *reinterpret_cast<char**>(block + field->offset);
  if (open.mode & kArguments)
    open.text = open.thread.intern_argument(text, open.thread.call_depth - bool(open.call));
  const KeepErrno keep_errno;
  free(text);
}

// Gives `publish` the size of the call's arguments, and a function that writes them.
template <class Publish>
void with_arguments(const OpenCall& open, const char* block, Publish publish) {
  const CallbackLayout& arguments = open.mode & kArguments ? *open.function.layout : kNotKept;
  uint32_t bytes = 0;
  for (const Field& field : arguments) bytes += padded(field.bytes) + 8 * field.has_extra_word();
  publish(bytes, [&](char* at) {
    memset(at, 0, bytes);
    for (const Field& field : arguments) {
      memcpy(at, block + field.offset, field.bytes);
      at += padded(field.bytes);
      // An output is not read: nothing says that the call succeeded.
      if (field.has_extra_word()) at = put(at, field.kind == Field::kText ? open.text : 0);
    }
  });
}

// The first word of each argument.
struct Words {
  uint64_t words[std::size(kNotKept.fields)] = {};

  Words(const OpenCall& open, const char* block) {
    uint64_t* word = words;
    for (const Field& field : *open.function.layout)
      memcpy(word++, block + field.offset, std::min<size_t>(field.bytes, 8));
  }
};

void open_scope(OpenCall& open, const char* block) {
  Meaning meaning = kMeanings[open.function.operation];
  meaning.per_thread |= open.per_thread;
  if (meaning.role == Role::kCreatesStream && open.function.layout == &kNotKept)
    Scope::report_unknown_stream(open.thread);
  open.scope.emplace(open.thread, meaning, Words(open, block).words, open.mode);
}

// The callback has no result, so HIP is asked for it, but only where it matters.
Outcome ask_outcome(const OpenCall& open) {
  if (!open.copy.last_error) return Outcome::kUnknown;
  const Raised raised(peeking);
  return open.copy.last_error() == 0 ? Outcome::kSucceeded : Outcome::kFailed;
}

// A launch that reached no queue has either failed or gone past us.
Outcome outcome_of(const OpenCall& open) {
  const bool is_in_doubt = launches(kMeanings[open.function.operation].role) && !open.thread.hip.queue;
  return is_in_doubt && traces_kernels() ? ask_outcome(open) : Outcome::kUnknown;
}

template <class T>
T argument(const OpenCall& open, const char* block, size_t index) {
  T value;
  memcpy(&value, block + open.function.layout->fields[index].offset, sizeof value);
  return value;
}

// With HMM, managed memory is not from HSA. managed.cpp follows it where HIP has a table.
void before_managed(OpenCall& open, const char* block) {
  const Operation operation = open.function.operation;
  if (!open.function.layout->count) return;
  if (operation == op::hipMallocManaged) open.start = session::ticks();
  // Before the call: the address can go to another thread as soon as it is free.
  if (operation == op::hipFree || operation == op::hipFreeHost || operation == op::hipHostFree ||
      operation == op::hipFreeAsync)
    hsa::allocations::free_managed(argument<void*>(open, block, 0), [] { return 0; });
}

void after_managed(const OpenCall& open, const char* block) {
  const auto bytes = argument<size_t>(open, block, 1);
  if (bytes > 0 && ask_outcome(open) == Outcome::kSucceeded)
    hsa::allocations::add_managed(*argument<void**>(open, block, 0), bytes, open.start);
}

RARE void before_graph_call(const OpenCall& open, const char* block) {
  stacks::graphs::before(
      {*open.copy.graphs, open.function.operation, Words(open, block).words, open.per_thread});
}

RARE void after_graph_call(const OpenCall& open, const char* block) {
  const Raised raised(peeking);
  stacks::graphs::after(
      {*open.copy.graphs, open.function.operation, Words(open, block).words, open.per_thread},
      ask_outcome(open) == Outcome::kSucceeded);
}

// HIP has filled in the arguments, and the function has not begun.
void on_enter(uint32_t, void* data) {
  auto* block = static_cast<char*>(data);
  OpenCall& open = open_calls.innermost();
  take_text(open, block);
  if ((open.mode & kTrack) && !outermost.open) open_scope(open, block);
  if (open.scope) before_managed(open, block);
  if (open.affects_graphs) before_graph_call(open, block);
  if (open.call && (open.mode & kEntry))
    with_arguments(open, block, [&](uint32_t bytes, auto fill) { open.call->announce(bytes, fill); });
}

void finish(OpenCall& open, const char* block) {
  with_arguments(open, block, [&](uint32_t bytes, auto fill) {
    open.call->finish(RecordType::kCallWithoutResult, 0, bytes, fill);
  });
}

void on_exit(uint32_t, void* block) {
  OpenCall& open = open_calls.innermost();
  if (open.start) after_managed(open, static_cast<char*>(block));
  if (open.call) finish(open, static_cast<char*>(block));
  if (open.affects_graphs) after_graph_call(open, static_cast<char*>(block));
  if (open.scope) open.scope->end(outcome_of(open));
  open.stack.reset();
  open_calls.depth--;
}

template <int kCopy>
int on_call(uint32_t domain, uint32_t id, void* block) {
  constexpr int kTrace = 0, kSkip = -1;
  if (domain != kApiDomain || id >= kMaxIds || !block || peeking) return kSkip;
  const bool per_thread = take_per_thread_entry();
  const Copy& copy = *copies[kCopy].load(std::memory_order_acquire);
  const Traced& function = copy.functions[id];
  const uint8_t mode = session::mode(function.operation);
  const bool affects_graphs = UNLIKELY(copy.graphs) && open_calls.depth == 0 && function.layout->count &&
                              stacks::graphs::follows(function.operation);
  if (!(mode & (kRecord | kTrack | kStack)) && !affects_graphs) return kSkip;
  Thread* thread = Thread::current();
  if (!thread || open_calls.depth == kMaxDepth) return kSkip;

  // HIP reads a correlation id from here, to stamp its own commands with.
  *static_cast<uint64_t*>(block) = 0;
  auto* phases = reinterpret_cast<Phases*>(static_cast<char*>(block) + copy.phases_offset);
  // HIP fills in the arguments only if this is set.
  phases->enter =
      (mode & (kTrack | kEntry)) || affects_graphs || ((mode & kArguments) && function.layout->count)
          ? on_enter
          : nullptr;
  phases->exit = on_exit;
  auto* open = new (&open_calls.calls[open_calls.depth++])
      OpenCall{*thread, copy, function, mode, per_thread, {}, {}, {}, 0, 0, affects_graphs};
  if (UNLIKELY(mode & kStack)) open->stack.emplace(function.operation);
  if (mode & kRecord) open->call.emplace(*thread, function.operation, open->stack ? thread->stack : 0);
  return kTrace;
}

// Asking HIP 5 for its version would start the runtime, so only its file's name can tell.
std::optional<Release> release_of(const Library& library) {
  if (library.symbol("hipGetDevicePropertiesR0600")) return k6_0;
  char path[PATH_MAX];
  if (realpath(library.path.c_str(), path) && strstr(basename(path), ".so.5.7.")) return k5_7;
  return std::nullopt;
}

Traced function_named(const char* name, std::optional<Release> release) {
  for (const CallbackFunction& function : kCallbackFunctions) {
    if (name && !strcmp(function.name, name))
      return {function.operation, release ? &function.layouts[*release] : &kNotKept};
  }
  return {};
}

}  // namespace

bool uses_callback() { return copy_count > 0; }

Hooking hook_by_callback(const Library& library) {
  auto* register_callback =
      library.symbol<void(int (*)(uint32_t, uint32_t, void*))>("hipRegisterTracerCallback");
  auto* name_of = library.symbol<const char*(uint32_t)>("hipApiName");
  if (!register_callback || !name_of) return Hooking::kTooOld;
  const int index = copy_count++;
  if (index >= kMaxCopies) return Hooking::kTooManyCopies;

  const std::optional<Release> release = release_of(library);
  auto* copy = new Copy;
  copy->phases_offset = release == k6_0 ? 1520 : 840;
  copy->last_error = library.symbol<int()>("hipPeekAtLastError");
  copy->graphs = stacks::graphs::queries_for(library);
  for (uint32_t id = 0; id < kMaxIds; id++) copy->functions[id] = function_named(name_of(id), release);
  copies[index] = copy;
  register_callback(index ? on_call<1> : on_call<0>);
  return Hooking::kCallback;
}

}  // namespace rocprof_ts::hip
