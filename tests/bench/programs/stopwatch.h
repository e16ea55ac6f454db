#pragma once

#include <time.h>

#include <cstdio>

// Nanoseconds. Printed as the `Times` of measure.ts.
struct Times {
  double cpu, wall;
  void print() const { printf("{\"cpu\": %.3f, \"wall\": %.3f}\n", cpu, wall); }
};

class Stopwatch {
 public:
  explicit Stopwatch(clockid_t cpu_clock) : cpu_clock_(cpu_clock) {}

  Times per(long count) const {
    return {double(now(cpu_clock_) - cpu_) / count, double(now(CLOCK_MONOTONIC) - wall_) / count};
  }

 private:
  static long now(clockid_t clock) {
    timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  }

  const clockid_t cpu_clock_;
  const long cpu_ = now(cpu_clock_), wall_ = now(CLOCK_MONOTONIC);
};
