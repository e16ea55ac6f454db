// A user's own OMPT tool. It keeps values in OpenMP's data words, and listens to OpenMP 5.0's target event.
#include <omp-tools.h>
#include <stdio.h>

static int regions, members, targets;

static void parallel_begin(ompt_data_t* task, const ompt_frame_t* frame, ompt_data_t* region) {
  if (region->value == 0) regions++;
  region->value = 42;
}

static void implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t* region) {
  if (endpoint == ompt_scope_begin && region->value == 42) __atomic_add_fetch(&members, 1, __ATOMIC_RELAXED);
}

static void target(ompt_target_t kind, ompt_scope_endpoint_t endpoint) {
  targets += endpoint == ompt_scope_begin;
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t* data) {
  const ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
  set(ompt_callback_parallel_begin, (ompt_callback_t)parallel_begin);
  set(ompt_callback_implicit_task, (ompt_callback_t)implicit_task);
  set(ompt_callback_target, (ompt_callback_t)target);
  return data->value == 7;
}

static void finalize(ompt_data_t* data) {
  printf("tool: %d regions, %d members, %d targets\n", regions, members, targets);
}

ompt_start_tool_result_t* ompt_start_tool(unsigned version, const char* runtime) {
  static ompt_start_tool_result_t tool = {initialize, finalize, {7}};
  return &tool;
}
