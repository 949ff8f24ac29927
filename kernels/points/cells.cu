// Pruning in many dimensions. A point's cell is its nearest pivot and the octave of its distance from
// that, so outliers have cells of their own. Points are in the order of their cells, and the triangle
// inequality rules out a tile of them for a tile of queries.

#include "points/turns.h"
#include "points/word_scans.h"

enum { PIVOT_BITS = 11 };

// Rounded up, with room for the rounding and underflow of the key.
DEVICE double length_of(u32 norm, double key) { return (norm == SQUARES ? sqrt(key) : key) * (1 + 1e-9) + 1e-150; }

DEVICE u32 pivot_of(u64 cell) { return cell % (1 << PIVOT_BITS); }

struct AssignCellsArgs {
    struct Rows points;
    // Each point's nearest pivot, and its key to that.
    const u32* nearest;
    double* offsets;
    u64* cells;
};

// The triangle inequality holds with missing values if each counts as a difference from the pivot.
STEP(assign_cells, AssignCellsArgs) {
    if (a.points.norm == MISMATCHES) a.offsets[item] += *(const u32*)row_at(a.points, item).values;
    a.cells[item] = double_bits(a.offsets[item]) >> (a.points.norm == SQUARES ? 53 : 52) << PIVOT_BITS | a.nearest[item];
}

// A run is consecutive points of one tile with one pivot.
struct MeasureCellsArgs {
    struct Rows pivots;
    const u64* cells;
    const double* offsets;
    struct Ranked run_starts;
    u32* run_pivots;
    u64* run_offsets;
    u32* first_runs;
    double* spacing;
    u64 pivot_count;
};

FLAG_STEP(flag_run_starts, MeasureCellsArgs) { return item % TILE == 0 || pivot_of(a.cells[item]) != pivot_of(a.cells[item - 1]); }

STEP(measure_runs, MeasureCellsArgs) {
    const u32 run = rank_of(a.run_starts, item) + has_flag(a.run_starts.flags, item) - 1;
    atomic_raise(&a.run_offsets[run], double_bits(length_of(a.pivots.norm, a.offsets[item])));
    if (has_flag(a.run_starts.flags, item)) a.run_pivots[run] = pivot_of(a.cells[item]);
    if (item % TILE == 0) a.first_runs[item / TILE] = run;
}

// Rounded down.
VECTOR_STEP(space_pivots, MeasureCellsArgs) {
    const u64 row = item / a.pivot_count, column = item % a.pivot_count;
    if (column > row) return;
    const struct Row one = row_of(a.pivots, row), other = row_of(a.pivots, column);
    const double key = a.pivots.layers ? key_of_bits(a.pivots, (const u32*)one.values, (const u32*)other.values, ENDLESS) : key_of_floats(a.pivots.norm, a.pivots.dimensions, one, other, ENDLESS);
    a.spacing[item] = a.spacing[column * a.pivot_count + row] = length_of(a.pivots.norm, key) * (1 - 3e-9) - 2e-150;
}

// The lists hold ids until `finish_lists`. Without pivots, every tile is near.
struct PruneArgs {
    struct TileOrder turns;
    const u64* cells;
    const u32* run_pivots;
    const double* run_offsets;
    const u32* first_runs;
    const double* spacing;
    const u32* positions_of_ids;
    const u32* positions;
    const u64* query_cells;
    const double* query_offsets;
    double* reaches;
    double* keys;
    u32* others;
    u32* homes;
    u64 count;
    u64 run_count;
    u64 pivot_count;
    u64 query_count;
    u64 k;
    u64 norm;
    u64 is_own;
    // After so many pairs of cells, a tile is taken to be near.
    u64 most_tests;
};

STEP(find_homes, PruneArgs) {
    u64 home = a.is_own ? a.positions[item * 2 * TILE] : 0;
    for (u64 end = a.count - 1; !a.is_own && a.pivot_count > 0 && home < end;) {
        const u64 middle = (home + end) / 2;
        if (a.cells[middle] < a.query_cells[item * 2 * TILE]) home = middle + 1;
        else end = middle;
    }
    a.homes[item] = home / TILE;
}

// How far from its pivot a query's neighbours can be.
STEP(measure_reaches, PruneArgs) { a.reaches[item] = length_of(a.norm, a.query_offsets[item]) + length_of(a.norm, a.keys[(item + 1) * a.k - 1]); }

FLAG_STEP(flag_near_tiles, PruneArgs) {
    const u32 query_tile = item / a.turns.padded_turns, turn = item % a.turns.padded_turns;
    if (turn >= a.turns.turns) return false;
    const u32 tile = tile_of_turn(a.turns, query_tile, turn);
    if (is_second_visit(a.turns, query_tile, turn, tile)) return false;
    if (a.pivot_count == 0) return true;
    const u32 end_run = tile + 1 < a.turns.tile_count ? a.first_runs[tile + 1] : a.run_count;
    u32 tests = 0;
    const u64 end = lower_of((u64)(query_tile + 1) * TILE, a.query_count);
    for (u64 query = (u64)query_tile * TILE; query < end;) {
        const u64 cell = a.query_cells[query];
        u64 reach = 0;
        for (; query < end && a.query_cells[query] == cell; query++) reach = higher_of(reach, double_bits(a.reaches[query]));
        const double* spacing = a.spacing + pivot_of(cell) * a.pivot_count;
        for (u32 run = a.first_runs[tile]; run < end_run; run++) {
            if (spacing[a.run_pivots[run]] <= double_of(reach) + a.run_offsets[run] || ++tests == a.most_tests) return true;
        }
    }
    return false;
}

#if ON_CPU
struct ListTilesArgs {
    struct TileOrder turns;
    u32* tiles;
};

// An item is a turn of a tile of queries. It gets its tile of points, or NONE if that is ruled out.
STEP(list_near_tiles, ListTilesArgs) {
    const u32 query_tile = item / a.turns.turns, turn = item % a.turns.turns;
    a.tiles[item] = has_flag(a.turns.near, (u64)query_tile * a.turns.padded_turns + turn) ? tile_of_turn(a.turns, query_tile, turn) : NONE;
}
#endif

STEP(finish_lists, PruneArgs) {
    if (a.others[item] == NONE) a.keys[item] = just_above(a.keys[item]);
    else a.others[item] = a.positions_of_ids[a.others[item]];
}
