// The order in which queries go through tiles of points.
#pragma once

#include "points/rows.h"

enum { TILE = 128, HOME_TURNS = 9 };

// A batch of queries goes through the tiles in turns, a stage of turns at a time.
struct TileOrder {
    // For each two tiles of queries, the tile that they start at.
    const u32* homes;
    // For each tile of queries, a flag for each turn of the stage, in `padded_turns` places.
    const u64* near;
    u32 tile_count;
    u32 stride;
    u32 first_turn;
    u32 turns;
    u32 padded_turns;
};

// The first turns are at home, where each of two tiles of queries starts with its own. Then all tiles
// follow, `stride` apart, so that a stage holds only a sample of any one cluster.
DEVICE u32 tile_of_turn(const struct TileOrder turns, u32 query_tile, u32 turn) {
    turn += turns.first_turn;
    if (turn >= HOME_TURNS) return (u64)(turn - HOME_TURNS) * turns.stride % turns.tile_count;
    if (turn < 2 && turns.tile_count > 1) turn ^= query_tile % 2;
    return (turns.homes[query_tile / 2] + turn) % turns.tile_count;
}

DEVICE bool is_second_visit(const struct TileOrder turns, u32 query_tile, u32 turn, u32 tile) {
    return turns.first_turn + turn >= HOME_TURNS && (tile + turns.tile_count - turns.homes[query_tile / 2]) % turns.tile_count < HOME_TURNS;
}
