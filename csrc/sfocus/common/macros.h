#pragma once

// Marks a function that the CPU and the CUDA kernels share.
#ifdef __CUDACC__
#define SFOCUS_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define SFOCUS_HOST_DEVICE inline __attribute__((always_inline))
#endif
