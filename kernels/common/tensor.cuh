// The tensor cores, and the copies that feed them.
#pragma once

#include "common/grid.cuh"

DEVICE u32 to_half(float value) {
    unsigned short half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
}

// sums += A B for a 16 x 16 A and a 16 x 8 B, across a warp. Lane 4g + t holds the same four elements
// of rows g (`upper`) and g + 8 (`lower`) of A and of column g of B, and elements 2t and 2t + 1 of
// those rows of the sums.
DEVICE void multiply_add(float (&sums)[4], uint2 upper, uint2 lower, uint2 column) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#else
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};\n"
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
#endif
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(column.x), "r"(column.y));
}

// sums += A B for a 16 x 32 A and a 32 x 8 B of signed bytes, in the layout that `load_fragments` gives.
DEVICE void multiply_add_bytes(int* sums, uint4 a, uint2 b) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#else
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%4}, {%8}, {%0, %1};\n"
        "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%2, %3}, {%5}, {%8}, {%2, %3};\n"
        "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%6}, {%9}, {%0, %1};\n"
        "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%2, %3}, {%7}, {%9}, {%2, %3};"
#endif
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

DEVICE u32 shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Four matrices of 8 rows by 16 bytes from shared memory. Each lane names one row.
DEVICE uint4 load_fragments(u32 row) {
    uint4 words;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w) : "r"(row));
    return words;
}

// Copies 4 or 16 bytes to shared memory. From compute capability 8.0 on, the thread does not wait for them,
// and 16 that are not there become zeros.
template <u32 BYTES>
DEVICE void start_copy(u32 to, const void* from, bool is_there = true) {
#if __CUDA_ARCH__ >= 800
    if (BYTES == 16) asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(is_there ? 16 : 0));
    else asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from));
#else
    if (BYTES == 16) *static_cast<uint4*>(__cvta_shared_to_generic(to)) = __ldg(static_cast<const uint4*>(from));
    else *static_cast<u32*>(__cvta_shared_to_generic(to)) = __ldg(static_cast<const u32*>(from));
#endif
}

DEVICE void end_group_of_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Until only so many of this thread's latest groups are under way.
template <u32 GROUPS>
DEVICE void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(GROUPS) : "memory");
#endif
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
DEVICE void start_group_of_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
DEVICE void end_group_of_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

// A B^T, on top of the sums if it `adds`, by four warps of a Hopper GPU. A has 64 rows of 32 signed bytes in
// shared memory, and B has 128. Rows lie 128 bytes apart, with their pieces shuffled as the hardware expects.
DEVICE void start_product_of_bytes(int (&left)[32], int (&right)[32], u32 a, u32 b, bool adds) {
    constexpr u64 LAYOUT = 1ull << 62 | u64(8 * 128 / 16) << 32 | 1 << 16;
#define FOUR(sums, first) "+r"(sums[first]), "+r"(sums[first + 1]), "+r"(sums[first + 2]), "+r"(sums[first + 3])
#define ALL(sums) FOUR(sums, 0), FOUR(sums, 4), FOUR(sums, 8), FOUR(sums, 12), FOUR(sums, 16), FOUR(sums, 20), FOUR(sums, 24), FOUR(sums, 28)
    asm volatile(
        "{ .reg .pred adds; setp.ne.b32 adds, %66, 0; wgmma.mma_async.sync.aligned.m64n128k32.s32.s8.s8 "
        "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
        "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, %64, %65, adds; }"
        : ALL(left), ALL(right)
        : "l"(LAYOUT | a % (1 << 18) / 16), "l"(LAYOUT | b % (1 << 18) / 16), "r"(u32(adds)));
#undef ALL
#undef FOUR
}
#endif

// Other GPUs finish each product at once.
DEVICE void wait_for_products() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#endif
}
