// Arrays of numbers of any type and strides, as other libraries hold them.
#pragma once

#include "common/steps.h"

enum { SIGNED, UNSIGNED, FLOAT, BRAIN };

// Row after row. The strides count numbers, and `size` is the bytes of one.
struct Numbers {
    const void* values;
    u64 count;
    u64 width;
    i64 row_stride;
    i64 column_stride;
    u32 kind;
    u32 size;
};

DEVICE i64 place_of(const struct Numbers numbers, u64 index) {
    const u64 row = index < numbers.width ? 0 : index / numbers.width;
    return (i64)row * numbers.row_stride + (i64)(index - row * numbers.width) * numbers.column_stride;
}

DEVICE i64 integer_at(const struct Numbers numbers, u64 index) {
    const i64 at = place_of(numbers, index);
#define AS(type) (numbers.kind == SIGNED ? (i64)((const signed type*)numbers.values)[at] : (i64)((const unsigned type*)numbers.values)[at])
    return numbers.size == 8 ? AS(long long) : numbers.size == 4 ? AS(int) : numbers.size == 2 ? AS(short) : AS(char);
#undef AS
}

DEVICE double real_at(const struct Numbers numbers, u64 index) {
    if (numbers.kind < FLOAT) return integer_at(numbers, index);
    const i64 at = place_of(numbers, index);
    if (numbers.size == 8) return ((const double*)numbers.values)[at];
    if (numbers.size == 4) return ((const float*)numbers.values)[at];
    const u32 bits = ((const unsigned short*)numbers.values)[at];
    return numbers.kind == BRAIN ? float_of(bits << 16) : from_half(bits);
}

enum { HAS_NEGATIVE = 1, HAS_FRACTION = 2, HAS_QUARTER = 4, IS_INEXACT = 8 };

// Every field starts as 0 and only rises, so a minimum is kept inverted.
struct Findings {
    // The bits of magnitudes. The smallest is above 0.
    u64 largest;
    u64 inverted_smallest;
    u64 inverted_first_nan;
    u64 inverted_first_infinite;
    u64 marks;
};

struct SurveyArgs {
    struct Numbers numbers;
    struct Findings* findings;
};

STEP(survey_integers, SurveyArgs) {
    u64 largest = 0, marks = 0;
    SWEEP(index, a.numbers.count) {
        const i64 value = integer_at(a.numbers, index);
        const bool is_negative = value < 0 && a.numbers.kind == SIGNED;
        const u64 size = is_negative ? -(u64)value : (u64)value;
        largest = higher_of(largest, size), marks |= is_negative * HAS_NEGATIVE;
    }
    marks |= (largest > 1ull << 53) * IS_INEXACT;
    atomic_raise(&a.findings->largest, double_bits((double)largest));
    if (marks & ~atomic_load(&a.findings->marks)) atomic_or(&a.findings->marks, marks);
}

STEP(survey_reals, SurveyArgs) {
    struct Findings own = {0, 0, 0, 0, 0};
    SWEEP(index, a.numbers.count) {
        const double value = real_at(a.numbers, index), size = fabs(value);
        if (size != size) {
            own.inverted_first_nan = higher_of(own.inverted_first_nan, ~index);
            continue;
        }
        if (size == ENDLESS) own.inverted_first_infinite = higher_of(own.inverted_first_infinite, ~index);
        own.largest = higher_of(own.largest, double_bits(size));
        own.inverted_smallest = higher_of(own.inverted_smallest, size > 0 ? ~double_bits(size) : 0);
        own.marks |= (value < 0) * HAS_NEGATIVE;
        if (own.marks & HAS_QUARTER || size > 1e18) continue;
        const i64 halves = (i64)(2 * size);
        own.marks |= halves != 2 * size ? HAS_QUARTER | HAS_FRACTION : (halves & 1) * HAS_FRACTION;
    }
    atomic_raise(&a.findings->largest, own.largest);
    atomic_raise(&a.findings->inverted_smallest, own.inverted_smallest);
    atomic_raise(&a.findings->inverted_first_nan, own.inverted_first_nan);
    atomic_raise(&a.findings->inverted_first_infinite, own.inverted_first_infinite);
    if (own.marks & ~atomic_load(&a.findings->marks)) atomic_or(&a.findings->marks, own.marks);
}

// To floats of 4 or 8 bytes, or integers of 2 to 8, without gaps.
struct ConvertArgs {
    struct Numbers numbers;
    void* to;
    u32 kind;
    u32 size;
};

STEP(convert_numbers, ConvertArgs) {
    if (a.kind == FLOAT && a.size == 8) ((double*)a.to)[item] = real_at(a.numbers, item);
    else if (a.kind == FLOAT) ((float*)a.to)[item] = real_at(a.numbers, item);
    else if (a.size == 8) ((i64*)a.to)[item] = integer_at(a.numbers, item);
    else if (a.size == 2) ((unsigned short*)a.to)[item] = integer_at(a.numbers, item);
    else ((u32*)a.to)[item] = integer_at(a.numbers, item);
}
