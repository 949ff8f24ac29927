// Where a thread stands in its grid, and the barrier across all of it.
#pragma once

// build/headers.rs reads the kernels without CUDA's headers, and finds them by the word KERNEL.
#ifndef BINDINGS
#include <cooperative_groups.h>
#define KERNEL extern "C" __global__ void
#endif

using u8 = unsigned char;
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

#define DEVICE __device__ __forceinline__

constexpr u32 WARP = 32;
constexpr u32 ALL_LANES = 0xffffffffu;

DEVICE u32 lane() { return threadIdx.x % WARP; }
DEVICE u32 grid_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
DEVICE u32 grid_threads() { return gridDim.x * blockDim.x; }
DEVICE u32 grid_warp() { return grid_thread() / WARP; }
DEVICE u32 grid_warps() { return grid_threads() / WARP; }

// Numbers the threads so that consecutive warps are in different blocks, and a little work reaches
// every multiprocessor.
DEVICE u32 spread_thread() { return (threadIdx.x / WARP * gridDim.x + blockIdx.x) * WARP + lane(); }

// Only in a cooperative launch. Plain loads then see every earlier write, and a counter that all
// threads read is best read so: through L1, it costs the L2 cache one request a multiprocessor.
DEVICE void grid_barrier() { cooperative_groups::this_grid().sync(); }

// A value that other blocks may be writing; never served from this block's L1 cache.
template <class T>
DEVICE T load_fresh(const T* address) { return __ldcg(address); }
