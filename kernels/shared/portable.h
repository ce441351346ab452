/* Marks a function that compiles both as host C and as CUDA device code. */
#ifndef C3L_KERNELS_SHARED_PORTABLE_H
#define C3L_KERNELS_SHARED_PORTABLE_H

#ifdef __CUDACC__
#define PORTABLE static __host__ __device__ __forceinline__
#else
#define PORTABLE static inline __attribute__((always_inline))
#endif

#endif
