// Creates and destroys as many streams as its argument says.
#include <hip/hip_runtime.h>

#include "check.h"

int main(int, char** words) {
  for (int left = atoi(words[1]); left > 0; left--) {
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    OK(hipStreamDestroy(stream));
  }
}
