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

// NONE past the last entry.
DEVICE u32 column_at(const struct SparseRow row, u64 entry) { return entry < row.length ? row.entries[3 * entry] : NONE; }

DEVICE double entry_at(const struct SparseRow row, u64 entry) { return double_of((u64)row.entries[3 * entry + 2] << 32 | row.entries[3 * entry + 1]); }

// Two rows, a column that either has at a time.
struct Merging {
    u32 own_entry, other_entry, column;
    double own, other;
};

DEVICE bool next_column(const struct SparseRow own, const struct SparseRow other, struct Merging* at) {
    const u32 own_column = column_at(own, at->own_entry), other_column = column_at(other, at->other_entry);
    at->column = lower_of(own_column, other_column);
    if (at->column == NONE) return false;
    at->own = own_column == at->column ? entry_at(own, at->own_entry++) : 0;
    at->other = other_column == at->column ? entry_at(other, at->other_entry++) : 0;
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
