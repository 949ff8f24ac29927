// Which entries a star colouring lets its user read. An entry is read from the product of one end's colour,
// if no other neighbour of the other end has that colour. These steps look only at the input's edges.
#pragma once

#include "color/lists.h"

// In a slot: another neighbour has this one's colour.
#define REPEATED 0x80000000u

// Why a colour is needed: some entry can be read from no other, or from none that is needed otherwise.
enum { AS_ONLY_WAY = 1, AS_CHOSEN_WAY = 2 };

// `tables` has a table for each vertex, with one neighbour of each colour.
struct ReadingArgs {
    struct BuildListsArgs tables;
    // Is set if some entry cannot be read.
    u32* fault;
    // For each colour, why it is needed among a matrix's columns, and then why among its rows.
    u32* needs;
    // The first colour that has a product.
    u32 first_color;
};

// The slot for the colour of `end` in the table of `owner`. It is filled if it was empty.
DEVICE u32* slot_of_color(const struct BuildListsArgs a, u32 owner, u32 end) {
    const u32 first = first_slot(a.counts[owner]), stop = first_slot(a.counts[owner + 1]), color = a.colors[end];
    for (u32 slot = first + ((u64)scramble(color) * (stop - first) >> 32);; slot = slot + 1 < stop ? slot + 1 : first) {
        u32 seen = relaxed_load(&a.slots[slot]);
        if (seen == 0) seen = atomic_swap_if(&a.slots[slot], 0, end + 1);
        if (seen == 0 || a.colors[(seen & ~REPEATED) - 1] == color) return &a.slots[slot];
    }
}

DEVICE void note_color(const struct BuildListsArgs a, u32 owner, u32 end) {
    u32* const slot = slot_of_color(a, owner, end);
    const u32 seen = atomic_load(slot);
    if (seen != end + 1 && !(seen & REPEATED)) relaxed_store(slot, seen | REPEATED);
}

STEP(note_colors, ReadingArgs) {
    const u32 u = a.tables.u[item] + a.tables.first_u, v = a.tables.v[item];
    if (u != v) note_color(a.tables, u, v), note_color(a.tables, v, u);
}

DEVICE bool is_read_from(const struct ReadingArgs a, u32 end, u32 other) {
    const u32 color = a.tables.colors[end];
    return color >= a.first_color && color != a.tables.colors[other] && !(*slot_of_color(a.tables, other, end) & REPEATED);
}

STEP(find_unread_entries, ReadingArgs) {
    const u32 u = a.tables.u[item] + a.tables.first_u, v = a.tables.v[item];
    if (u != v && !is_read_from(a, v, u) && !is_read_from(a, u, v)) relaxed_store(a.fault, 1);
}

DEVICE void note_need(u32* needs, u32 why) {
    if (!(atomic_load(needs) & why)) atomic_or(needs, why);
}

STEP(find_only_ways, ReadingArgs) {
    const u32 row = a.tables.u[item] + a.tables.first_u, column = a.tables.v[item];
    if (!is_read_from(a, row, column)) note_need(&a.needs[2 * (u64)a.tables.colors[column]], AS_ONLY_WAY);
    else if (!is_read_from(a, column, row)) note_need(&a.needs[2 * (u64)a.tables.colors[row] + 1], AS_ONLY_WAY);
}

// An entry that no needed colour gives is read from its column's.
STEP(choose_ways, ReadingArgs) {
    const u32 row = a.tables.u[item] + a.tables.first_u, column = a.tables.v[item];
    const bool is_given = atomic_load(&a.needs[2 * (u64)a.tables.colors[row] + 1]) && is_read_from(a, row, column);
    if (!is_given) note_need(&a.needs[2 * (u64)a.tables.colors[column]], AS_CHOSEN_WAY);
}

struct SideColorsArgs {
    u32* colors;
    // Each colour's new number among the columns, and then among the rows.
    const u32* numbers;
    u32 columns;
};

STEP(number_by_side, SideColorsArgs) { a.colors[item] = a.numbers[2 * (u64)a.colors[item] + (item >= a.columns)]; }
