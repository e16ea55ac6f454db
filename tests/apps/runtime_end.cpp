// runtime_end WAY: shuts HSA down in a state that tracing makes harder. Does it all twice.
#include <string>

#include "hsa_program.h"

// Kernels are still running, and the queue is left to the runtime.
static void running(const HsaProgram& program) {
  hsa_queue_t* queue = program.new_queue();
  for (int count = 0; count < 5; count++) program.launch(queue);
}

// Only the last of two hsa_shut_down calls ends the runtime.
static void nested(const HsaProgram& program) {
  hsa_queue_t* queue = program.new_queue();
  const hsa_signal_t done = new_signal(5);
  for (int count = 0; count < 5; count++) {
    OK(hsa_init());
    program.launch(queue, done);
    OK(hsa_shut_down());
  }
  await(done);
  OK(hsa_queue_destroy(queue));
}

// The agent's cooperative queue has two users at once, then none, then one again.
static void cooperative(const HsaProgram& program) {
  for (const int users : {2, 3}) {
    std::vector<hsa_queue_t*> queues(users);
    const hsa_signal_t done = new_signal(users);
    for (hsa_queue_t*& queue : queues) {
      OK(hsa_queue_create(program.gpu, 64, HSA_QUEUE_TYPE_COOPERATIVE, nullptr, nullptr, 0, 0, &queue));
      program.launch(queue, done);
    }
    await(done);
    for (hsa_queue_t* queue : queues) OK(hsa_queue_destroy(queue));
    OK(hsa_signal_destroy(done));
  }
}

int main(int, char** argv) {
  const std::string way = argv[1];
  for (int round = 0; round < 2; round++) {
    const HsaProgram program;
    (way == "running" ? running : way == "nested" ? nested : cooperative)(program);
    OK(hsa_shut_down());
  }
}
