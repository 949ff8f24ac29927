// The order in which queries go through tiles of points.
#pragma once

#include "points/distance.h"

enum { TILE = 128 };

// A batch of queries goes through the tiles in turns, a stage of turns at a time.
struct Turns {
    // For each two tiles of queries, the tile that they start at.
    u32* homes;
    // For each tile of queries, a flag for each turn of the stage, in `padded_turns` places.
    u64* near;
    u32 tile_count;
    u32 first_turn;
    u32 turns;
    u32 padded_turns;
};

// Two tiles of queries take the same turns, except that each starts with its own.
DEVICE u32 tile_of_turn(const struct Turns turns, u32 query_tile, u32 turn) {
    turn += turns.first_turn;
    if (turn < 2 && turns.tile_count > 1) turn ^= query_tile % 2;
    return (turns.homes[query_tile / 2] + turn) % turns.tile_count;
}
