// Nearest neighbours in many dimensions, by looking at every pair that cells.cu has not ruled out, a
// stage of tiles at a time.
//
// A half-precision pass flags each pair that could be within its query's bound, given proven limits
// on its own error. Only flagged pairs get the exact key, which then tightens the bound.

#include "common/scan.cuh"
#include "common/tensor.cuh"
#include "points/turns.h"
#include "points/warp_lists.cuh"

constexpr u32 CHUNK = 32;
constexpr u32 SHORTLIST_BLOCK = 128;
constexpr u32 WARP_QUERIES = 64;
constexpr u32 BLOCK_QUERIES = SHORTLIST_BLOCK / WARP * WARP_QUERIES;
// Tiles that one block goes through.
constexpr u32 SPAN = 32;
constexpr u32 BLOCK = 256;

// Points, moved and scaled, in half precision. A fragment is 8 slots by CHUNK dimensions, laid out
// as a warp loads it. `norms` has their squared lengths, `errors` their distances from the truth.
struct Packed {
    uint4* fragments;
    double* norms;
    double* errors;
    // A pair is flagged if its score reaches the sum of its two points' margins.
    float* margins;
};

// The same for the points that are searched, once they are packed.
struct PackedReferences {
    const uint4* fragments;
    const float* margins;
};

// Points that look for neighbours, and the `k` best ids that each has so far, nearest first. An empty
// place has NONE, and the key beyond which nothing is wanted.
struct Queries {
    // Each one's row.
    const u32* ids;
    const u32* components;
    const double* cores;
    double* best_keys;
    u32* best_ids;
    u32 count;
    u32 k;
};

struct TileArgs {
    Queries queries;
    TileOrder order;
    // The queries, except in the kernels that pack the references.
    Packed packed;
    PackedReferences packed_references;
    Rows rows;
    Rows query_rows;
    // For each position, its row of the references, its component and its core.
    const u32* ids;
    const u32* components;
    const double* cores;
    const double* centre;
    // For each query, a bit for each reference of the stage; set if it is out of reach.
    u32* cleared;
    double scale;
    // Of each point, if the norm is not SQUARES. Then the fragments are tiles of words, and there are no margins.
    u32 words;
    u32 reference_count;
    // Whether the queries are among the references.
    u32 is_own;
};

DEVICE u32 chunks(const TileArgs& p) { return (u32(p.rows.dimensions) + CHUNK - 1) / CHUNK; }

// A bit for each of 32 turns that is not ruled out.
DEVICE u32 near_turns(const TileArgs& p, u32 query_tile, u32 first_turn) {
    return reinterpret_cast<const u32*>(p.order.near)[(u64(query_tile) * p.order.padded_turns + first_turn) / 32];
}

// Slots are arranged so that the products that one lane receives are of 32 consecutive points.
DEVICE u32 point_of_slot(u32 slot) { return slot / TILE * TILE + slot % 8 / 2 * 32 + slot % TILE / 8 * 2 + slot % 2; }

DEVICE u64 fragment_index(const TileArgs& p, u32 slot, u32 chunk) { return (u64(slot / 8) * chunks(p) + chunk) * WARP + slot % 8 * 4; }

// Tensor cores truncate: each of the 1.25 additions a dimension may be off by 2^-23 of the largest value.
// This allows twice as much, and more for single products that outweigh the sum. Between points q and r
// at distance d, no partial sum exceeds half of the greater of |q|^2 and |r|^2 + d^2.
DEVICE double sum_error(const TileArgs& p) { return 2.5 * (u32(p.rows.dimensions) + 32.0) / (1 << 23); }

// For any s, (a + b)^2 <= (1 + 1/s) a^2 + (1 + s) b^2 parts a query's reach from a reference's
// error. It is tightest when s is their ratio, and other components lie much further than neighbours.
constexpr double NEAR_SPLIT = 256;
constexpr double APART_SPLIT = 2048;

// Each tile has its margins for neighbours, and then those for other components.
template <class Float>
DEVICE Float* margin_in(Float* margins, u32 reference, bool apart) {
    return margins + u64(reference) / TILE * 2 * TILE + apart * TILE + reference % TILE;
}

DEVICE const float* reference_margins(const TileArgs& p, u32 reference, bool apart) { return margin_in(p.packed_references.margins, reference, apart); }

DEVICE float reference_margin(const TileArgs& p, double norm, double error, double split) {
    return __double2float_rd((norm * (1 - 1e-12) - (2 + split) * (1 + 2 * sum_error(p)) * error * error) / 2);
}

DEVICE float query_margin(const TileArgs& p, u32 query, double bound) {
    // With room for the rounding and underflow of the exact key.
    const double distance = sqrt(bound) * (1 + 1e-9) + 1e-150;
    const double reach = distance * p.scale + p.packed.errors[query];
    const double split = p.components ? APART_SPLIT : NEAR_SPLIT;
    // Only a reference within reach matters. Its own margin covers what its error adds to this.
    const double norm = p.packed.norms[query], longest = sqrt(norm) + reach;
    const double rounding = sum_error(p) * (1.125 * longest * longest + 2 * reach * reach);
    return __double2float_rd((norm - rounding - (1 + 1 / split) * reach * reach) / 2);
}

// Four lanes to a point. Slots past the last point are zero. Values beyond half precision are
// clamped, which the measured error then covers.
template <bool QUERIES>
DEVICE void pack(const TileArgs& p) {
    const Packed& packed = p.packed;
    const u32 slot = blockIdx.x * (BLOCK / 4) + threadIdx.x / 4, point = point_of_slot(slot);
    const bool exists = point < (QUERIES ? p.queries.count : p.reference_count);
    const RowReader row(QUERIES ? p.query_rows : p.rows, exists ? (QUERIES ? p.queries.ids : p.ids)[point] : 0);
    double norm = 0, error = 0;
    for (u32 chunk = 0; chunk < chunks(p); chunk++) {
        u32 words[4] = {};
#pragma unroll
        for (u32 i = 0; i < 8; i++) {
            const u32 dimension = chunk * CHUNK + lane() % 4 * 8 + i;
            if (!exists || dimension >= u32(p.rows.dimensions)) continue;
            const double value = (row.at(row.row.precision, dimension, row.row.scale) - p.centre[dimension]) * p.scale;
            const u32 half = to_half(fmin(fmax(value, -65504.0), 65504.0));
            const double stored = from_half(half), off = fabs(value - stored) + fabs(value) * 1e-15;
            words[i / 2] |= half << i % 2 * 16;
            norm += stored * stored;
            error += off * off;
        }
        u32* const target = reinterpret_cast<u32*>(packed.fragments);
#pragma unroll
        for (u32 word = 0; word < 4; word++) {
            // The products take two queries' words in turn, and a load should give them so.
            const u32 holder = QUERIES ? slot / 16 * 16 + word / 2 * 8 + slot % 8 : slot;
            target[4 * (fragment_index(p, holder, chunk) + lane() % 4) + (QUERIES ? word % 2 * 2 + slot / 8 % 2 : word)] = words[word];
        }
    }
    for (u32 distance = 1; distance < 4; distance *= 2) {
        norm += __shfl_xor_sync(ALL_LANES, norm, distance);
        error += __shfl_xor_sync(ALL_LANES, error, distance);
    }
    if (lane() % 4 != 0) return;
    error = sqrt(error) * (1 + 1e-9);
    if (!QUERIES) {
        *margin_in(packed.margins, point, false) = reference_margin(p, norm, error, NEAR_SPLIT);
        *margin_in(packed.margins, point, true) = reference_margin(p, norm, error, APART_SPLIT);
    } else if (exists) {
        packed.norms[point] = norm;
        packed.errors[point] = error;
        packed.margins[point] = query_margin(p, point, p.queries.best_keys[(u64(point) + 1) * p.queries.k - 1]);
    }
}

KERNEL __launch_bounds__(BLOCK) pack_queries(const TileArgs p) { pack<true>(p); }
KERNEL __launch_bounds__(BLOCK) pack_references(const TileArgs p) { pack<false>(p); }

DEVICE u32 component_of_reference(const TileArgs& p, u32 reference) {
    return p.components[min(reference, p.reference_count - 1)];
}

DEVICE u32 word_of(const uint4& fragment, u32 i) { return i == 0 ? fragment.x : i == 1 ? fragment.y : i == 2 ? fragment.z : fragment.w; }

// A warp multiplies 64 queries by half a tile at a time. The score is the dot product.
template <bool APART>
DEVICE void shortlist_squares(const TileArgs& p) {
    const u32 query_blocks = (p.queries.count + BLOCK_QUERIES - 1) / BLOCK_QUERIES;
    const u32 first_slot = blockIdx.x % query_blocks * BLOCK_QUERIES + threadIdx.x / WARP * WARP_QUERIES;
    const u32 first_turn = blockIdx.x / query_blocks * SPAN, stride = chunks(p) * WARP;
    const u32 query_tile = first_slot / TILE;
    u32 near = query_tile * TILE < p.queries.count ? near_turns(p, query_tile, first_turn) : 0;
    if (near == 0) return;
    const uint4* const query_fragments = p.packed.fragments + fragment_index(p, first_slot, 0) + lane();
    const auto query_of = [&](u32 row) { return point_of_slot(first_slot + 8 * row + lane() / 4); };
    float margins[8];
    u32 components[8];
#pragma unroll
    for (u32 row = 0; row < 8; row++) {
        const u32 query = min(query_of(row), p.queries.count - 1);
        margins[row] = p.packed.margins[query];
        components[row] = APART ? p.queries.components[query] : 0;
    }

    for (; near != 0; near &= near - 1) {
        const u32 turn = first_turn + lowest_one(near), first_reference = tile_of_turn(p.order, query_tile, turn) * TILE;
        const u32 later = near & (near - 1);
        const u32 next_first = later ? tile_of_turn(p.order, query_tile, first_turn + lowest_one(later)) * TILE : first_reference;
        u32 cleared[8] = {};
#pragma unroll 1
        for (int half = 1; half >= 0; half--) {
            const u32 own_references = first_reference + lane() % 4 * 32 + half * 16;
            const uint4* const fragments = p.packed_references.fragments + fragment_index(p, first_reference + half * 64, 0) + lane();
            // The next half tile is touched meanwhile, a sector a thread, so that its loads hit L1.
            const u32 next_reference = half ? first_reference : next_first;
            const uint4* const next = p.packed_references.fragments + fragment_index(p, next_reference + (1 - half) * 64, 0);
            u32 touched = __float_as_uint(__ldg(reference_margins(p, next_reference, APART) + threadIdx.x));
            const u32 next_component = APART ? component_of_reference(p, next_reference + threadIdx.x) : 0;
            float sums[4][8][4];
#pragma unroll
            for (u32 column = 0; column < 8; column++) {
                const float2 margin = __ldg(reinterpret_cast<const float2*>(reference_margins(p, own_references, APART)) + column);
#pragma unroll
                for (u32 i = 0; i < 16; i++) sums[i / 4][column][i % 4] = i % 2 ? -margin.y : -margin.x;
            }
#pragma unroll 1
            for (u32 offset = 0; offset < stride; offset += WARP) {
                const u32 next_word = __ldg(&next[8 * offset + 2 * threadIdx.x].x);
                uint4 rows[8], columns[8];
#pragma unroll
                for (u32 i = 0; i < 8; i++) columns[i] = __ldg(fragments + i * stride + offset);
#pragma unroll
                for (u32 i = 0; i < 8; i++) rows[i] = __ldg(query_fragments + i * stride + offset);
#pragma unroll
                for (u32 i = 0; i < 4 * 2 * 8; i++) {
                    const u32 pair = i / 16, step = i / 8 % 2, column = i % 8;
                    const uint4 both = rows[2 * pair + step], own = columns[column];
                    multiply_add(sums[pair][column], {both.x, both.z}, {both.y, both.w}, step ? uint2{own.z, own.w} : uint2{own.x, own.y});
                }
                touched ^= next_word;
            }
            // Never true, but it keeps those loads from being optimised away.
            if (touched == next_component && p.order.turns == NONE) p.cleared[0] = 0;
#pragma unroll
            for (int bit = 15; bit >= 0; bit--) {
                const u32 component = APART ? component_of_reference(p, own_references + bit) : 0;
#pragma unroll
                for (u32 row = 0; row < 8; row++) {
                    const float excess = sums[row / 2][bit / 2][row % 2 * 2 + bit % 2] - margins[row];
                    const u32 sign = APART && component == components[row] ? ~0u : __float_as_uint(excess);
                    cleared[row] = __funnelshift_l(sign, cleared[row], 1);
                }
            }
        }
#pragma unroll
        for (u32 row = 0; row < 8; row++) {
            if (query_of(row) < p.queries.count) p.cleared[(u64(query_of(row)) * p.order.turns + turn) * 4 + lane() % 4] = cleared[row];
        }
    }
}

KERNEL __launch_bounds__(SHORTLIST_BLOCK, 2) shortlist_by_products(const TileArgs p) { shortlist_squares<false>(p); }
KERNEL __launch_bounds__(SHORTLIST_BLOCK, 2) shortlist_apart_by_products(const TileArgs p) { shortlist_squares<true>(p); }

#include "points/word_tiles.cuh"

// Gives each group of eight lanes its reference's exact key, and lists those that are near enough.
DEVICE void consider(const TileArgs& p, u32 query, WarpList& list, u32 reference, bool are_scaled) {
    const u32 readable = min(reference, p.reference_count - 1), id = p.ids[readable], own_id = p.queries.ids[query];
    const double core = p.cores ? fmax(p.cores[readable], p.queries.cores[query]) : 0;
    const bool is_other = p.components ? p.components[readable] != p.queries.components[query] : !p.is_own || id != own_id;
    const bool counts = reference == readable && is_other && lane() % 8 == 0 && is_nearer(core, id, list.last_key, list.last_id);
    if (!any_lane(counts)) return;
    const double key = !are_scaled && p.rows.layers ? key_of_bit_rows(p, own_id, id) : key_by_lanes<8>(p.query_rows, own_id, p.rows, id, are_scaled);
    list.offer(counts, fmax(core, key), id);
}

// A warp takes its query's flagged references four at a time, then sets its next margin.
DEVICE void refine_query(const TileArgs& p, u32 query, bool are_scaled) {
    if (!any_lane(lane() * SPAN < p.order.turns && near_turns(p, query / TILE, lane() * SPAN) != 0)) return;
    const u32 k = p.queries.k;
    WarpList list = {p.queries.best_keys + u64(query) * k, p.queries.best_ids + u64(query) * k, k};
    const double first_bound = list.last_key = list.keys[k - 1];
    list.last_id = list.ids[k - 1];
    const uint4* const row = reinterpret_cast<const uint4*>(p.cleared) + u64(query) * p.order.turns;
    u32 gathered = 0, own_reference = NONE;
    for (u32 first_turn = 0; first_turn < p.order.turns; first_turn += WARP) {
        const u32 turn = first_turn + lane();
        const uint4 cleared = near_turns(p, query / TILE, first_turn) >> lane() & 1 ? __ldcs(row + turn) : uint4{~0u, ~0u, ~0u, ~0u};
        if (__all_sync(ALL_LANES, (cleared.x & cleared.y & cleared.z & cleared.w) == ~0u)) continue;
        const u32 first_reference = tile_of_turn(p.order, query / TILE, turn) * TILE;
#pragma unroll 1
        for (u32 word = 0; word < 4; word++) {
            u32 flags = ~word_of(cleared, word);
            for (u32 holders; (holders = __ballot_sync(ALL_LANES, flags != 0)) != 0;) {
                const u32 holder = __ffs(holders) - 1;
                const u32 reference = __shfl_sync(ALL_LANES, first_reference + 32 * word + __ffs(flags) - 1, holder);
                if (lane() == holder) flags &= flags - 1;
                if (lane() / 8 == gathered) own_reference = reference;
                if (++gathered < 4) continue;
                consider(p, query, list, own_reference, are_scaled);
                gathered = 0, own_reference = NONE;
            }
        }
    }
    if (gathered > 0) consider(p, query, list, own_reference, are_scaled);
    if (lane() == 0 && list.last_key != first_bound && p.rows.norm == SQUARES) {
        p.packed.margins[query] = query_margin(p, query, list.last_key);
    }
}

// Warps stride over the queries, because a few of those have most of the flags.
DEVICE void refine_queries(const TileArgs& p, bool are_scaled) {
    for (u32 query = grid_warp(); query < p.queries.count; query += grid_warps()) refine_query(p, query, are_scaled);
}

// Scales take registers, whose spilling would slow the rows that have none.
KERNEL __launch_bounds__(BLOCK, 4) refine(const TileArgs p) { refine_queries(p, false); }
KERNEL __launch_bounds__(BLOCK, 4) refine_scaled(const TileArgs p) { refine_queries(p, true); }
