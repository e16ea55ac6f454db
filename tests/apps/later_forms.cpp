// later_forms joined|device-ring|copy-queue: one more thing that only ROCr after 7.2 can do.
#include <string>

#include "hsa_program.h"
#include "stand-ins/later_rocr.h"

static void copy_joined(const HsaProgram& program) {
  const void* from[] = {program.host, program.host + 4096, program.host + 8192};
  void* to[] = {program.device, program.device + 4096, program.device + 8192};
  const hsa_agent_t agents[] = {program.gpu, program.gpu, program.gpu};
  const uint64_t sizes[] = {1000, 2000, 3000};
  const hsa_signal_t done = new_signal(1);
  const BatchCopy joined{1, 0, 3, 0, done, from, program.cpu, {uintptr_t(agents)}, to, uintptr_t(sizes)};
  OK(hsa_amd_memory_async_batch_copy(&joined, 1, 0, nullptr));
  await(done);
  OK(hsa_signal_load_scacquire(done));
}

int main(int, char** argv) {
  const std::string form = argv[1];
  const HsaProgram program;
  if (form == "joined") {
    copy_joined(program);
  } else {
    QueueDescription wanted{1, 3, form == "copy-queue", 64 * 64, 1};
    OK(hsa_amd_queue_create(program.gpu, &wanted, 1));
    printf("flags %d\n", wanted.flags);
    OK(hsa_queue_destroy(wanted.queue));
  }
  OK(hsa_shut_down());
}
