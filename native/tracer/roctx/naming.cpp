#include "tracer/roctx/naming.h"

#include "generated/operations.h"
#include "tracer/api/values.h"
#include "tracer/core/call.h"
#include "tracer/hip/outermost.h"

namespace rocprof_ts::naming {
namespace {

template <class... Arguments>
void record(Thread& thread, Operation operation, const Kept<Arguments>&... kept) {
  const uint8_t mode = session::mode(operation);
  if (!(mode & kRecord)) return;
  Call call(thread, operation);
  if (!(mode & kArguments)) return call.finish(RecordType::kCall, 0, 0, [](char*) {});
  call.finish(RecordType::kCall, 0, (Kept<Arguments>::kBytes + ...),
              [&](char* at) { ((at = kept.write(at, true)), ...); });
}

// `identify` gives the number by which the CLI knows what is named.
template <class Identify, class... Subject>
void give(Operation operation, Named named, const char* name, Identify identify, Subject... subject) {
  const KeepErrno keep_errno;
  Thread* thread = session::attach() ? Thread::current() : nullptr;
  if (!thread) return;
  thread->ring.publish_fact(Fact::kName, {uint64_t(named), identify(*thread), session::ticks()},
                            {name ? name : ""});
  record(*thread, operation, Kept<Text>(*thread, {name}), Kept<Subject>(*thread, subject)...);
}

}  // namespace

void thread(const char* name) {
  give(op::roctxNameOsThread, Named::kThread, name, [](Thread& thread) -> uint64_t { return thread.id; });
}

void agent(const char* name, const void* agent) {
  const auto handle = [&](Thread&) -> uint64_t { return agent ? *static_cast<const uint64_t*>(agent) : 0; };
  give(op::roctxNameHsaAgent, Named::kAgent, name, handle, agent);
}

void device(const char* name, int device) {
  const auto number = [&](Thread&) -> uint64_t { return uint32_t(device); };
  give(op::roctxNameHipDevice, Named::kDevice, name, number, device);
}

void stream(const char* name, const void* stream) {
  const auto id = [&](Thread& thread) { return hip::stream_id(thread, uintptr_t(stream), false); };
  give(op::roctxNameHipStream, Named::kStream, name, id, stream);
}

}  // namespace rocprof_ts::naming
