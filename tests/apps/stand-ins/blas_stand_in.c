// Stands in for hipBLAS and rocBLAS, whose kernels are a download of 280 MB. llama.cpp links both, but
// multiplies Q4_0 weights with kernels of its own. So any function that would do work ends the program.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void rocblas_initialize(void) {}

int rocblas_get_version_string_size(size_t* size) {
  *size = sizeof "4.4.0";
  return 0;
}

int rocblas_get_version_string(char* text, size_t size) {
  strncpy(text, "4.4.0", size);
  return 0;
}

#define UNREACHED(name)                                    \
  void name(void) {                                        \
    fputs("The BLAS stand-in has no " #name "\n", stderr); \
    abort();                                               \
  }

UNREACHED(hipblasCreate)
UNREACHED(hipblasDestroy)
UNREACHED(hipblasSetStream)
UNREACHED(hipblasGemmEx)
UNREACHED(hipblasGemmBatchedEx)
UNREACHED(hipblasGemmStridedBatchedEx)
UNREACHED(hipblasSgemm)
UNREACHED(hipblasSgemmBatched)
UNREACHED(hipblasSgemmStridedBatched)
UNREACHED(hipblasStrsmBatched)
