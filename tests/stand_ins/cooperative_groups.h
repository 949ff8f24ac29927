// What our kernels use of CUDA C++, for the CPU. Each thread of a block is a coroutine, which runs
// until it must wait for its warp or its block. Blocks run one after another, so the driver's
// stand-in allows a cooperative launch only one.
#pragma once

#include <math.h>
#include <string.h>
#include <ucontext.h>

#include <functional>
#include <vector>

#define __CUDACC__
#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ thread_local

struct uint4 {
    unsigned x, y, z, w;
};
struct ulonglong2 {
    unsigned long long x, y;
};
inline ulonglong2 make_ulonglong2(unsigned long long x, unsigned long long y) { return {x, y}; }
inline thread_local uint4 threadIdx, blockIdx, blockDim, gridDim;

namespace simt {

// A thread that has ended is not waited for.
struct Barrier {
    unsigned members = 0, arrived = 0, round = 0;
    void open_if_full() {
        if (arrived == members) arrived = 0, round++;
    }
};

struct Warp {
    Barrier barrier;
    unsigned long long values[2][32] = {};
};

struct Thread {
    ucontext_t context;
    Barrier* awaited;
    unsigned round;
    bool has_ended;
};

constexpr unsigned MOST_THREADS = 1024, STACK_BYTES = 64 << 10;

struct Block {
    ucontext_t scheduler;
    Barrier barrier;
    Warp warps[MOST_THREADS / 32];
    Thread threads[MOST_THREADS];
    const std::function<void()>* kernel;
    char stacks[MOST_THREADS][STACK_BYTES];
};
inline thread_local Block* block;

inline Warp& warp() { return block->warps[threadIdx.x / 32]; }

inline void wait(Barrier& barrier) {
    Thread& thread = block->threads[threadIdx.x];
    thread.awaited = &barrier, thread.round = barrier.round;
    barrier.arrived++, barrier.open_if_full();
    if (barrier.round == thread.round) swapcontext(&thread.context, &block->scheduler);
}

inline void run_thread() {
    (*block->kernel)();
    block->threads[threadIdx.x].has_ended = true;
    for (Barrier* barrier : {&warp().barrier, &block->barrier}) barrier->members--, barrier->open_if_full();
}

inline void launch(unsigned blocks, unsigned threads, const std::function<void()>& kernel) {
    block = new Block;
    block->kernel = &kernel, gridDim.x = blocks, blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++) {
            Thread& thread = block->threads[threadIdx.x];
            thread.awaited = nullptr, thread.has_ended = false;
            getcontext(&thread.context);
            thread.context.uc_stack.ss_sp = block->stacks[threadIdx.x];
            thread.context.uc_stack.ss_size = STACK_BYTES;
            thread.context.uc_link = &block->scheduler;
            makecontext(&thread.context, run_thread, 0);
            warp().barrier.members++, block->barrier.members++;
        }
        while (block->barrier.members > 0) {
            for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++) {
                Thread& thread = block->threads[threadIdx.x];
                const bool waits = thread.awaited && thread.awaited->round == thread.round;
                if (!thread.has_ended && !waits) swapcontext(&block->scheduler, &thread.context);
            }
        }
    }
    delete block;
}

// Every lane's value. Two rows take turns, since a lane may be one exchange ahead of the others.
template <class T>
const unsigned long long* of_all_lanes(T value) {
    unsigned long long* row = warp().values[warp().barrier.round % 2];
    row[threadIdx.x % 32] = 0;
    memcpy(&row[threadIdx.x % 32], &value, sizeof value);
    wait(warp().barrier);
    return row;
}

}  // namespace simt

inline void __syncwarp() { simt::wait(simt::warp().barrier); }
inline void __syncthreads() { simt::wait(simt::block->barrier); }

namespace cooperative_groups {
struct this_grid {
    void sync() { __syncthreads(); }
};
}  // namespace cooperative_groups

inline unsigned __ballot_sync(unsigned, bool holds) {
    const unsigned long long* all = simt::of_all_lanes(holds);
    unsigned ballot = 0;
    for (unsigned lane = 0; lane < 32; lane++) ballot |= all[lane] << lane;
    return ballot;
}
inline bool __any_sync(unsigned lanes, bool holds) { return __ballot_sync(lanes, holds); }
template <class T> T __shfl_sync(unsigned, T value, unsigned lane) { return memcpy(&value, &simt::of_all_lanes(value)[lane % 32], sizeof value), value; }
template <class T> T __shfl_xor_sync(unsigned lanes, T value, unsigned bits) { return __shfl_sync(lanes, value, threadIdx.x ^ bits); }
template <class T> T __shfl_up_sync(unsigned lanes, T value, unsigned by) { return __shfl_sync(lanes, value, threadIdx.x - (threadIdx.x % 32 < by ? 0 : by)); }

template <class A, class B> auto min(A a, B b) { return a < b ? +a : +b; }
template <class A, class B> auto max(A a, B b) { return a > b ? +a : +b; }

// One coroutine runs at a time.
template <class T, class U> T replaced(T* at, U value) { const T old = *at; return *at = value, old; }
template <class T, class U> T atomicAdd(T* at, U value) { return replaced(at, *at + value); }
template <class T, class U> T atomicOr(T* at, U value) { return replaced(at, *at | value); }
template <class T, class U> T atomicMin(T* at, U value) { return replaced(at, min(*at, T(value))); }
template <class T, class U> T atomicMax(T* at, U value) { return replaced(at, max(*at, T(value))); }
template <class T, class U, class V> T atomicCAS(T* at, U expected, V value) { return replaced(at, *at == T(expected) ? T(value) : *at); }

template <class To, class From> To same_bits(From from) { To to; return memcpy(&to, &from, sizeof to), to; }
inline unsigned __float_as_uint(float value) { return same_bits<unsigned>(value); }
inline float __uint_as_float(unsigned word) { return same_bits<float>(word); }
inline long long __double_as_longlong(double value) { return same_bits<long long>(value); }
inline double __longlong_as_double(long long word) { return same_bits<double>(word); }
#define __dadd_rn(a, b) ((a) + (b))
#define __dmul_rn(a, b) ((a) * (b))
#define rsqrt(value) (1 / sqrt(value))
#define __ldg(at) (*(at))
#define __ldcg __ldg
#define __ldcs __ldg
#define __trap __builtin_trap
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll
inline int __clz(unsigned word) { return word ? __builtin_clz(word) : 32; }
inline int __clzll(unsigned long long word) { return word ? __builtin_clzll(word) : 64; }
