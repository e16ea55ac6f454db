// work_in_flight exit|shut-down|destroy-queue running|stuck|done: ends something while the GPU has work.
#include <string>

#include "hsa_program.h"

int main(int, char** argv) {
  const std::string ending = argv[1], work = argv[2];
  // A second round shows that nothing of the first is left behind.
  for (int round = 0; round < 2; round++) {
    const HsaProgram program;
    hsa_queue_t* queue = program.new_queue();
    const hsa_signal_t gate = new_signal(work == "stuck"), kernels = new_signal(20), copies = new_signal(20);
    barrier(queue, gate);
    for (int count = 0; count < 20; count++) {
      program.launch(queue, kernels);
      program.upload(copies, ending == "exit" ? gate : hsa_signal_t{});
    }
    if (ending == "exit") return 0;
    // The runtime frees a copy engine's ring under it.
    await(copies);
    if (work == "done") await(kernels);
    if (ending == "destroy-queue") {
      OK(hsa_queue_destroy(queue));
      for (hsa_signal_t signal : {gate, kernels, copies}) OK(hsa_signal_destroy(signal));
    }
    OK(hsa_shut_down());
  }
}
