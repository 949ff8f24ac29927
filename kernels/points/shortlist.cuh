// The shortlist on a GPU's tensor cores. A block takes a meeting, and multiplies its visitors by a tile of rows
// at a time. Chunks of both pass through a ring in shared memory, and are fetched while earlier ones are used.
#pragma once

#include "common/scan.cuh"
#include "common/tensor.cuh"
#include "points/shortlist.h"

constexpr u32 RING_STAGES = 3;
// Whole cache lines arrive faster, and a Hopper GPU has the shared memory for them.
constexpr u32 HOPPER_CHUNK = 128;
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr u32 RING_CHUNK = HOPPER_CHUNK;
#else
constexpr u32 RING_CHUNK = SKETCH_CHUNK;
#endif
constexpr u32 PIECES = RING_CHUNK / 16;
// The rows of which a block fetches a piece with each instruction.
constexpr u32 FETCHED_ROWS = MOST_VISITORS / PIECES;
static_assert(MOST_VISITORS == ROW_TILE, "a thread has a visitor's notes, and a row's");

// What the test of a pair needs of the points of a tile.
struct TileNotes {
    alignas(8) int halves[ROW_TILE], limits[ROW_TILE];
    alignas(8) u32 groups[ROW_TILE], points[ROW_TILE];

    DEVICE void fetch(const Side& side, u32 place, u32 point) {
        points[place] = point;
        start_copy<4>(shared_address(halves + place), side.halves + point);
        if (side.limits) start_copy<4>(shared_address(limits + place), side.limits + point);
        else limits[place] = WANTS_NONE;
        if (side.groups) start_copy<4>(shared_address(groups + place), side.groups + point);
    }
};

// The pieces of a row are shuffled, so that the same piece of eight rows lies in different banks.
DEVICE u32 offset_in_chunk(u32 row, u32 piece) { return row * RING_CHUNK + (piece ^ row * PIECES / 8 % PIECES) * 16; }

// What a block has asked for so far, of its meeting's chunks.
struct Fetcher {
    u32 first_row, chunk = 0, stage = 0, notes = 0;
    u32 rows[PIECES], next_rows[PIECES];

    DEVICE void look_ahead(const ShortlistArgs& p, const Meeting& meeting, u32 first) {
        UNROLLED for (u32 i = 0; i < PIECES; i++) next_rows[i] = __ldg(p.rows.order + min(first + i * FETCHED_ROWS + threadIdx.x / PIECES, meeting.end_row - 1));
    }

    DEVICE void fetch(const ShortlistArgs& p, const Meeting& meeting, u32 ring, const u32* visitors, TileNotes* row_notes) {
        const u32 row = threadIdx.x / PIECES, piece = threadIdx.x % PIECES, offset = offset_in_chunk(row, piece);
        const u32 pieces = p.width / 16, own_piece = chunk * PIECES + piece;
        const auto copy_piece = [&](u32 to, const Side& side, u32 point) {
            start_copy<16>(to, static_cast<const uint4*>(side.sketches) + u64(point) * pieces + min(own_piece, pieces - 1), RING_CHUNK == SKETCH_CHUNK || own_piece < pieces);
        };
        if (first_row < meeting.end_row) {
            if (chunk == 0) {
                u32 noted = 0;
                UNROLLED for (u32 i = 0; i < PIECES; i++) rows[i] = next_rows[i], noted = i == piece ? rows[i] : noted;
                row_notes[notes].fetch(p.rows, piece * FETCHED_ROWS + row, noted);
                notes = notes + 1 == RING_STAGES ? 0 : notes + 1;
                look_ahead(p, meeting, first_row + ROW_TILE);
            }
            UNROLLED for (u32 i = 0; i < PIECES; i++) copy_piece(ring + (stage * ROW_TILE + i * FETCHED_ROWS) * RING_CHUNK + offset, p.rows, rows[i]);
            if (!p.are_resident || first_row == meeting.first_row) {
                const u32 to = ring + (RING_STAGES * ROW_TILE + (p.are_resident ? chunk : stage) * MOST_VISITORS) * RING_CHUNK + offset;
                UNROLLED for (u32 i = 0; i < PIECES; i++) copy_piece(to + i * FETCHED_ROWS * RING_CHUNK, p.visitors, visitors[i * FETCHED_ROWS + row]);
            }
            stage = stage + 1 == RING_STAGES ? 0 : stage + 1;
            if (++chunk * RING_CHUNK >= p.width) chunk = 0, first_row += ROW_TILE;
        }
        end_group_of_copies();
    }
};

// A lane's products, for each of four bands of 16 visitors by 64 rows, with their places in the tiles.
struct Products {
    int sums[4][32];

    static DEVICE u32 visitor(u32 band, u32 product) { return first_visitor(band) + product / 2 % 2 * 8 + lane() / 4; }
    static DEVICE u32 row(u32 band, u32 product) { return first_row(band) + product / 4 * 8 + lane() % 4 * 2 + product % 2; }

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    static DEVICE u32 first_visitor(u32 band) { return band / 2 * 64 + threadIdx.x / WARP * 16; }
    static DEVICE u32 first_row(u32 band) { return band % 2 * 64; }

    // The block's four warps multiply together, straight from shared memory, and go on meanwhile.
    DEVICE void add_chunk(u32 visitors, u32 rows, bool is_first) {
        start_group_of_products();
        UNROLLED for (u32 i = 0; i < PIECES; i++) {
            const u32 step = i / 2 * 32, half = i % 2;
            start_product_of_bytes(sums[2 * half], sums[2 * half + 1], visitors + half * 64 * RING_CHUNK + step, rows + step, step > 0 || !is_first);
        }
        end_group_of_products();
    }
#else
    static DEVICE u32 first_visitor(u32 band) { return threadIdx.x / WARP / 2 * 64 + band * 16; }
    static DEVICE u32 first_row(u32) { return threadIdx.x / WARP % 2 * 64; }

    DEVICE void add_chunk(u32 visitors, u32 rows, bool) {
        UNROLLED for (u32 step = 0; step < PIECES / 2; step++) {
            uint4 own[4], other[4];
            UNROLLED for (u32 i = 0; i < 4; i++) {
                own[i] = load_fragments(visitors + i * 16 * RING_CHUNK + offset_in_chunk(first_visitor(0) + lane() % 16, 2 * step + lane() / 16));
                other[i] = load_fragments(rows + i * 16 * RING_CHUNK + offset_in_chunk(first_row(0) + lane() / 16 * 8 + lane() % 8, 2 * step + lane() / 8 % 2));
            }
            UNROLLED for (u32 i = 0; i < 16; i++) {
                const u32 band = i % 4, pair = i / 4;
                multiply_add_bytes(sums[band] + 8 * pair, own[band], {other[pair].x, other[pair].y});
                multiply_add_bytes(sums[band] + 8 * pair + 4, own[band], {other[pair].z, other[pair].w});
            }
        }
    }
#endif

    // The compiler must not move a use of the sums ahead of the wait for them.
    DEVICE void complete() {
        UNROLLED for (u32 i = 0; i < 4 * 32; i++) asm volatile("" : "+r"(sums[i / 32][i % 32]));
    }

    // Registers take no index that is known only at run time.
    DEVICE int pick(u32 band, u32 product) const {
        int left[16];
        UNROLLED for (u32 i = 0; i < 16; i++) left[i] = product & 16 ? sums[band][16 + i] : sums[band][i];
        UNROLLED for (u32 level = 1; level < 5; level++) {
            const u32 half = 16 >> level;
            UNROLLED for (u32 i = 0; i < 8; i++) left[i] = i < half && product & half ? left[half + i] : left[i];
        }
        return left[0];
    }
};

// Lists a warp's near pairs. It returns false if some found no place.
DEVICE bool list_near(const ShortlistArgs& p, const Products& products, const TileNotes& own, const TileNotes& other, u32 visitors, u32 rows) {
    u32 near[4];
    UNROLLED for (u32 band = 0; band < 4; band++) {
        u32 far = 0;
        UNROLLED for (int product = 31; product >= 0; product--) {
            const u32 visitor = Products::visitor(band, product), row = Products::row(band, product);
            const int allowed = max(other.limits[row] - own.halves[visitor], own.limits[visitor] - own.halves[visitor]);
            far = __funnelshift_l(products.sums[band][product] - other.halves[row] + allowed, far, 1);
        }
        near[band] = ~far;
    }
    if (!any_lane(near[0] | near[1] | near[2] | near[3])) return true;
    if (visitors < MOST_VISITORS || rows < ROW_TILE) {
        UNROLLED for (u32 band = 0; band < 4; band++) {
            // A lane has two of every eight rows, and each with two visitors.
            const int left = int(rows) - int(Products::row(band, 0));
            const u32 whole = min(max(left + 6, 0) / 8, 8), present = whole == 8 ? ~0u : ((left % 8 == 1 ? 6u : 1u) << 4 * whole) - 1;
            near[band] &= present & ((Products::visitor(band, 0) < visitors ? 0x33333333u : 0) | (Products::visitor(band, 2) < visitors ? 0xccccccccu : 0));
        }
    }
    if (p.visitors.groups) {
        UNROLLED for (u32 i = 0; i < 4 * 32; i++) {
            if (own.groups[Products::visitor(i / 32, i % 32)] == other.groups[Products::row(i / 32, i % 32)]) near[i / 32] &= ~(1u << i % 32);
        }
    }
    const u32 count = __popc(near[0]) + __popc(near[1]) + __popc(near[2]) + __popc(near[3]), through = warp_inclusive_sum(count);
    u32 place = lane() == WARP - 1 && through > 0 ? atomicAdd(&p.tallies[WANTED_PLACES], through) : 0;
    place = __shfl_sync(ALL_LANES, place, WARP - 1) + through - count;
    UNROLLED for (u32 band = 0; band < 4; band++) {
        for (; near[band] != 0; near[band] &= near[band] - 1, place++) {
            const u32 product = lowest_one(near[band]), visitor = Products::visitor(band, product), row = Products::row(band, product);
            if (place < p.capacity) p.hits[place] = {own.points[visitor], other.points[row], max(own.halves[visitor] + other.halves[row] - products.pick(band, product), 0)};
        }
    }
    return place <= p.capacity;
}

// Returns the first row that has to be met again, or the end.
DEVICE u32 meet_rows(const ShortlistArgs& p, const Meeting& meeting) {
    extern __shared__ __align__(1024) uint4 chunks_in_ring[];
    __shared__ TileNotes own;
    __shared__ TileNotes others[RING_STAGES];
    const u32 ring = shared_address(chunks_in_ring);
    Fetcher fetcher = {meeting.first_row};
    fetcher.look_ahead(p, meeting, meeting.first_row);
    own.fetch(p.visitors, threadIdx.x, p.visitors.order[meeting.first_visitor + min(threadIdx.x, meeting.visitors - 1)]);
    __syncthreads();
    ROLLED for (u32 ahead = 1; ahead < RING_STAGES; ahead++) fetcher.fetch(p, meeting, ring, own.points, others);
    u32 first_row = meeting.first_row, stage = 0, notes = 0;
    bool is_listed = true, are_listed = true;
    for (; first_row < meeting.end_row; first_row += ROW_TILE, notes = notes + 1 == RING_STAGES ? 0 : notes + 1) {
        Products products = {};
        ROLLED for (u32 chunk = 0; chunk * RING_CHUNK < p.width; chunk++, stage = stage + 1 == RING_STAGES ? 0 : stage + 1) {
            wait_for_copies<RING_STAGES - 2>();
            are_listed = __syncthreads_and(is_listed);
            products.add_chunk(ring + (RING_STAGES * ROW_TILE + (p.are_resident ? chunk : stage) * MOST_VISITORS) * RING_CHUNK, ring + stage * ROW_TILE * RING_CHUNK, chunk == 0);
            fetcher.fetch(p, meeting, ring, own.points, others);
            wait_for_products();
        }
        products.complete();
        if (!are_listed) return first_row - ROW_TILE;
        is_listed = list_near(p, products, own, others[notes], meeting.visitors, meeting.end_row - first_row);
    }
    return __syncthreads_and(is_listed) ? meeting.end_row : first_row - ROW_TILE;
}

KERNEL __launch_bounds__(MOST_VISITORS, 2) shortlist_on_tensor_cores(const ShortlistArgs p) {
    __shared__ u32 taken;
    for (;;) {
        if (threadIdx.x == 0) taken = load_fresh(&p.tallies[WANTED_PLACES]) < p.capacity ? atomicAdd(&p.tallies[NEXT_MEETING], 1) : NONE;
        __syncthreads();
        const u32 number = taken;
        if (number >= p.meeting_count) return;
        const Meeting meeting = p.meetings[number];
        const u32 open = meeting.first_row < meeting.end_row ? meet_rows(p, meeting) : meeting.end_row;
        wait_for_copies<0>();
        __syncthreads();
        if (threadIdx.x == 0) p.meetings[number].first_row = open;
        if (threadIdx.x == 0 && open < meeting.end_row) atomicMin(&p.tallies[OPEN_MEETING], number);
    }
}
