// later_calls VERSION: makes queues, kernels and copies as only ROCr after 7.2 can, with descriptors of
// that version. Only version 1 is known today.
#include "hsa_program.h"
#include "stand-ins/later_rocr.h"

int main(int, char** argv) {
  const auto version = uint16_t(atoi(argv[1]));
  const HsaProgram program;
  QueueDescription wanted[] = {{version, 0, 0, 64 * 64, 1}, {version, 0, 0, 64 * 256, 2}, {}};
  OK(hsa_amd_queue_create(program.gpu, wanted, 2));
  EXPECT(wanted[0].queue->size == 64 && wanted[1].queue->size == 256);
  EXPECT(hsa_amd_queue_create(program.gpu, wanted + 2, 1) == HSA_STATUS_ERROR_INVALID_ARGUMENT);

  const hsa_signal_t done = new_signal(4);
  program.launch(wanted[0].queue, done, 7);
  submit(wanted[1].queue,
         VendorDispatch{
             0, 3, 3, {8, 4, 2}, 0, 5, 3, 2, {2, 3, 4}, 0, 0, 0, program.kernel, program.host, {}, done});

  const BatchCopy copies[] = {
      {version, 0, 0, 0, done, program.host, program.cpu, program.gpu, program.device, 1000},
      {version, 0, 0, 0, done, program.device + 4096, program.gpu, program.cpu, program.host + 4096, 2000}};
  OK(hsa_amd_memory_async_batch_copy(copies, 2, 0, nullptr));
  await(done);
  EXPECT(copies[0].done.handle == done.handle);
  for (int index : {0, 1}) OK(hsa_queue_destroy(wanted[index].queue));
  OK(hsa_signal_load_scacquire(done));
  OK(hsa_shut_down());
}
