// The pairs whose sketches are near enough for a closer look. A sketch is a point rounded to a byte an
// axis, and the arithmetic is in integers, so every device shortlists the same pairs.
#pragma once

#include "common/steps.h"

// A sketch is padded with zeros to whole chunks.
enum { SKETCH_CHUNK = 64, MOST_VISITORS = 128, ROW_TILE = 128 };

// One side of the pairs. The gap between two sketches is the sum of their halves less their product,
// which is half of their squared distance, or up to 1 less.
struct Side {
    const void* sketches;
    // Half of each sketch's squared length, rounded down.
    const int* halves;
    // A pair is shortlisted if its gap is within the limit of either point. Only the rows may have none.
    int* limits;
    // If there are any, a pair of one group is not shortlisted.
    const u32* groups;
    // The points that meetings count in. All other arrays are by point.
    const u32* order;
};

// From 1 to MOST_VISITORS visitors, and the rows that they have yet to meet.
struct Meeting {
    u32 first_visitor;
    u32 visitors;
    u32 first_row;
    u32 end_row;
};

// A gap of -1 is given as 0.
struct Hit {
    u32 visitor;
    u32 row;
    int gap;
};

// The limit of a point that wants no pair. No gap is below -1.
#define WANTS_NONE (-2)

// The places of `tallies`: the hits that wanted a place, the next meeting that nobody has taken, and
// the first that was left unfinished.
enum { WANTED_PLACES, NEXT_MEETING, OPEN_MEETING };

// Work stops when the hits are full. The last tile of an unfinished meeting is met again later, so a
// pair may be shortlisted twice.
struct ShortlistArgs {
    struct Side visitors;
    struct Side rows;
    struct Meeting* meetings;
    struct Hit* hits;
    u32* tallies;
    u32 meeting_count;
    u32 capacity;
    // The bytes of a sketch.
    u32 width;
    // On a GPU, whether shared memory holds all chunks of a meeting's visitors.
    u32 are_resident;
    // On the CPU, whether it has AVX-512's products of bytes.
    u32 has_byte_products;
};
