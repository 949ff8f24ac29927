// Tiles for the norms that no product of floats gives. A point is a run of 32-bit words: the words of its bits
// and its tally, or its coordinates in single precision and their error. Two points' words make a score, which
// is the count of the columns that differ, or the norm of the gaps.
#pragma once

#include "points/rows.h"

// Tensor cores take so many words of a row of one layer at a time.
enum { TENSOR_WORDS = 16 };

// `across` points lie side by side, `run` words of each together, and then their last words. The last group is
// filled up with the last point.
struct PackWordsArgs {
    struct Rows rows;
    const u32* ids;
    u64 ids_length;
    // Coordinates are moved by this, and multiplied by a power of two.
    const double* centre;
    double scale;
    u32* to;
    u64 words;
    u64 across;
    u64 run;
};

DEVICE u32* packed_word(const struct PackWordsArgs a, u32* group, u32 place, u32 word) {
    return group + (a.run == 1 ? word * a.across + place : (word / TENSOR_WORDS * a.across + place) * TENSOR_WORDS + word % TENSOR_WORDS);
}

DEVICE bool is_whole(double value) { return fabs(value) < 0x1p52 && value == (double)(i64)value; }

// The error is 0 if the values are small whole numbers, whose scores are exact.
DEVICE float pack_floats(const struct PackWordsArgs a, const struct Row point, u32* group, u32 place) {
    double sum = 0, largest = 0;
    bool are_whole = true;
    for (u32 axis = 0; axis < a.rows.dimensions; axis++) {
        const double given = coordinate_of(point, axis), value = (given - a.centre[axis]) * a.scale;
        are_whole = are_whole && is_whole(given * a.scale) && is_whole(a.centre[axis] * a.scale) && (given * a.scale != 0 || given == 0);
        sum += fabs(value), largest = higher_of(fabs(value), largest);
        group[axis * a.across + place] = float_bits(fabs(value) < 1e30 ? (float)value : 0.0f);
    }
    if (are_whole && largest * (a.rows.norm == LARGEST ? 1 : a.rows.dimensions) <= 1 << 23) return 0;
    return largest < 1e30 ? (a.rows.norm == LARGEST ? largest : sum) * 0x1p-23 + 1e-30 : ENDLESS;
}

// A row of one layer has the count of its ones as its tally.
DEVICE u32 pack_bit_words(const struct PackWordsArgs a, const u32* row, u32* group, u32 place) {
    const u32 layers = a.rows.layers, groups = (a.rows.dimensions + 31) / 32;
    u32 ones = 0, word = 0;
    for (u32 columns = 0; word + 1 < a.words; columns++) {
        for (u32 layer = 0; layer < layers; layer++) {
            const u32 bits = columns < groups ? row[word_of_group(layers, columns) + BLOCK_GROUPS * layer] : 0;
            *packed_word(a, group, place, word++) = bits, ones += count_ones(bits);
        }
    }
    return layers == 1 ? ones : row[0];
}

// A pair can be within a query's bound only if its score is at most `base` plus `slope` times the other's last word.
struct Limit {
    float base;
    float slope;
};

DEVICE struct Limit limit_of(const struct Rows rows, double scale, double bound, u32 own_last) {
    struct Limit limit = {(float)(bound * (1 + 1e-6)), 0};
    if (rows.norm == SETS) {
        // Sets at a key of b differ in at most b / (2 - b) of their members together.
        limit.slope = (bound < 1 ? (float)bound / (2 - (float)bound) : 1) * 1.00001f;
        limit.base = limit.slope * own_last;
    } else if (!rows.layers) {
        // It covers the rounding of the score, of the key, and of this limit.
        limit.slope = 1 + (rows.dimensions + 8) * 0x1p-22;
        limit.base = (bound * scale + float_of(own_last) + 1e-30) * limit.slope;
    }
    return limit;
}

// The key of a pair with this score and these last words, or -1 if that takes their rows.
DEVICE double key_of_score(u32 norm, u32 layers, u32 dimensions, double scale, u32 score, u32 own_last, u32 other_last) {
    if (!layers) return own_last == 0 && other_last == 0 ? float_of(score) / scale : -1;
    if (layers == 1 || score > 0 || (u64)own_last + other_last < dimensions) return key_of_count(norm, score, own_last + other_last);
    return higher_of(own_last, other_last) == dimensions ? dimensions + 1.0 : -1;
}
