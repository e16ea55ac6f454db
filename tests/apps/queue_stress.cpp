// queue_stress SEED ROUNDS: in each round, some threads put batches of packets on one queue. Sizes, counts
// and manners all come from the seed. Prints a line of JSON for each kernel, whose grid is its tag.
#include <algorithm>
#include <atomic>
#include <future>
#include <random>
#include <thread>

#include "hsa_program.h"

namespace {

using Random = std::mt19937;

uint32_t below(Random& random, uint32_t limit) { return random() % limit; }

std::atomic<uint32_t> last_tag{0};

uint64_t reserve(hsa_queue_t* queue, uint64_t count, Random& random) {
  if (below(random, 2)) return hsa_queue_add_write_index_screlease(queue, count);
  for (;;) {
    const uint64_t first = hsa_queue_load_write_index_scacquire(queue);
    if (hsa_queue_cas_write_index_scacq_screl(queue, first, first + count) == first) return first;
  }
}

bool has_room(hsa_queue_t* queue, uint64_t index) {
  return index - hsa_queue_load_read_index_scacquire(queue) < queue->size;
}

void submit_batch(const HsaProgram& program, hsa_queue_t* queue, uint32_t count, hsa_signal_t done,
                  Random& random) {
  const uint32_t percent_barriers = below(random, 3) * 15, percent_signals = below(random, 3) * 50;
  const uint32_t ring_every = below(random, 3) ? count : 1 + below(random, count);
  const uint64_t first = reserve(queue, count, random);
  for (uint64_t index = first; index < first + count; index++) {
    // What is written must be rung before a wait for room.
    if (!has_room(queue, index) && index > first)
      hsa_signal_store_screlease(queue->doorbell_signal, index - 1);
    while (!has_room(queue, index)) usleep(20);
    const bool is_last = index + 1 == first + count;
    const hsa_signal_t signal = is_last || below(random, 100) < percent_signals ? done : hsa_signal_t{};
    if (signal.handle) hsa_signal_add_relaxed(signal, 1);
    if (below(random, 100) < percent_barriers) {
      write_packet(queue, index, barrier_packet({}, signal));
    } else {
      const uint32_t tag = ++last_tag;
      write_packet(queue, index, program.kernel_packet(signal, tag));
      printf("{\"tag\":%u,\"thread\":%d,\"gpu\":1}\n", tag, thread_id());
    }
    if (is_last || (index + 1 - first) % ring_every == 0)
      hsa_signal_store_screlease(queue->doorbell_signal, index);
  }
}

void produce(const HsaProgram& program, hsa_queue_t* queue, uint32_t packets, uint32_t seed) {
  Random random(seed);
  const hsa_signal_t done = new_signal(0);
  while (packets > 0) {
    const uint32_t sizes[] = {1, 1 + below(random, 8), 255 + below(random, 400), queue->size,
                              1 + below(random, 2 * queue->size)};
    const uint32_t count = std::min(packets, sizes[below(random, std::size(sizes))]);
    submit_batch(program, queue, count, done, random);
    packets -= count;
    if (below(random, 4) == 0) await(done);
  }
  await(done);
  OK(hsa_signal_destroy(done));
}

}  // namespace

int main(int, char** argv) {
  Random random(atoi(argv[1]));
  const HsaProgram program;
  // Every thread stays to the end. The collector passes an ended thread's ring on, which ThreadSanitizer
  // cannot see.
  std::promise<void> end;
  const std::shared_future<void> ended = end.get_future();
  std::vector<std::thread> threads;
  for (int round = 0; round < atoi(argv[2]); round++) {
    hsa_queue_t* queue = program.new_queue(64 << below(random, 6));
    const uint32_t thread_count = 1 << below(random, 5),
                   packets = std::max(3 * queue->size, 3000u) / thread_count;
    std::vector<std::future<void>> producing;
    for (uint32_t index = 0; index < thread_count; index++) {
      std::packaged_task<void()> task([&, seed = random()] { produce(program, queue, packets, seed); });
      producing.push_back(task.get_future());
      threads.emplace_back([ended, task = std::move(task)]() mutable {
        task();
        ended.wait();
      });
    }
    for (std::future<void>& producer : producing) producer.wait();
    EXPECT(hsa_queue_load_write_index_relaxed(queue) == packets * thread_count);
    OK(hsa_queue_destroy(queue));
  }
  end.set_value();
  for (std::thread& thread : threads) thread.join();
  OK(hsa_shut_down());
}
