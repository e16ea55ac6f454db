#include <utility>

#include "tracer/ompt/events.h"

namespace rocprof_ts::ompt {
namespace {

void thread_begin(uint32_t type, Data) { publish_event(op::omp_thread_begin, type); }

void thread_end(Data thread) {
  Scopes::end_thread();
  publish_event(op::omp_thread_end, thread);
}

void parallel_begin(Data, Address, Data, uint32_t requested, uint32_t flags, Address code) {
  open(op::omp_parallel_begin, requested, flags, code);
}

void parallel_end(Data, Data, uint32_t flags, Address code) {
  Scopes& scopes = Scopes::of_thread();
  scopes.close(scopes.find(op::omp_parallel_begin));
  publish_event(op::omp_parallel_end, flags, code);
}

void implicit_task(uint32_t endpoint, Data team, Data, uint32_t size, uint32_t index, uint32_t flags) {
  Scopes& scopes = Scopes::of_thread();
  if (endpoint == kEnd) return scopes.close_implicit_task();
  // A thread's initial task is all the rest of its life, and would enclose everything.
  Scope& scope = (flags & kInitialTask) && size <= 1 ? scopes.open_unrecorded(op::omp_implicit_task)
                                                     : open(op::omp_implicit_task, size, index, flags);
  if (size <= 1) return;
  if (index == 0) scope.subject = team;
  if (index > 0) scopes.join(team);
}

// Code from GCC does not say where `single` ends. It has ended when what cannot be inside it begins.
void end_single() {
  Scopes& scopes = Scopes::of_thread();
  const Scope* scope = scopes.innermost();
  if (scope && scope->span.operation == op::omp_work && scope->words[0] == kSingleExecutor)
    scopes.close(scope);
}

void work(uint32_t type, uint32_t endpoint, Data, Data, uint64_t count, Address code) {
  if (endpoint == kBegin && type != kTaskloop) end_single();
  at_endpoint(endpoint, op::omp_work, type, count, code);
}

template <Operation kOperation>
void sync_region(uint32_t kind, uint32_t endpoint, Data, Data, Address code) {
  if (endpoint == kBegin && kind != kTaskwait && kind != kTaskgroup) end_single();
  at_endpoint(endpoint, kOperation, kind, code);
}

void masked(uint32_t endpoint, Data, Data, Address code) { at_endpoint(endpoint, op::omp_masked, code); }
void dispatch(Data, Data, uint32_t kind, uint64_t) { publish_event(op::omp_dispatch, kind); }
void flush(Data, Address code) { publish_event(op::omp_flush, code); }
void cancel(Data, uint32_t flags, Address code) { publish_event(op::omp_cancel, flags, code); }

void task_create(Data, Address, Data task, uint32_t flags, int has_dependences, Address code) {
  publish_event(op::omp_task_create, task, flags, has_dependences, code);
}

// The record lasts for as long as `next` runs on this thread.
void task_schedule(Data prior, uint32_t status, Data next) {
  Scopes& scopes = Scopes::of_thread();
  const Scope* running = scopes.find(op::omp_task_schedule);
  if (running && running->subject != prior) running = nullptr;
  if (status == kComplete || status == kCancelled || status == kDetach) return scopes.close(running);
  if (status != kSwitch && status != kYield) return;
  // An untied task gives the thread back between its parts.
  if (running && running->resumes == next) return scopes.close(running);
  Scope& scope = open(op::omp_task_schedule, prior, status, next);
  scope.subject = next;
  scope.resumes = prior;
}

void dependences(Data task, Address, int count) { publish_event(op::omp_dependences, task, count); }
void task_dependence(Data source, Data sink) { publish_event(op::omp_task_dependence, source, sink); }

void lock_init(uint32_t kind, uint32_t hint, uint32_t, uint64_t mutex, Address code) {
  publish_event(op::omp_lock_init, kind, hint, mutex, code);
}

void mutex_acquire(uint32_t kind, uint32_t hint, uint32_t, uint64_t mutex, Address code) {
  publish_event(op::omp_mutex_acquire, kind, hint, mutex, code);
  Scopes::of_thread().asked_for_mutex =
      session::mode(op::omp_mutex_acquired) & kRecord ? session::ticks() : 0;
}

// The record lasts for as long as the thread waited.
void mutex_acquired(uint32_t kind, uint64_t mutex, Address code) {
  Scopes& scopes = Scopes::of_thread();
  if (const uint64_t since = std::exchange(scopes.asked_for_mutex, 0))
    scopes.close(&scopes.open(op::omp_mutex_acquired, {kind, mutex, first_word(code)}, since));
}

template <Operation kOperation>
void mutex_event(uint32_t kind, uint64_t mutex, Address code) {
  publish_event(kOperation, kind, mutex, code);
}

void error(uint32_t severity, const char* message, size_t length, Address code) {
  const std::string text = message ? std::string(message, strnlen(message, length)) : "";
  publish_event(op::omp_error, severity, Text{text.c_str()}, code);
}

}  // namespace

void listen_to_host() {
  listen<kThreadBegin, thread_begin>(wants(op::omp_thread_begin));
  listen<kThreadEnd, thread_end>(true);
  listen<kParallelBegin, parallel_begin>(wants(op::omp_parallel_begin));
  listen<kParallelEnd, parallel_end>(wants(op::omp_parallel_begin, op::omp_parallel_end));
  listen<kImplicitTask, implicit_task>(wants(op::omp_implicit_task, op::omp_work, op::omp_task_schedule,
                                             op::omp_sync_region, op::omp_sync_region_wait));
  listen<kWork, work>(wants(op::omp_work));
  listen<kSyncRegion, sync_region<op::omp_sync_region>>(wants(op::omp_sync_region, op::omp_work));
  listen<kSyncRegionWait, sync_region<op::omp_sync_region_wait>>(wants(op::omp_sync_region_wait));
  listen<kReduction, sync_region<op::omp_reduction>>(wants(op::omp_reduction));
  listen<kMasked, masked>(wants(op::omp_masked));
  listen<kDispatch, dispatch>(wants(op::omp_dispatch));
  listen<kFlush, flush>(wants(op::omp_flush));
  listen<kCancel, cancel>(wants(op::omp_cancel));
  listen<kTaskCreate, task_create>(wants(op::omp_task_create));
  listen<kTaskSchedule, task_schedule>(wants(op::omp_task_schedule));
  listen<kDependences, dependences>(wants(op::omp_dependences));
  listen<kTaskDependence, task_dependence>(wants(op::omp_task_dependence));
  listen<kLockInit, lock_init>(wants(op::omp_lock_init));
  listen<kLockDestroy, mutex_event<op::omp_lock_destroy>>(wants(op::omp_lock_destroy));
  listen<kMutexAcquire, mutex_acquire>(wants(op::omp_mutex_acquire, op::omp_mutex_acquired));
  listen<kMutexAcquired, mutex_acquired>(wants(op::omp_mutex_acquired));
  listen<kMutexReleased, mutex_event<op::omp_mutex_released>>(wants(op::omp_mutex_released));
  listen<kNestLock, mutex_event<op::omp_nest_lock>>(wants(op::omp_nest_lock));
  listen<kError, error>(wants(op::omp_error));
}

}  // namespace rocprof_ts::ompt
