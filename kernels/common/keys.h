// Weights as integers that order as they do.
#pragma once

enum WeightType { U32, I64, F64 };

// With -0 equal to 0.
DEVICE u64 key_of_wide(u64 bits, u32 weight_type) {
    const u64 sign = 1ull << 63;
    return weight_type == I64 ? bits ^ sign : bits > sign ? ~bits : bits | sign;
}
