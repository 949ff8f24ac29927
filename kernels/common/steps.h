// Steps: loops over independent items, written once in the C that CUDA shares. NVRTC makes each a
// kernel with a thread an item. The build makes it a function over a range of items for the CPU, and
// writes its Rust binding. The items of a step may run in any order, and no result depends on that order.
#pragma once

#if defined(BINDINGS)

// build/headers.rs reads the steps of both back ends, with their macros unexpanded.
#define ON_GPU 1
#define ON_CPU 1

#elif defined(__CUDACC__)

#define ON_GPU 1
#define ON_CPU 0

#include "common/grid.cuh"

// STEP(name, Arguments) { ... } is run for each `item`, with the arguments as `a`.
#define STEP(name, Arguments)                                        \
    DEVICE void name##_item(const struct Arguments a, u64 item);     \
    KERNEL name(const struct Arguments a, u64 count) {               \
        const u64 item = u64(blockIdx.x) * blockDim.x + threadIdx.x; \
        if (item < count) name##_item(a, item);                      \
    }                                                                \
    DEVICE void name##_item(const struct Arguments a, u64 item)

// The same for a body that returns the item's flag, which `Device::flag` collects.
#define FLAG_STEP(name, Arguments)                                                         \
    DEVICE bool name##_item(const struct Arguments a, u64 item);                           \
    KERNEL name(const struct Arguments a, u64 count, u32* flags) {                         \
        const u64 item = u64(blockIdx.x) * blockDim.x + threadIdx.x;                       \
        const u32 ballot = __ballot_sync(ALL_LANES, item < count && name##_item(a, item)); \
        if (lane() == 0 && item / 64 * 64 < count) flags[item / WARP] = ballot;            \
    }                                                                                      \
    DEVICE bool name##_item(const struct Arguments a, u64 item)

// The same for only the items that have their flag in `a.ranked`. The body also has the item's `rank`.
#define RANKED_STEP(name, Arguments)                                                         \
    DEVICE void name##_ranked(const struct Arguments a, u64 item, u32 rank);                 \
    STEP(name, Arguments) {                                                                  \
        if (has_flag(a.ranked.flags, item)) name##_ranked(a, item, rank_of(a.ranked, item)); \
    }                                                                                        \
    DEVICE void name##_ranked(const struct Arguments a, u64 item, u32 rank)

// A step that is worth the CPU's widest vectors.
#define VECTOR_STEP STEP

// The indices below `count` that an item takes. A warp's lie side by side.
#define SWEEP(index, count) for (u64 index = item; index < (count); index += SWEEPERS)

// A rare path, kept out of the loops that call it.
#define COLD static __device__ __noinline__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

// Declares `name` as `count` values that lie at a multiple of 16 bytes, and that no item changes.
#define FETCHED(type, name, from, count) \
    type name[count];                    \
    fetch(name, from)
template <class T, u32 COUNT>
DEVICE void fetch(T (&to)[COUNT], const T* from) {
    UNROLLED for (u32 i = 0; i < COUNT; i += 16 / sizeof(T)) {
        const uint4 words = __ldg(reinterpret_cast<const uint4*>(from + i));
        memcpy(&to[i], &words, 16);
    }
}

// On the CPU, asks early for `table[indices[item]]` of a later one of `count` items. An atomic lets no
// later load start, so without this each would wait for memory alone.
#define LOOK_AHEAD(table, indices, count)

// On a GPU, 32 consecutive items can decide together. On the CPU, each item is alone.
#define any_lane(holds) __any_sync(ALL_LANES, holds)
#define of_first_lane(holds, value) __shfl_sync(ALL_LANES, value, __ffs(__ballot_sync(ALL_LANES, holds)) - 1)

// Never fused, so that every device rounds alike.
#define exact_sum(a, b) __dadd_rn(a, b)
#define exact_product(a, b) __dmul_rn(a, b)

// For a word that other items write meanwhile, where any of its values will do. A GPU never tears
// an aligned word, and its cache may serve the load.
#define relaxed_load(at) (*(at))
#define relaxed_store(at, value) (*(at) = (value))
#define stop_program() __trap()

#define atomic_load(at) load_fresh(at)
#define atomic_add(at, value) atomicAdd(at, value)
#define atomic_or(at, value) atomicOr(at, value)
#define atomic_swap_if(at, expected, value) atomicCAS(at, expected, value)
#define count_ones(word) __popcll(word)
#define lowest_one(word) (__ffs(word) - 1)
#define lowest_of_wide(word) (__ffsll(word) - 1)
#define highest_one(word) (31 - __clz(word))
#define wait_for_all_threads() grid_barrier()
#define float_bits(value) __float_as_uint(value)
#define float_of(word) __uint_as_float(word)
#define double_bits(value) ((u64)__double_as_longlong(value))
#define double_of(word) __longlong_as_double(word)
DEVICE void atomic_lower(u32* at, u32 value) { atomicMin(at, value); }
DEVICE void atomic_lower_wide(u64* at, u64 value) {
    if (*at > value) atomicMin(at, value);
}
DEVICE void atomic_raise(u64* at, u64 value) {
    if (*at < value) atomicMax(at, value);
}

#else

#define ON_GPU 0
#define ON_CPU 1

#include <math.h>
#include <stdbool.h>

typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

#define DEVICE static inline __attribute__((always_inline, unused))

// What src/device/running.rs calls. Only a flag step uses `flags`.
#define CPU_ENTRY(name, Arguments) \
    void mst_cluster_##name(const struct Arguments* given, u64 first, u64 end, __attribute__((unused)) u64* flags)

#define OVER_RANGE(function, name, Arguments)                            \
    CPU_ENTRY(function, Arguments) {                                     \
        const struct Arguments a = *given;                               \
        for (u64 item = first; item < end; item++) name##_item(a, item); \
    }

#define STEP(name, Arguments)                                    \
    DEVICE void name##_item(const struct Arguments a, u64 item); \
    OVER_RANGE(name, name, Arguments)                            \
    DEVICE void name##_item(const struct Arguments a, u64 item)

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2")))
#else
#define WITH_AVX2
#endif

#define VECTOR_STEP(name, Arguments)                             \
    DEVICE void name##_item(const struct Arguments a, u64 item); \
    WITH_AVX2 OVER_RANGE(name##_avx2, name, Arguments)           \
    STEP(name, Arguments)

// `first` is a multiple of 64.
#define FLAG_STEP(name, Arguments)                                    \
    DEVICE bool name##_item(const struct Arguments a, u64 item);      \
    CPU_ENTRY(name, Arguments) {                                      \
        const struct Arguments a = *given;                            \
        for (; first < end; first += 64) {                            \
            u64 word = 0;                                             \
            for (u64 bit = 0; bit < 64 && first + bit < end; bit++) { \
                word |= (u64)name##_item(a, first + bit) << bit;      \
            }                                                         \
            flags[first / 64] = word;                                 \
        }                                                             \
    }                                                                 \
    DEVICE bool name##_item(const struct Arguments a, u64 item)

// It goes from one set flag to the next, so that no branch depends on a flag.
#define RANKED_STEP(name, Arguments)                                                                          \
    DEVICE void name##_item(const struct Arguments a, u64 item, u32 rank);                                    \
    CPU_ENTRY(name, Arguments) {                                                                              \
        const struct Arguments a = *given;                                                                    \
        for (; first < end; first = (first | 63) + 1) {                                                       \
            u32 rank = rank_of(a.ranked, first);                                                              \
            for (u64 left = a.ranked.flags[first / 64] >> first % 64; left != 0; left &= left - 1) {          \
                if (first + lowest_of_wide(left) < end) name##_item(a, first + lowest_of_wide(left), rank++); \
            }                                                                                                 \
        }                                                                                                     \
    }                                                                                                         \
    DEVICE void name##_item(const struct Arguments a, u64 item, u32 rank)

#define SWEEP(index, count) for (u64 index = item * SWEPT_RUN; index < lower_of((item + 1) * SWEPT_RUN, count); index++)
#define COLD static __attribute__((noinline))
// A short loop first becomes a few vector instructions, and is then unrolled.
#define UNROLLED _Pragma("GCC unroll 4")
#define ROLLED
#define FETCHED(type, name, from, count) const type* name = (from)
#define LOOK_AHEAD(table, indices, count) \
    if (item + 24 < (count)) __builtin_prefetch(&(table)[(indices)[item + 24]])
#define any_lane(holds) (holds)
#define of_first_lane(holds, value) (value)
#define exact_sum(a, b) ((a) + (b))
#define exact_product(a, b) ((a) * (b))

#define relaxed_load(at) __atomic_load_n(at, __ATOMIC_RELAXED)
#define relaxed_store(at, value) __atomic_store_n(at, value, __ATOMIC_RELAXED)
#define stop_program() __builtin_abort()

#define atomic_load(at) relaxed_load(at)
#define atomic_add(at, value) __atomic_fetch_add(at, value, __ATOMIC_RELAXED)
#define atomic_or(at, value) __atomic_fetch_or(at, value, __ATOMIC_RELAXED)
#define atomic_swap_if(at, expected, value) \
    ({ __typeof__(*(at)) found = (expected); __atomic_compare_exchange_n(at, &found, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); found; })
#define count_ones(word) __builtin_popcountll(word)
#define lowest_one(word) __builtin_ctz(word)
#define lowest_of_wide(word) __builtin_ctzll(word)
#define highest_one(word) (31 - __builtin_clz(word))
#define wait_for_all_threads()
#define float_bits(value) ((union { float number; u32 bits; }){value}).bits
#define float_of(word) ((union { u32 bits; float number; }){word}).number
#define double_bits(value) ((union { double number; u64 bits; }){value}).bits
#define double_of(word) ((union { u64 bits; double number; }){word}).number
DEVICE void atomic_lower_wide(u64* at, u64 value) {
    for (u64 seen; (seen = atomic_load(at)) > value && atomic_swap_if(at, seen, value) != seen;) {}
}
DEVICE void atomic_lower(u32* at, u32 value) {
    for (u32 seen; (seen = atomic_load(at)) > value && atomic_swap_if(at, seen, value) != seen;) {}
}
DEVICE void atomic_raise(u64* at, u64 value) {
    for (u64 seen; (seen = atomic_load(at)) < value && atomic_swap_if(at, seen, value) != seen;) {}
}

#endif

// On a GPU, a sweep has at most SWEEPERS items. On the CPU, each item takes SWEPT_RUN indices.
enum { SWEEPERS = 1 << 18, SWEPT_RUN = 1 << 14 };

// No point, edge or place.
#define NONE 0xffffffffu
#define ENDLESS double_of(0x7ff0000000000000ull)

// One instruction each, unlike `fmin` and `fmax`; no value is NaN.
#define lower_of(a, b) ((a) < (b) ? (a) : (b))
#define higher_of(a, b) ((a) > (b) ? (a) : (b))

// Of the low 16 bits. The CPU takes no branch, and avoids subnormal floats, which are slow.
DEVICE float from_half(u32 half) {
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short)half));
    return value;
#else
    const u32 size = half & 0x7fff, is_small = -(u32)(size < 0x400), is_endless = -(u32)(size >= 0x7c00);
    const u32 small = float_bits((int)size / 16777216.0f), normal = (size << 13) + (112 << 23);
    return float_of((small & is_small) | (normal & ~is_small) | (is_endless & 0x7f800000) | (half & 0x8000) << 16);
#endif
}

// An index that is out of range aborts the program or, on a GPU, fails the launch.
DEVICE u64 checked(u64 index, u64 length) {
    if (index >= length) stop_program();
    return index;
}

// An element of an array whose struct also has the field `u64 ARRAY_length`, which the launch fills in.
#define AT(array, index) array[checked(index, array##_length)]

// 32 well-mixed bits.
DEVICE u32 scramble(u64 value) {
    const u64 spread = (value + 1) * 0x9E3779B97F4A7C15ull;
    return (spread ^ spread >> 32) * 0x9E3779B97F4A7C15ull >> 32;
}

DEVICE bool has_flag(const u64* flags, u64 item) { return flags[item / 64] >> item % 64 & 1; }

// Looking first spares a much-wanted word most of its atomics.
DEVICE void set_flag(u64* flags, u64 item) {
    if (!(atomic_load(&flags[item / 64]) >> item % 64 & 1)) atomic_or(&flags[item / 64], 1ull << item % 64);
}

// Flags, with the number of set ones before each word.
struct Ranked {
    const u64* flags;
    const u32* before;
};

DEVICE u32 rank_of(const struct Ranked ranked, u64 item) {
    return ranked.before[item / 64] + count_ones(ranked.flags[item / 64] & ((1ull << item % 64) - 1));
}

// A column that the edges lack is null. `ids` has an entry for each block of 2^`id_shift` edges,
// which is that block's number; without it, the ids count from `first_id`.
struct EdgeColumns {
    const u32* u;
    const u32* v;
    const u32* narrow;
    const u64* wide;
    const u64* ids;
    u64 first_id;
    u64 id_shift;
};

// Edges that a step writes. Each has an id of its own, if they have any.
struct EdgeOutput {
    u32* u;
    u32* v;
    u32* narrow;
    u64* wide;
    u64* ids;
};

DEVICE u64 id_of(const struct EdgeColumns edges, u64 edge) {
    if (!edges.ids) return edges.first_id + edge;
    return edges.ids[edge >> edges.id_shift] << edges.id_shift | (edge & ((1ull << edges.id_shift) - 1));
}
