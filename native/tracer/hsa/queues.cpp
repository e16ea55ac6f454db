#include "tracer/hsa/queues.h"

#include "tracer/core/mutex.h"
#include "tracer/hsa/harvester.h"
#include "tracer/hsa/queue_registry.h"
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

struct CooperativeQueues {
  Mutex creating;
};

bool tracing_kernels, another_tool_makes_queues;

QueueRegistry& registry() { return per_process<QueueRegistry>(); }

TracedQueue* traced(const Queue* queue) {
  const QueueRegistry::Entry* entry = registry().find(queue);
  return entry ? entry->traced : nullptr;
}

// False if it is a plain queue.
bool attach(Queue* queue, Handle agent) {
  auto traced = std::make_unique<TracedQueue>(*queue, agent);
  if (call(op::hsa_amd_queue_intercept_register, queue, &TracedQueue::handle, traced.get()) != kSuccess)
    return false;
  call(op::hsa_amd_profiling_set_profiler_enabled, queue, 1);
  registry().add(queue, agent, traced.release());
  harvester::start();
  return true;
}

bool make_intercepted(const Request& request, Queue** queue) {
  // That tool's queue may be an intercept queue, on which we can be the next handler.
  if (another_tool_makes_queues && request.make(op::hsa_queue_create, queue) == kSuccess) {
    if (attach(*queue, request.agent)) return true;
    call(op::hsa_queue_destroy, *queue);
  }
  if (request.make(op::hsa_amd_queue_intercept_create, queue) != kSuccess) return false;
  attach(*queue, request.agent);
  return true;
}

// An agent has one cooperative queue, which the runtime counts references to, but which an intercept queue
// deletes outright. So it gets one intercept queue, which everyone shares and nobody destroys.
bool share_cooperative(const Request& request, Queue** queue) {
  const std::lock_guard lock(per_process<CooperativeQueues>().creating);
  Queue* existing = nullptr;
  registry().each([&](const QueueRegistry::Entry& entry) {
    if (entry.traced && entry.agent == request.agent && entry.traced->queue.type == kCooperativeQueue) {
      existing = &entry.traced->queue;
    }
  });
  if (existing) *queue = existing;
  return existing || make_intercepted(request, queue);
}

Status create(Handle agent, uint32_t size, uint32_t type, void* callback, void* data, uint32_t private_bytes,
              uint32_t group_bytes, Queue** queue) {
  const Request request{agent, size, type, callback, data, private_bytes, group_bytes};
  if (tracing_kernels && queue &&
      (type == kCooperativeQueue ? share_cooperative : make_intercepted)(request, queue)) {
    return kSuccess;
  }
  // This also gives a wrong request the answer that it would get without us.
  const Status status = request.make(op::hsa_queue_create, queue);
  if (status != kSuccess) return status;
  if (tracing_kernels) publish_fact(Fact::kUnseenWork, {uint64_t(Unseen::kQueue)});
  registry().add(*queue, agent, nullptr);
  return status;
}

// A tool that is loaded after us makes the program's queues this way. We are then its next handler.
Status create_for_tool(Handle agent, uint32_t size, uint32_t type, void* callback, void* data,
                       uint32_t private_bytes, uint32_t group_bytes, Queue** queue) {
  const Request request{agent, size, type, callback, data, private_bytes, group_bytes};
  const Status status = request.make(op::hsa_amd_queue_intercept_create, queue);
  if (status == kSuccess) attach(*queue, agent);
  return status;
}

Status destroy(Queue* queue) {
  TracedQueue* ours = traced(queue);
  if (ours) ours->dispatches.harvest(UINT32_MAX);
  if (ours && queue->type == kCooperativeQueue) return kSuccess;
  registry().remove(queue);
  const Status status = call(op::hsa_queue_destroy, queue);
  if (ours) ours->dispatches.destroy_signals();
  delete ours;
  return status;
}

// After 7.0. Queues of other engines, and of a descriptor that we do not know, are left to the runtime.
Status create_described(Handle agent, QueueDescriptor* descriptors, uint32_t count) {
  if (!descriptors || count == 0) return call(op::hsa_amd_queue_create, agent, descriptors, count);
  Status first_failure = kSuccess;
  for (QueueDescriptor* wanted = descriptors; wanted < descriptors + count; wanted++) {
    const Request request{agent,
                          uint32_t(wanted->bytes / sizeof(Packet)),
                          wanted->type,
                          wanted->callback,
                          wanted->callback_data,
                          wanted->private_bytes,
                          UINT32_MAX};
    const bool compute = wanted->engine == 0;
    const auto make = request.type == kCooperativeQueue ? share_cooperative : make_intercepted;
    if (compute && wanted->version == 1 && make(request, &wanted->queue)) {
      call(op::hsa_amd_queue_set_priority, wanted->queue, wanted->priority);
      if (wanted->cu_mask_count)
        call(op::hsa_amd_queue_cu_set_mask, wanted->queue, wanted->cu_mask_count, wanted->cu_mask);
      continue;
    }
    const Status status = call(op::hsa_amd_queue_create, agent, wanted, 1u);
    if (status == kSuccess && compute) publish_fact(Fact::kUnseenWork, {uint64_t(Unseen::kQueue)});
    if (first_failure == kSuccess) first_failure = status;
  }
  return first_failure;
}

// After 7.0. The runtime makes these queues itself and shares them out, so none can be intercepted.
Status acquire_counted(Handle agent, uint32_t type, uint32_t priority, void* callback, void* data,
                       uint64_t flags, Queue** queue) {
  const Status status =
      call(op::hsa_amd_counted_queue_acquire, agent, type, priority, callback, data, flags, queue);
  if (status == kSuccess) publish_fact(Fact::kUnseenWork, {uint64_t(Unseen::kQueue)});
  return status;
}

Status set_profiling(Queue* queue, int enable) {
  TracedQueue* ours = traced(queue);
  if (ours) ours->program_profiles = enable;
  return call(op::hsa_amd_profiling_set_profiler_enabled, queue, ours ? 1 : enable);
}

void claim(const Queue* queue, uint64_t first, uint64_t count) {
  TracedQueue* ours = traced(queue);
  if (Thread* thread = ours ? Thread::current() : nullptr) ours->claim(*thread, first, count);
}

template <Operation kOperation>
uint64_t add_write_index(const Queue* queue, uint64_t count) {
  const auto first = call<uint64_t>(kOperation, queue, count);
  claim(queue, first, count);
  return first;
}

template <Operation kOperation>
uint64_t swap_write_index(const Queue* queue, uint64_t expected, uint64_t next) {
  const auto found = call<uint64_t>(kOperation, queue, expected, next);
  if (found == expected && next > found) claim(queue, found, next - found);
  return found;
}

// A queue's only producer may have written its packets already, so the claim has to come first.
template <Operation kOperation>
void store_write_index(const Queue* queue, uint64_t next) {
  const auto first = call<uint64_t>(op::hsa_queue_load_write_index_relaxed, queue);
  if (next > first) claim(queue, first, next - first);
  call<void>(kOperation, queue, next);
}

template <Operation... kAdds>
void hook_adds() {
  (intercept(kAdds, add_write_index<kAdds>), ...);
}

template <Operation... kSwaps>
void hook_swaps() {
  (intercept(kSwaps, swap_write_index<kSwaps>), ...);
}

}  // namespace

void hook(bool trace_kernels) {
  tracing_kernels = trace_kernels;
  intercept(op::hsa_queue_create, create);
  intercept(op::hsa_queue_destroy, destroy);
  if (!trace_kernels) return;

  const auto runtime = Library::containing(slots[op::hsa_queue_create]);
  const auto creator = Library::containing(untraced[op::hsa_queue_create]);
  another_tool_makes_queues = !runtime || !creator || runtime->base != creator->base;
  intercept(op::hsa_amd_queue_intercept_create, create_for_tool);
  intercept(op::hsa_amd_queue_create, create_described);
  intercept(op::hsa_amd_counted_queue_acquire, acquire_counted);
  intercept(op::hsa_amd_profiling_set_profiler_enabled, set_profiling);
  hook_adds<op::hsa_queue_add_write_index_relaxed, op::hsa_queue_add_write_index_scacquire,
            op::hsa_queue_add_write_index_screlease, op::hsa_queue_add_write_index_scacq_screl>();
  hook_swaps<op::hsa_queue_cas_write_index_relaxed, op::hsa_queue_cas_write_index_scacquire,
             op::hsa_queue_cas_write_index_screlease, op::hsa_queue_cas_write_index_scacq_screl>();
  intercept(op::hsa_queue_store_write_index_relaxed,
            store_write_index<op::hsa_queue_store_write_index_relaxed>);
  intercept(op::hsa_queue_store_write_index_screlease,
            store_write_index<op::hsa_queue_store_write_index_screlease>);
}

bool harvest(bool thorough) {
  bool running = false;
  registry().each([&](const QueueRegistry::Entry& entry) {
    if (entry.traced) running |= entry.traced->dispatches.harvest(thorough ? UINT32_MAX : kUsualOvertaking);
  });
  return running;
}

// Queues that the program never destroyed may still run, so their signals are left to the runtime.
void forget_all() {
  std::vector<const Queue*> left;
  registry().each([&](const QueueRegistry::Entry& entry) { left.push_back(entry.queue); });
  for (const Queue* queue : left) {
    TracedQueue* ours = traced(queue);
    registry().remove(queue);
    if (ours) ours->dispatches.destroy_spare_signals();
  }
}

bool any_traced() {
  bool found = false;
  registry().each([&](const QueueRegistry::Entry& entry) { found |= entry.traced != nullptr; });
  return found;
}

Handle agent_of(const Queue* queue) {
  const QueueRegistry::Entry* entry = registry().find(queue);
  return entry ? entry->agent : 0;
}

}  // namespace rocprof_ts::hsa::queues
