#pragma once

#include <cstdio>

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define SHOW_LAUNCH(...) SHOW(((__VA_ARGS__), cudaGetLastError()))

#ifdef __CUDACC_RDC__
__host__ __device__
#endif
inline void show(const char* call, cudaError_t error) {
  printf("%s: %s\n", call, cudaGetErrorName(error));
}
