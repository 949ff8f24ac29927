// Sorting a worker's rows by their domains, on the host.
#pragma once

#include "points/distance.h"

// Points below it, by their value and then their id, go to the lower domains.
struct Cut {
    double value;
    u32 id;
    u32 axis;
};

#if ON_CPU
// The cut at m - 1 divides the domains below m from those from m on, in a binary search. Each item is a
// task of `task` rows, and has a counter for each domain, `stride` after those of the task before.
struct DealArgs {
    struct Rows rows;
    const struct Cut* cuts;
    u32* homes;
    u64 homes_length;
    u32* counters;
    u32* dealt_ids;
    u32* dealt_rows;
    u64 axes;
    u64 domains;
    u64 task;
    u64 stride;
    u64 first_id;
};

// The counters start as zeros.
STEP(locate_points, DealArgs) {
    for (u64 row = item * a.task; row < lower_of((item + 1) * a.task, a.homes_length); row++) {
        u32 low = 0, high = a.domains;
        // Every row takes as many turns, and no branch, so that the processor works on several at once.
        for (u64 span = 1; span < a.domains; span *= 2) {
            const u32 middle = (low + high) / 2;
            const struct Cut cut = a.cuts[middle - (middle > 0)];
            const double value = a.axes ? value_at(row_at(a.rows, row), cut.axis) : 0;
            const u32 is_below = -(u32)((middle > low) & ((value < cut.value) | ((value == cut.value) & (a.first_id + row < cut.id))));
            low = (low & is_below) | (middle & ~is_below), high = (middle & is_below) | (high & ~is_below);
        }
        a.homes[row] = low, a.counters[item * a.stride + low]++;
    }
}

// Each counter starts as the first place for its task's rows.
STEP(deal_rows, DealArgs) {
    const u64 words = a.rows.row_bytes / 4;
    for (u64 row = item * a.task; row < lower_of((item + 1) * a.task, a.homes_length); row++) {
        const u64 place = a.counters[item * a.stride + a.homes[row]]++;
        a.dealt_ids[place] = a.first_id + row;
        for (u64 word = 0; word < words; word++) a.dealt_rows[place * words + word] = ((const u32*)a.rows.values)[row * words + word];
    }
}
#endif
