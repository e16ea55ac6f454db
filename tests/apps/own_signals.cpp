// Checks what a program can see of its own signals, and prints what the profiling calls answer.
#include <atomic>

#include "hsa_program.h"

namespace {

constexpr int kCount = 40;

// Whenever one has fired, so have all before it.
void expect_in_order(const std::vector<hsa_signal_t>& signals) {
  for (bool all = false; !all; usleep(20)) {
    bool later = all = hsa_signal_load_scacquire(signals.back()) == 0;
    for (size_t index = signals.size(); index-- > 0;) {
      const hsa_signal_value_t value = hsa_signal_load_scacquire(signals[index]);
      EXPECT(value == 0 || (value == 1 && !later));
      later = value == 0;
    }
  }
}

// The GPU is held until everything is submitted, so a launch that waited for it would hang.
void fire_once_in_order(const HsaProgram& program) {
  hsa_queue_t* queue = program.new_queue(64);
  const hsa_signal_t gate = new_signal(), shared = new_signal(2 * kCount + 5);
  std::vector<hsa_signal_t> kernels, copies, chain;
  barrier(queue, gate);
  for (int count = 0; count < kCount; count++) {
    program.launch(queue, kernels.emplace_back(new_signal()));
    program.upload(copies.emplace_back(new_signal()), gate);
  }
  EXPECT(hsa_signal_load_scacquire(kernels[0]) == 1 && hsa_signal_load_scacquire(copies[0]) == 1);
  hsa_signal_store_screlease(gate, 0);
  expect_in_order(copies);
  expect_in_order(kernels);

  hsa_queue_t* roomy = program.new_queue();
  for (int count = 0; count < kCount; count++) {
    program.launch(roomy, shared);
    program.upload(shared);
  }
  await(shared, 5);

  // Kernels and copies in turn, each waiting for the one before.
  for (int count = 0; count < 8; count++) {
    if (count > 0) barrier(roomy, chain.back());
    program.launch(roomy, chain.emplace_back(new_signal()));
    const hsa_signal_t kernel = chain.back();
    program.upload(chain.emplace_back(new_signal()), kernel);
  }
  expect_in_order(chain);

  OK(hsa_queue_destroy(queue));
  OK(hsa_queue_destroy(roomy));
  EXPECT(hsa_signal_load_scacquire(shared) == 5);
  for (const auto& signals : {kernels, copies, chain}) expect_in_order(signals);
}

// The runtime has one thread for all handlers, and this one keeps it until a kernel and a copy have ended.
void wait_in_handler(const HsaProgram& program) {
  struct Work {
    const HsaProgram& program;
    hsa_queue_t* queue;
    hsa_signal_t left;
  };
  const auto handler = [](hsa_signal_value_t, void* data) {
    const Work& work = *static_cast<Work*>(data);
    const hsa_signal_t done = new_signal(2);
    work.program.launch(work.queue, done);
    work.program.upload(done);
    await(done);
    hsa_signal_store_screlease(work.left, 0);
    return false;
  };
  Work work{program, program.new_queue(), new_signal()};
  const hsa_signal_t first = new_signal();
  OK(hsa_amd_signal_async_handler(first, HSA_SIGNAL_CONDITION_EQ, 0, handler, &work));
  program.upload(first);
  await(work.left);
}

// Names an answer by the step in which its times lie. The times of kernels are printed too.
class Steps {
 public:
  explicit Steps(const HsaProgram& program) : program_(program) {}

  template <class Submit>
  void run(const char* name, hsa_signal_t signal, int count, Submit submit) {
    usleep(100);
    steps_.push_back({name, now_ns() - kDriftNs});
    hsa_signal_store_screlease(signal, count);
    submit();
    await(signal);
    hsa_amd_profiling_dispatch_time_t packet{};
    hsa_amd_profiling_async_copy_time_t copy{};
    OK(hsa_amd_profiling_get_dispatch_time(program_.gpu, signal, &packet));
    const hsa_status_t status = hsa_amd_profiling_get_async_copy_time(signal, &copy);
    // A barrier lasts as long as the host happens to keep the GPU from it.
    const bool kernel = llabs(int64_t(packet.end - packet.start) - atoll(getenv("VGPU_KERNEL_NS"))) < 1000;
    printf("%s: %s of %s; copy of %s, status %#x\n", name, kernel ? "kernel" : "packet", step_at(packet.end),
           step_at(copy.end), status);
    if (kernel) fprintf(stderr, "kernel %lu %lu\n", packet.start, packet.end);
  }

 private:
  static constexpr uint64_t kDriftNs = 20'000;
  struct Step {
    const char* name;
    uint64_t start;
  };

  const char* step_at(uint64_t time) const {
    const char* name = "nothing";
    for (const Step& step : steps_) name = time >= step.start && time < now_ns() ? step.name : name;
    return name;
  }

  const HsaProgram& program_;
  std::vector<Step> steps_;
};

void ask_for_times(const HsaProgram& program) {
  hsa_queue_t* queue = program.new_queue();
  hsa_signal_t signal = new_signal();
  Steps steps(program);
  const auto kernel = [&] { program.launch(queue, signal); };
  const auto copy = [&] { program.upload(signal); };
  const auto packet = [&] { barrier(queue, {}, signal); };
  const auto profile = [&](bool on) {
    OK(hsa_amd_profiling_set_profiler_enabled(queue, on));
    OK(hsa_amd_profiling_async_copy_enable(on));
  };
  steps.run("untimed kernel", signal, 1, kernel);
  steps.run("untimed barrier", signal, 1, packet);
  steps.run("untimed copy", signal, 1, copy);
  profile(true);
  steps.run("kernel", signal, 1, kernel);
  steps.run("copy", signal, 1, copy);
  steps.run("barrier", signal, 1, packet);
  steps.run("two kernels", signal, 2, [&] { kernel(), kernel(); });
  steps.run("two copies", signal, 2, [&] { copy(), copy(); });
  profile(false);
  steps.run("kernel, timing off again", signal, 1, kernel);
  steps.run("copy, timing off again", signal, 1, copy);
  // As a rule the new one has the same handle.
  OK(hsa_signal_destroy(signal));
  signal = new_signal();
  steps.run("new signal", signal, 0, [] {});
}

}  // namespace

int main() {
  const HsaProgram program;
  ask_for_times(program);
  fire_once_in_order(program);
  wait_in_handler(program);
}
