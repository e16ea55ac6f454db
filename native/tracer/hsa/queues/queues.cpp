#include "tracer/hsa/queues/queues.h"

#include <map>

#include "tracer/hsa/cause.h"
#include "tracer/hsa/harvester.h"
#include "tracer/hsa/queues/event_ages.h"
#include "tracer/hsa/queues/queue_registry.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa::queues {
namespace {

constexpr uint32_t kUsualOvertaking = 4;

// The parameters of hsa_queue_create.
struct Request {
  Handle agent;
  uint32_t size, type;
  void *callback, *data;
  uint32_t private_bytes, group_bytes;

  Status make(Operation creator, Queue** queue) const {
    return call(creator, agent, size, type, callback, data, private_bytes, group_bytes, queue);
  }
};

// An agent has one cooperative queue. The runtime counts its users, but an intercept queue deletes it
// outright. So it gets one intercept queue, which everyone shares and nobody destroys.
struct CooperativeQueues {
  struct Shared {
    Queue *intercepted, *plain;
    uint32_t users;
  };
  Mutex mutex;
  std::map<Handle, Shared> by_agent;
};

bool tracing_kernels, tracing_copies, another_tool_makes_queues;

// False if it is a plain queue.
bool attach(Queue* queue, Handle agent, bool is_foreign) {
  auto traced = std::make_unique<TracedQueue>(*queue, agent, is_foreign);
  if (call(op::hsa_amd_queue_intercept_register, queue, &TracedQueue::handle, traced.get()) != kSuccess)
    return false;
  call(op::hsa_amd_profiling_set_profiler_enabled, queue, 1);
  registry().add(queue, agent, traced.release());
  harvester::start();
  return true;
}

// A tool that had the table before us may make intercept queues, on which we can be the next handler.
bool join_other_tool(const Request& request, Queue** queue) {
  if (!another_tool_makes_queues || request.make(op::hsa_queue_create, queue) != kSuccess) return false;
  if (attach(*queue, request.agent, true)) return true;
  call(op::hsa_queue_destroy, *queue);
  return false;
}

Status make_intercepted(const Request& request, Queue** queue) {
  event_ages::follow_handler_thread();
  const Status status = request.make(op::hsa_amd_queue_intercept_create, queue);
  if (status == kSuccess) attach(*queue, request.agent, false);
  return status;
}

bool share_cooperative(const Request& request, Queue** queue) {
  auto& all = per_process<CooperativeQueues>();
  const std::lock_guard lock(all.mutex);
  if (!all.by_agent.count(request.agent)) {
    CooperativeQueues::Shared shared{};
    if (request.make(op::hsa_queue_create, &shared.plain) != kSuccess) return false;
    if (make_intercepted(request, &shared.intercepted) != kSuccess) {
      call(op::hsa_queue_destroy, shared.plain);
      return false;
    }
    all.by_agent[request.agent] = shared;
  }
  CooperativeQueues::Shared& shared = all.by_agent[request.agent];
  shared.users++;
  *queue = shared.intercepted;
  return true;
}

// False if it is no queue that we share out.
bool leave_cooperative(const Queue* queue) {
  auto& all = per_process<CooperativeQueues>();
  const std::lock_guard lock(all.mutex);
  for (auto& [agent, shared] : all.by_agent) {
    if (shared.intercepted != queue) continue;
    shared.users--;
    return true;
  }
  return false;
}

bool make_traced(const Request& request, Queue** queue) {
  if (!tracing_kernels || !queue) return false;
  if (join_other_tool(request, queue)) return true;
  return request.type == kCooperativeQueue ? share_cooperative(request, queue)
                                           : make_intercepted(request, queue) == kSuccess;
}

void add_plain(const Queue* queue, Handle agent) {
  if (tracing_kernels) publish_unseen(Unseen::kQueue);
  registry().add(queue, agent, nullptr);
}

Status create(Handle agent, uint32_t size, uint32_t type, void* callback, void* data, uint32_t private_bytes,
              uint32_t group_bytes, Queue** queue) {
  const Request request{agent, size, type, callback, data, private_bytes, group_bytes};
  if (make_traced(request, queue)) return kSuccess;
  // This also gives a wrong request the answer that it would get without us.
  const Status status = request.make(op::hsa_queue_create, queue);
  if (status == kSuccess) add_plain(*queue, agent);
  return status;
}

// A tool that gets the table after us makes the program's queues this way. We are then its next handler.
Status create_for_tool(Handle agent, uint32_t size, uint32_t type, void* callback, void* data,
                       uint32_t private_bytes, uint32_t group_bytes, Queue** queue) {
  return make_intercepted({agent, size, type, callback, data, private_bytes, group_bytes}, queue);
}

// `destroy_queue` ends the hardware's queue, after which none of our signals is in use.
template <class Destroy>
void discard(const Queue* queue, Destroy destroy_queue) {
  TracedQueue* ours = registry().traced(queue);
  registry().retire(queue, destroy_queue);
  delete ours;
}

Status destroy(Queue* queue) {
  TracedQueue* ours = registry().traced(queue);
  if (ours && leave_cooperative(queue)) {
    harvest(true);
    return kSuccess;
  }
  Status status;
  discard(queue, [&] {
    // An intercept queue frees the signal of its own barrier before it stops the hardware, which may yet
    // write it. Another tool, though, may wait for the queue's kernels.
    if (ours && !another_tool_makes_queues) call(op::hsa_queue_inactivate, queue);
    status = call(op::hsa_queue_destroy, queue);
  });
  return status;
}

Status create_one_described(Handle agent, QueueDescriptor& wanted) {
  const Request request{agent,
                        uint32_t(wanted.bytes / sizeof(Packet)),
                        wanted.type,
                        wanted.callback,
                        wanted.callback_data,
                        wanted.private_bytes,
                        UINT32_MAX};
  if (wanted.engine == kEngineCompute && wanted.version == 1 && make_traced(request, &wanted.queue)) {
    // An intercept queue is in the host's memory, and HIP reads the flags back to learn how to write it.
    wanted.flags &= ~kQueueInDeviceMemory;
    call(op::hsa_amd_queue_set_priority, wanted.queue, wanted.priority);
    if (wanted.cu_mask_count)
      call(op::hsa_amd_queue_cu_set_mask, wanted.queue, wanted.cu_mask_count, wanted.cu_mask);
    return kSuccess;
  }
  const Status status = call(op::hsa_amd_queue_create, agent, &wanted, 1u);
  if (status == kSuccess && wanted.engine == kEngineCompute && tracing_kernels)
    publish_unseen(Unseen::kQueue);
  if (status == kSuccess && wanted.engine == kEngineCopy && tracing_copies)
    publish_unseen(Unseen::kCopyQueue);
  return status;
}

// After 7.2. Queues of other engines, and of a descriptor that we do not know, are left to the runtime.
Status create_described(Handle agent, QueueDescriptor* descriptors, uint32_t count) {
  if (!descriptors || count == 0) return call(op::hsa_amd_queue_create, agent, descriptors, count);
  Status first_failure = kSuccess;
  for (uint32_t index = 0; index < count; index++) {
    const Status status = create_one_described(agent, descriptors[index]);
    if (first_failure == kSuccess) first_failure = status;
  }
  return first_failure;
}

// After 7.2. The runtime makes these queues itself and shares them out, so none can be intercepted.
Status acquire_counted(Handle agent, uint32_t type, uint32_t priority, void* callback, void* data,
                       uint64_t flags, Queue** queue) {
  const Status status =
      call(op::hsa_amd_counted_queue_acquire, agent, type, priority, callback, data, flags, queue);
  if (status == kSuccess) publish_unseen(Unseen::kQueue);
  return status;
}

Status set_profiling(Queue* queue, int enable) {
  TracedQueue* ours = registry().traced(queue);
  if (ours) ours->program_profiles = enable;
  return call(op::hsa_amd_profiling_set_profiler_enabled, queue, ours ? 1 : enable);
}

// ROCr 7 crashes in hsa_shut_down if a cooperative queue is still held. Only its plain handle can give it
// back, once for itself and once for the intercept queue, which is left behind.
void release_cooperative() {
  auto& all = per_process<CooperativeQueues>();
  const std::lock_guard lock(all.mutex);
  for (auto entry = all.by_agent.begin(); entry != all.by_agent.end();) {
    const CooperativeQueues::Shared shared = entry->second;
    entry = shared.users ? std::next(entry) : all.by_agent.erase(entry);
    if (shared.users) continue;
    discard(shared.intercepted, [&] {
      call(op::hsa_queue_inactivate, shared.intercepted);
      for (int handles = 0; handles < 2; handles++) call(op::hsa_queue_destroy, shared.plain);
    });
  }
}

}  // namespace

void hook(bool trace_kernels, bool trace_copies) {
  tracing_kernels = trace_kernels;
  tracing_copies = trace_copies;
  intercept(op::hsa_queue_create, create);
  intercept(op::hsa_queue_destroy, destroy);
  intercept(op::hsa_amd_queue_create, create_described);
  if (!trace_kernels) return;

  const auto runtime = Library::containing(slots[op::hsa_queue_create]);
  const auto creator = Library::containing(untraced[op::hsa_queue_create]);
  another_tool_makes_queues = !runtime || !creator || runtime->base != creator->base;
  intercept(op::hsa_amd_queue_intercept_create, create_for_tool);
  intercept(op::hsa_amd_counted_queue_acquire, acquire_counted);
  intercept(op::hsa_amd_profiling_set_profiler_enabled, set_profiling);
}

bool harvest(bool thorough) {
  return Dispatches::any_pending() && Dispatches::harvest_all(thorough ? UINT32_MAX : kUsualOvertaking);
}

// Queues that the program never destroyed may still run, so the signals in use are left to the runtime.
void release() {
  release_cooperative();
  registry().each_traced([](TracedQueue& queue) { queue.dispatches.destroy_spare_signals(); });
}

// The runtime's thread may still call a queue's handler, so its TracedQueue stays.
void forget_all() {
  per_process<CooperativeQueues>().by_agent.clear();
  registry().each_traced([](TracedQueue& queue) { queue.dispatches.abandon(); });
  for (const Queue* queue : registry().all()) registry().retire(queue, [] {});
}

bool any_traced() { return registry().any_traced(); }

}  // namespace rocprof_ts::hsa::queues
