// Kokkos on the host. The body of "clear" starts a real kernel, where a HIP backend would launch its own.
#include <hip/hip_runtime_api.h>

#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>
#include <cstdio>

int main(int count, char** words) {
  const Kokkos::ScopeGuard guard(count, words);
  using Range = Kokkos::RangePolicy<Kokkos::Serial>;
  void* memory;
  if (hipMalloc(&memory, 4096) != hipSuccess) return 1;
  Kokkos::Profiling::ProfilingSection section("section");
  long sum = 0;
  for (int step = 0; step < 3; step++) {
    section.start();
    Kokkos::Profiling::pushRegion("step");
    Kokkos::parallel_for("clear", Range(0, 1), [=](int) { (void)hipMemset(memory, 0, 4096); });
    section.stop();
    Kokkos::parallel_reduce("sum", Range(0, 10), [](int index, long& part) { part += index; }, sum);
    Kokkos::parallel_scan("prefix", Range(0, 10), [](int index, long& part, bool) { part += index; });
    Kokkos::Profiling::popRegion();
  }
  Kokkos::Profiling::markEvent("done");
  printf("%ld\n", sum);
  return hipDeviceSynchronize();
}
