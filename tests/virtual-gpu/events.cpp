#include "events.h"

#include <cerrno>
#include <chrono>
#include <cstring>

namespace vgpu {
namespace {

constexpr uint32_t kWaitForever = 0xffffffff;

bool has_slot(uint32_t id) { return id < KFD_SIGNAL_EVENT_LIMIT; }

// Since KFD 1.14 a signal event's data starts with the last age its waiter saw (0: not tracked).
// Older kernel headers lack the field.
uint64_t last_age(const kfd_event_data& data) {
  uint64_t age;
  memcpy(&age, &data, sizeof age);
  return has_slot(data.event_id) ? age : 0;
}

}  // namespace

int Events::create(kfd_ioctl_create_event_args& args) {
  std::lock_guard lock(mutex_);
  if (args.event_type != KFD_IOC_EVENT_SIGNAL && args.event_type != KFD_IOC_EVENT_DEBUG_EVENT) {
    args.event_id = next_system_id_++;
    args.event_page_offset = 0;
  } else {
    if (!free_slots_.empty()) {
      args.event_id = free_slots_.back();
      free_slots_.pop_back();
    } else if (has_slot(next_slot_)) {
      args.event_id = next_slot_++;
    } else {
      return -ENOSPC;
    }
    args.event_slot_index = args.event_id;
    // The runtime brings its own mailbox page, but only uses it if this is non-zero.
    args.event_page_offset = 1;
  }
  args.event_trigger_data = args.event_id;
  events_.emplace(args.event_id, Event{args.auto_reset != 0});
  return 0;
}

int Events::destroy(uint32_t id) {
  std::lock_guard lock(mutex_);
  auto node = events_.extract(id);
  if (!node) return -EINVAL;
  for (Waiter* waiter : node.mapped().waiters) {
    waiter->event_destroyed = true;
    waiter->wake.notify_one();
  }
  if (has_slot(id)) free_slots_.push_back(id);
  return 0;
}

int Events::set(uint32_t id) {
  std::lock_guard lock(mutex_);
  auto it = events_.find(id);
  if (it == events_.end()) return -EINVAL;
  Event& event = it->second;
  event.age++;
  event.signaled = !event.auto_reset || event.waiters.empty();
  for (Waiter* waiter : event.waiters) {
    waiter->fired.insert(id);
    waiter->set_busy(true);
    waiter->wake.notify_one();
  }
  return 0;
}

int Events::reset(uint32_t id) {
  std::lock_guard lock(mutex_);
  auto it = events_.find(id);
  if (it == events_.end()) return -EINVAL;
  it->second.signaled = false;
  return 0;
}

int Events::wait(kfd_ioctl_wait_events_args& args) {
  auto* list = reinterpret_cast<kfd_event_data*>(args.events_ptr);
  std::unique_lock lock(mutex_);
  args.wait_result = KFD_IOC_WAIT_RESULT_FAIL;
  std::set<uint32_t> ids;
  for (uint32_t i = 0; i < args.num_events; i++) {
    if (!events_.count(list[i].event_id)) return -EINVAL;
    ids.insert(list[i].event_id);
  }

  Waiter waiter;
  for (uint32_t i = 0; i < args.num_events; i++) {
    Event& event = events_.at(list[i].event_id);
    uint64_t seen = last_age(list[i]);
    if (event.signaled || (seen && seen != event.age))
      waiter.fired.insert(list[i].event_id);
    else
      event.waiters.insert(&waiter);
    if (event.auto_reset) event.signaled = false;
  }

  auto ready = [&] {
    return waiter.event_destroyed || waiter.fired.size() >= (args.wait_for_all ? ids.size() : 1);
  };
  count_pass();
  waiter.set_busy(ready());
  if (args.timeout == kWaitForever)
    waiter.wake.wait(lock, ready);
  else
    waiter.wake.wait_for(lock, std::chrono::milliseconds(args.timeout), ready);
  waiter.set_busy(true);

  const bool complete = ready();
  for (uint32_t i = 0; i < args.num_events; i++) {
    auto it = events_.find(list[i].event_id);
    if (it == events_.end()) continue;
    it->second.waiters.erase(&waiter);
    if (complete && waiter.fired.count(it->first) && last_age(list[i]))
      memcpy(&list[i], &it->second.age, sizeof(uint64_t));
  }
  if (waiter.event_destroyed) return -EIO;
  args.wait_result = complete ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
  return 0;
}

}  // namespace vgpu
