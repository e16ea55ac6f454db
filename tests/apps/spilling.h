// A kernel that needs scratch.
#pragma once

__global__ void spilling(int* out, int index) {
  volatile int words[64];
  words[index] = index;
  *out = words[index / 2];
}
