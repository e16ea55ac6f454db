// A pure HSA program. Arguments: a code object that has the kernel `even`, and what to do.
#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <signal.h>

#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

static std::vector<hsa_agent_t> agents;  // the CPU, then the GPUs
static uint64_t kernel_object;
constexpr auto kZero = HSA_SIGNAL_CONDITION_EQ;
constexpr auto kBlocked = HSA_WAIT_STATE_BLOCKED;

static void load_kernel(const char* path) {
  hsa_code_object_reader_t reader;
  hsa_executable_t executable;
  hsa_executable_symbol_t symbol;
  OK(hsa_code_object_reader_create_from_file(open(path, O_RDONLY), &reader));
  OK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr,
                               &executable));
  OK(hsa_executable_load_agent_code_object(executable, agents[1], reader, nullptr, nullptr));
  OK(hsa_executable_freeze(executable, nullptr));
  OK(hsa_executable_get_symbol_by_name(executable, "even.kd", &agents[1], &symbol));
  OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel_object));
}

static hsa_signal_t new_signal(int64_t value) {
  hsa_signal_t signal;
  OK(hsa_signal_create(value, 0, nullptr, &signal));
  return signal;
}

static void wait_for(hsa_signal_t signal) {
  while (hsa_signal_wait_scacquire(signal, kZero, 0, UINT64_MAX, kBlocked) != 0) continue;
}

static hsa_queue_t* new_queue() {
  hsa_queue_t* queue;
  OK(hsa_queue_create(agents[1], 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, UINT32_MAX, UINT32_MAX, &queue));
  return queue;
}

// The kernel's tag is its slot's index plus one.
static void fill(hsa_queue_t* queue, uint64_t index, hsa_signal_t done) {
  while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size) usleep(100);
  auto& packet = static_cast<hsa_kernel_dispatch_packet_t*>(queue->base_address)[index % queue->size];
  packet = {HSA_PACKET_TYPE_INVALID, 1,       1, 1,   1, 0, uint32_t(index + 1), 1, 1, 0, 0,
            kernel_object,           nullptr, 0, done};
  printf("{\"tag\":%lu,\"thread\":%d,\"gpu\":0}\n", index + 1, thread_id());
  __atomic_store_n(&packet.header, HSA_PACKET_TYPE_KERNEL_DISPATCH | 1 << HSA_PACKET_HEADER_BARRIER,
                   __ATOMIC_RELEASE);
}

// Each way has a thread that fills two slots, and the main thread rings for them all.
static void every_index_call() {
  hsa_queue_t* queue = new_queue();
  const hsa_signal_t done = new_signal(20);
  uint64_t next = 0;
  const auto produce = [&](auto reserve) {
    std::thread([&] {
      reserve();
      for (int slot = 0; slot < 2; slot++) fill(queue, next++, done);
    }).join();
  };
  for (auto add : {hsa_queue_add_write_index_relaxed, hsa_queue_add_write_index_scacquire,
                   hsa_queue_add_write_index_screlease, hsa_queue_add_write_index_scacq_screl})
    produce([&] { EXPECT(add(queue, 2) == next); });
  for (auto swap : {hsa_queue_cas_write_index_relaxed, hsa_queue_cas_write_index_scacquire,
                    hsa_queue_cas_write_index_screlease, hsa_queue_cas_write_index_scacq_screl}) {
    produce([&] { EXPECT(swap(queue, next, next + 2) == next); });
    EXPECT(swap(queue, next - 2, next) == next);  // fails, so it reserves nothing
  }
  for (auto store : {hsa_queue_store_write_index_relaxed, hsa_queue_store_write_index_screlease})
    produce([&] { store(queue, next + 2); });
  hsa_signal_store_screlease(queue->doorbell_signal, next - 1);
  wait_for(done);
  OK(hsa_queue_destroy(queue));
}

// Far more threads than slots, all of which have reserved one before any is filled.
static void more_threads_than_slots() {
  constexpr int kThreads = 200;
  hsa_queue_t* queue = new_queue();
  const hsa_signal_t done = new_signal(kThreads), reserved = new_signal(kThreads);
  std::vector<std::thread> threads(kThreads);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      const uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
      hsa_signal_subtract_relaxed(reserved, 1);
      while (hsa_signal_load_relaxed(reserved) > 0) usleep(5000);
      fill(queue, index, done);
      hsa_signal_store_screlease(queue->doorbell_signal, index);
    });
  }
  for (std::thread& thread : threads) thread.join();
  wait_for(done);
}

static char* allocate(int agent) {
  hsa_amd_memory_pool_t pool;
  hsa_amd_agent_iterate_memory_pools(
      agents[agent],
      [](hsa_amd_memory_pool_t found, void* first) {
        *static_cast<hsa_amd_memory_pool_t*>(first) = found;
        return HSA_STATUS_INFO_BREAK;
      },
      &pool);
  void* memory;
  OK(hsa_amd_memory_pool_allocate(pool, 1 << 20, 0, &memory));
  OK(hsa_amd_agents_allow_access(agents.size() - 1, &agents[1], nullptr, memory));
  return static_cast<char*>(memory);
}

// Each of the three calls between each pair of agents that it serves.
static void every_copy() {
  size_t bytes = 4096;
  for (int from : {0, 1, 2}) {
    for (int to : {0, 1, 2}) {
      char *source = allocate(from), *target = allocate(to);
      const auto copy = [&](const char* call, auto submit) {
        const hsa_signal_t done = new_signal(1);
        bytes += 64;
        const uint64_t before = now_ns();
        OK(submit(done));
        wait_for(done);
        printf(
            R"({"call":"%s","from":%d,"to":%d,"bytes":%zu,"source":%lu,"target":%lu,"before":"%lu","after":"%lu"})"
            "\n",
            call, from, to, bytes, uintptr_t(source), uintptr_t(target), before, now_ns());
      };
      copy("hsa_amd_memory_async_copy", [&](hsa_signal_t done) {
        return hsa_amd_memory_async_copy(target, agents[to], source, agents[from], bytes, 0, nullptr, done);
      });
      // Neither of these is a copy.
      OK(hsa_amd_memory_async_copy(target, agents[to], source, agents[from], 0, 0, nullptr, new_signal(1)));
      EXPECT(
          hsa_amd_memory_async_copy(nullptr, agents[to], source, agents[from], 1, 0, nullptr, new_signal(1)));
      if (from == 0 && to == 0) continue;
      copy("hsa_amd_memory_async_copy_on_engine", [&](hsa_signal_t done) {
        uint32_t free = 1;
        if (from != to) OK(hsa_amd_memory_copy_engine_status(agents[to], agents[from], &free));
        return hsa_amd_memory_async_copy_on_engine(target, agents[to], source, agents[from], bytes, 0,
                                                   nullptr, done, hsa_amd_sdma_engine_id_t(free & -free),
                                                   true);
      });
      copy("hsa_amd_memory_async_copy_rect", [&](hsa_signal_t done) {
        const hsa_pitched_ptr_t to_rows{target, 4096, 1 << 16}, from_rows{source, 8192, 1 << 16};
        const hsa_dim3_t corner{0, 0, 0}, range{uint32_t(bytes / 8), 4, 2};
        return hsa_amd_memory_async_copy_rect(&to_rows, &corner, &from_rows, &corner, &range,
                                              agents[from ? from : to],
                                              hsa_amd_copy_direction_t(2 * !!from + !!to), 0, nullptr, done);
      });
    }
  }
}

static void wait_and_die(const std::string& call) {
  hsa_queue_t* queue = new_queue();
  hsa_signal_t done = new_signal(1), which;
  hsa_signal_group_t group;
  OK(hsa_signal_group_create(1, &done, 1, &agents[0], &group));
  hsa_signal_condition_t condition = kZero;
  hsa_signal_value_t zero = 0, value;
  const std::map<std::string, std::function<void()>> waits = {
      {"hsa_signal_wait_scacquire", [&] { wait_for(done); }},
      {"hsa_signal_load_relaxed",
       [&] {
         while (hsa_signal_load_relaxed(done)) usleep(10);
       }},
      {"hsa_signal_group_wait_any_scacquire",
       [&] { OK(hsa_signal_group_wait_any_scacquire(group, &condition, &zero, kBlocked, &which, &value)); }},
      {"hsa_amd_signal_wait_any",
       [&] { OK(hsa_amd_signal_wait_any(1, &done, &condition, &zero, UINT64_MAX, kBlocked, &value)); }},
  };
  for (int left = 49; left >= 0; left--)
    fill(queue, hsa_queue_add_write_index_relaxed(queue, 1), left ? hsa_signal_t{} : done);
  fflush(stdout);
  hsa_signal_store_screlease(queue->doorbell_signal, 49);
  waits.at(call)();
  raise(SIGKILL);
}

int main(int, char** argv) {
  OK(hsa_init());
  OK(hsa_iterate_agents(
      [](hsa_agent_t agent, void*) {
        agents.push_back(agent);
        return HSA_STATUS_SUCCESS;
      },
      nullptr));
  load_kernel(argv[1]);
  const std::string what = argv[2];
  if (what == "indexes")
    every_index_call();
  else if (what == "crowd")
    more_threads_than_slots();
  else if (what == "copies")
    every_copy();
  else
    wait_and_die(what);
  OK(hsa_shut_down());
}
