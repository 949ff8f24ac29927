// Half precision and the tensor cores, as far as compute capability 7.5 has them.
#pragma once

#include "common/grid.cuh"

DEVICE u32 to_half(float value) {
    unsigned short half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
}

// Of the low 16 bits.
DEVICE float from_half(u32 half) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<unsigned short>(half)));
    return value;
}

// sums += A B for a 16 x 8 A and an 8 x 8 B, across a warp. Lane 4g + t holds elements 2t and 2t + 1
// of rows g (`upper`) and g + 8 (`lower`) of A, of column g of B, and of the same rows of the sums.
DEVICE void multiply_add(float (&sums)[4], u32 upper, u32 lower, u32 column) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper), "r"(lower), "r"(column));
}
