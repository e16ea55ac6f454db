// The host's side of offloading. The kernels and copies themselves are timed through HSA.
#include "tracer/ompt/events.h"

namespace rocprof_ts::ompt {
namespace {

void device_initialize(int device, const char* type, Address, Lookup, const char*) {
  publish_event(op::omp_device_initialize, device, Text{type});
}

void device_finalize(int device) { publish_event(op::omp_device_finalize, device); }

void device_load(int device, const char* file, int64_t, Address, size_t bytes, Address host, Address,
                 uint64_t) {
  publish_event(op::omp_device_load, device, Text{file}, bytes, host);
}

void target(uint32_t kind, uint32_t endpoint, int device, Data, Data, Data, Address code) {
  at_endpoint(endpoint, op::omp_target_emi, kind, device, code);
}

void data_op(uint32_t endpoint, Data, Data, Address, uint32_t type, Address source, int source_device,
             Address destination, int destination_device, size_t bytes, Address code) {
  // An allocation has its address only at the end.
  constexpr int kDestinationWord = 3;
  Scope* begun = endpoint == kEnd ? Scopes::of_thread().find(op::omp_target_data_op_emi) : nullptr;
  if (begun) begun->words[kDestinationWord] = first_word(destination);
  at_endpoint(endpoint, op::omp_target_data_op_emi, type, source, source_device, destination,
              destination_device, bytes, code);
}

void submit(uint32_t endpoint, Data, Address, uint32_t teams) {
  at_endpoint(endpoint, op::omp_target_submit_emi, teams);
}

void older_target(uint32_t kind, uint32_t endpoint, int device, Data, uint64_t, Address code) {
  target(kind, endpoint, device, nullptr, nullptr, nullptr, code);
}

void older_data_op(uint64_t, uint64_t, uint32_t type, Address source, int source_device, Address destination,
                   int destination_device, size_t bytes, Address code) {
  data_op(kBegin | kEnd, nullptr, nullptr, nullptr, type, source, source_device, destination,
          destination_device, bytes, code);
}

void older_submit(uint64_t, uint64_t, uint32_t teams) { submit(kBegin | kEnd, nullptr, nullptr, teams); }

// The runtime calls OpenMP 5.0's form of an event only if nobody listens to the newer one.
template <Event kNewer, auto kNewerHandler, Event kOlder, auto kOlderHandler>
void listen_as_their_tool_does(bool wanted) {
  if (their_callbacks[kOlder] && !their_callbacks[kNewer]) return listen<kOlder, kOlderHandler>(wanted);
  listen<kNewer, kNewerHandler>(wanted);
}

}  // namespace

void listen_to_devices() {
  listen<kDeviceInitialize, device_initialize>(wants(op::omp_device_initialize));
  listen<kDeviceFinalize, device_finalize>(wants(op::omp_device_finalize));
  listen<kDeviceLoad, device_load>(wants(op::omp_device_load));
  listen_as_their_tool_does<kTargetEmi, target, kTarget, older_target>(wants(op::omp_target_emi));
  listen_as_their_tool_does<kTargetDataOpEmi, data_op, kTargetDataOp, older_data_op>(
      wants(op::omp_target_data_op_emi));
  listen_as_their_tool_does<kTargetSubmitEmi, submit, kTargetSubmit, older_submit>(
      wants(op::omp_target_submit_emi));
}

}  // namespace rocprof_ts::ompt
