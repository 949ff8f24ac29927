// The part of tiles.cu for rows of bits. Counts are exact, so a pair is flagged only if it enters its
// query's list as that stands.
#pragma once

// A packed tile has each word of all its points together: each group's layers, and last the tallies.
DEVICE u32 packed_words(const TileArgs& p) { return chunks(p) * p.rows.layers + 1; }

// Four threads to a point.
template <bool QUERIES>
DEVICE void pack_bit_rows(const TileArgs& p) {
    const u32 tile = grid_thread() / (4 * TILE), place = grid_thread() % TILE, point = tile * TILE + place, words = packed_words(p);
    const u32 last = (QUERIES ? p.queries.count : p.reference_count) - 1;
    const u32* const row = static_cast<const u32*>(QUERIES ? p.query_rows.values : p.rows.values) + (QUERIES ? p.queries.ids : p.ids)[min(point, last)] * (p.rows.row_bytes / 4);
    u32* const to = reinterpret_cast<u32*>(p.packed.fragments) + u64(tile) * words * TILE + place;
    for (u32 word = grid_thread() / TILE % 4; word < words; word += 4) {
        to[u64(word) * TILE] = row[word + 1 == words ? 0 : word_of_group(p.rows.layers, word / p.rows.layers) + BLOCK_GROUPS * (word % p.rows.layers)];
    }
}

KERNEL __launch_bounds__(BLOCK) pack_query_bits(const TileArgs p) { pack_bit_rows<true>(p); }
KERNEL __launch_bounds__(BLOCK) pack_reference_bits(const TileArgs p) { pack_bit_rows<false>(p); }

// One word of a thread's eight queries and eight references.
struct Words {
    u32 own[8], other[8];

    DEVICE Words(const u32* queries, const u32* references, u32 word) {
        fetch(own, queries + u64(word) * TILE);
        fetch(other, references + u64(word) * TILE);
    }
};

// The count of a pair that is not wanted.
constexpr u32 RULED_OUT = 1u << 30;

COLD bool enters_list(const Queries queries, u32 query, double key, u32 id) {
    const u64 last = (u64(query) + 1) * queries.k - 1;
    return is_nearer(queries.cores ? fmax(key, queries.cores[query]) : key, id, queries.best_keys[last], queries.best_ids[last]);
}

// A block takes two tiles, and a warp stops once all its pairs have counted too far.
KERNEL __launch_bounds__(BLOCK, 1) shortlist_by_bits(const TileArgs p) {
    const u32 query_tile = blockIdx.x / p.order.turns, turn = blockIdx.x % p.order.turns;
    if (!(near_turns(p, query_tile, turn) >> turn % 32 & 1)) return;
    const u32 tile = tile_of_turn(p.order, query_tile, turn), words = packed_words(p), layers = p.rows.layers;
    const u32 first_query = query_tile * TILE + threadIdx.x / 16 * 8, first_reference = tile * TILE + threadIdx.x % 16 * 8;
    const u32* const own_tile = reinterpret_cast<const u32*>(p.packed.fragments) + u64(query_tile) * words * TILE;
    const u32* const other_tile = reinterpret_cast<const u32*>(p.packed_references.fragments) + u64(tile) * words * TILE;
    const u32 *const own = own_tile + first_query % TILE, *const other = other_tile + first_reference % TILE;
    const bool is_of_sets = p.rows.norm == SETS;

    // Sets at a key of b differ in at most b / (2 - b) of their members together.
    const auto most_differing = [&](u32 i, u32 tallies) {
        const float bound = __double2float_ru(p.queries.best_keys[(u64(min(first_query + i, p.queries.count - 1)) + 1) * p.queries.k - 1]);
        return u32(fminf(is_of_sets ? (bound < 1 ? bound / (2 - bound) : 1) * 1.00001f * tallies : bound, RULED_OUT / 2));
    };
    u32 counts[8][8], limits[8];
    {
        const Words tallies(own, other, words - 1);
        u32 most_tally = 0;
        UNROLLED for (u32 j = 0; j < 8; j++) most_tally = max(most_tally, tallies.other[j]);
        UNROLLED for (u32 i = 0; i < 8; i++) {
            const u32 query = min(first_query + i, p.queries.count - 1);
            limits[i] = most_differing(i, tallies.own[i] + most_tally);
            UNROLLED for (u32 j = 0; j < 8; j++) {
                const bool is_together = p.components && component_of_reference(p, first_reference + j) == p.queries.components[query];
                counts[i][j] = query != first_query + i || first_reference + j >= p.reference_count || is_together ? RULED_OUT : 0;
            }
        }
    }

    Words next(own, other, 0);
#pragma unroll 1
    for (u32 word = 0, group = 0; word + 1 < words; group++) {
        if (group % 4 == 0) {
            bool may_enter = false;
            UNROLLED for (u32 pair = 0; pair < 64; pair++) may_enter |= counts[pair / 8][pair % 8] <= limits[pair / 8];
            if (!any_lane(may_enter)) break;
        }
        // The group after the next, a line a thread.
        const u32 line = threadIdx.x % TILE, ahead = word + 2 * layers + line / 4;
        if (line < 4 * layers && ahead < words) {
            asm volatile("prefetch.global.L2 [%0];" ::"l"((threadIdx.x < TILE ? own_tile : other_tile) + u64(ahead) * TILE + line % 4 * 32));
        }
        u32 unequal[8][8] = {};
#pragma unroll 2
        for (u32 plane = 0; plane + 1 < layers; plane++) {
            const Words now = next;
            next = Words(own, other, ++word);
            UNROLLED for (u32 pair = 0; pair < 64; pair++) unequal[pair / 8][pair % 8] |= now.own[pair / 8] ^ now.other[pair % 8];
        }
        const Words marks = next;
        next = Words(own, other, ++word);
        if (is_of_sets) {
            UNROLLED for (u32 pair = 0; pair < 64; pair++) counts[pair / 8][pair % 8] += __popc(marks.own[pair / 8] ^ marks.other[pair % 8]);
        } else {
            UNROLLED for (u32 pair = 0; pair < 64; pair++) counts[pair / 8][pair % 8] += __popc(unequal[pair / 8][pair % 8] & marks.own[pair / 8] & marks.other[pair % 8]);
        }
    }

    const Words tallies(own, other, words - 1);
    UNROLLED for (u32 i = 0; i < 8; i++) {
        u32 cleared = 0xff;
        UNROLLED for (u32 j = 0; j < 8; j++) {
            if (counts[i][j] > limits[i]) continue;
            // A row that was set aside has no mismatch with any other, and would be shortlisted for all.
            const bool is_empty = !is_of_sets && max(tallies.own[i], tallies.other[j]) == p.rows.dimensions;
            const double key = key_of_count(p.rows.norm, is_empty ? p.rows.dimensions + 1 : counts[i][j], tallies.own[i] + tallies.other[j]);
            cleared ^= u32(enters_list(p.queries, first_query + i, p.cores ? fmax(key, p.cores[first_reference + j]) : key, p.ids[first_reference + j])) << j;
        }
        if (first_query + i < p.queries.count) reinterpret_cast<u8*>(p.cleared)[(u64(first_query + i) * p.order.turns + turn) * 16 + threadIdx.x % 16] = cleared;
    }
}

// The columns of a group in which two rows differ.
DEVICE u32 differing(u32 layers, const u32* a, const u32* b) {
    const u32 last = BLOCK_GROUPS * (layers - 1);
    u32 unequal = 0;
    for (u32 word = 0; word < last; word += BLOCK_GROUPS) unequal |= a[word] ^ b[word];
    return layers == 1 ? a[0] ^ b[0] : unequal & a[last] & b[last];
}

// Eight lanes to a pair of rows, one for each group of a block.
DEVICE double key_of_bit_rows(const TileArgs& p, u32 query, u32 reference) {
    const u32* const own = static_cast<const u32*>(p.query_rows.values) + query * (p.rows.row_bytes / 4);
    const u32* const other = static_cast<const u32*>(p.rows.values) + reference * (p.rows.row_bytes / 4);
    u32 count = 0;
    for (u32 first = BLOCK_GROUPS + lane() % 8; first < p.rows.row_bytes / 4; first += BLOCK_GROUPS * p.rows.layers) {
        count += __popc(differing(p.rows.layers, own + first, other + first));
    }
    for (u32 distance = 1; distance < 8; distance *= 2) count += __shfl_xor_sync(ALL_LANES, count, distance);
    return linked_key(p.rows, own, other, key_of_count(p.rows.norm, count, own[0] + other[0]));
}
