// Sparse rows, whose keys are bit for bit those of their dense forms: a column that both lack adds 0.
#pragma once

#include "points/distance.h"

// An entry is a column and the two halves of a double. A row's are in the order of their columns.
struct SparseRow {
    const u32* entries;
    u32 length;
};

// Each of the `values` has where a row's entries start and end among all on the host, so that rows can travel
// without them. A GPU has only the entries of its own rows, and a third word says where they start there.
DEVICE struct SparseRow sparse_row(const struct Rows rows, u64 row) {
    const u64* ends = (const u64*)rows.values + 3 * row;
    const struct SparseRow found = {rows.entries + 3 * ends[ON_GPU ? 2 : 0], (u32)(ends[1] - ends[0])};
    return found;
}

DEVICE u32 column_at(const struct SparseRow row, u64 entry) { return row.entries[3 * entry]; }

DEVICE u64 bits_of_entry(const u32* entry) { return (u64)entry[2] << 32 | entry[1]; }

DEVICE double entry_at(const struct SparseRow row, u64 entry) { return double_of(bits_of_entry(row.entries + 3 * entry)); }

// Two rows, a column that either has at a time.
struct Merging {
    u32 own_entry, other_entry, column;
    double own, other;
};

DEVICE bool next_column(const struct SparseRow own, const struct SparseRow other, struct Merging* at) {
    const bool has_own = at->own_entry < own.length, has_other = at->other_entry < other.length;
    if (!(has_own | has_other)) return false;
    // Which row comes next cannot be foreseen, so masks stand in for branches. A row that has ended reads the other's entry.
    const u32 *own_at = own.entries + 3 * (u64)at->own_entry, *other_at = other.entries + 3 * (u64)at->other_entry;
    const u32 *one = has_own ? own_at : other_at, *two = has_other ? other_at : own_at;
    at->column = lower_of(one[0], two[0]);
    const u32 takes_own = has_own & (one[0] == at->column), takes_other = has_other & (two[0] == at->column);
    at->own = double_of(bits_of_entry(one) & -(u64)takes_own), at->other = double_of(bits_of_entry(two) & -(u64)takes_other);
    at->own_entry += takes_own, at->other_entry += takes_other;
    return true;
}

// The entries of sets are ones.
DEVICE double key_of_sparse(u32 norm, const struct SparseRow own, const struct SparseRow other) {
    double sums[8] = {0};
    for (struct Merging at = {0}; next_column(own, other, &at);) sums[at.column % 8] = exact_sum(sums[at.column % 8], term(norm, fabs(at.own - at.other)));
    return norm == SETS ? key_of_count(SETS, sum_of_parts(sums), own.length + other.length) : sum_of_parts(sums);
}

// Below 0 if the first row comes first, in the order of the dense rows' values or, for sets, of their words.
DEVICE int order_of_sparse(u32 norm, const struct SparseRow own, const struct SparseRow other) {
    if (norm == SETS && own.length != other.length) return own.length < other.length ? -1 : 1;
    int order = 0;
    u32 word = 0;
    for (struct Merging at = {0}; next_column(own, other, &at) && (order == 0 || (norm == SETS && at.column / 32 == word));) {
        if (at.own != at.other) order = at.own < at.other ? -1 : 1, word = at.column / 32;
    }
    return order;
}
