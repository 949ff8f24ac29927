// Colour allocation: Jones-Plassmann with early colouring, and no barriers.
//
// A vertex takes the lowest colour that no neighbour has, as soon as no open neighbour that
// outranks it may take that colour. The result is sequential first-fit in the order of ranks: a
// lower neighbour that went early has a colour that this vertex would not have taken anyway.
#pragma once

#include "color/states.cuh"
#include "common/scan.cuh"

constexpr u32 FIT_BLOCK = 512;
constexpr u32 FIT_BLOCKS_PER_SM = 2;
constexpr u32 POLLS_IN_FLIGHT = 8;
// A warp with one waiting vertex a lane looks this often before it asks where the front is,
// which every warp reads from one address.
constexpr u32 LOOKS_IN_A_ROW = 48;
// A warp that is far behind the front sleeps, and leaves the cache to those that can go on.
constexpr u32 NEAR_CLASSES = 4;
constexpr u32 NANOSECONDS_A_CLASS = 200;
constexpr u32 LONGEST_SLEEP = 20000;

constexpr u32 LARGE = 1u << 31;
constexpr u32 WINDOW_COLORS = WARP * 32;

// With `pending` neighbours still to choose, first-fit ends at one of the lowest `pending + 1` free colours.
DEVICE u32 lowest_free(u32 taken, u32 pending) {
    u32 filled = taken | (taken + 1);
    for (; pending != 0; pending &= pending - 1) filled |= filled + 1;
    return filled & ~taken;
}

// One thread looks at a small vertex's pending neighbours, and returns whether it is now coloured.
// The first look is at all neighbours, and sorts out those of lower rank.
template <bool FIRST>
DEVICE bool poll_small(const ColoringArgs& p, Waiting& own, u32 rank) {
    const u32 possible = FIRST ? ~0u : lowest_free(own.taken, own.pending);
    u32 contested = 0;
    for (u32 unseen = own.pending; unseen != 0;) {
        u32 arcs[POLLS_IN_FLIGHT], ends[POLLS_IN_FLIGHT], states[POLLS_IN_FLIGHT];
#pragma unroll
        for (u32 i = 0; i < POLLS_IN_FLIGHT; i++) {
            arcs[i] = unseen & -unseen;
            unseen ^= arcs[i];
            ends[i] = arcs[i] ? p.neighbours[own.first_arc + 31 - __clz(arcs[i])] : 0;
        }
#pragma unroll
        for (u32 i = 0; i < POLLS_IN_FLIGHT; i++) states[i] = !arcs[i] ? 32 : FIRST ? p.states[ends[i]] : poll_state(p, ends[i]);
#pragma unroll
        for (u32 i = 0; i < POLLS_IN_FLIGHT; i++) {
            if (states[i] < 32) own.taken |= 1u << states[i];
            const bool is_rival = states[i] & OPEN && (!FIRST || outranks(p, ends[i], states[i], own.vertex, rank));
            const u32 wanted = is_rival ? possible_colors(states[i]) & possible : 0;
            contested |= wanted;
            if (wanted == 0) own.pending &= ~arcs[i];
        }
    }
    const u32 color = __ffs(~own.taken) - 1;
    if (contested >> color & 1) {
        const u32 narrowed = lowest_free(own.taken, own.pending);
        if (narrowed != possible) publish_possible(p, own.vertex, narrowed);
        return false;
    }
    publish_color(p, own.vertex, color);
    return true;
}

// `word` is this lane's part of the first colours; the rest of the bitmap is in memory.
DEVICE u32 lowest_clear(u32 word, const u32* bitmap, u32 words) {
    for (u32 first = 0;;) {
        const u32 has_room = __ballot_sync(ALL_LANES, word != ~0u);
        const u32 source = __ffs(has_room) - 1;
        if (has_room) return (first + source) * 32 + __ffs(~__shfl_sync(ALL_LANES, word, source)) - 1;
        first += WARP;
        word = first + lane() < words ? static_cast<const volatile u32*>(bitmap)[first + lane()] : 0;
    }
}

// The same for a warp and a large vertex. Its pending neighbours are listed in `awaited`, and the
// colours around it are in its range of `bitmaps`, whose start is worked on in shared memory.
template <bool FIRST>
DEVICE bool poll_large(const ColoringArgs& p, Waiting& own, u32 rank) {
    __shared__ u32 windows[FIT_BLOCK];
    u32* const window = windows + threadIdx.x - lane();
    const u32 vertex = own.vertex & ~LARGE, degree = own.taken, words = degree / 32 + 1;
    u32* const bitmap = p.bitmaps + own.first_arc / 16;
    u32* const awaited = p.awaited + own.first_arc;
    const u32* const ends_from = FIRST ? p.neighbours + own.first_arc : awaited;
    window[lane()] = !FIRST && lane() < words ? bitmap[lane()] : 0;
    for (u32 word = WARP + lane(); FIRST && word < words; word += WARP) bitmap[word] = 0;

    u32 kept = 0, contested = 0, least_bound = ~0u;
    for (u32 first = 0; first < own.pending; first += WARP * POLLS_IN_FLIGHT) {
        u32 ends[POLLS_IN_FLIGHT], states[POLLS_IN_FLIGHT];
#pragma unroll
        for (u32 i = 0; i < POLLS_IN_FLIGHT; i++) {
            const u32 index = first + i * WARP + lane();
            ends[i] = index < own.pending ? ends_from[index] : vertex;
        }
#pragma unroll
        for (u32 i = 0; i < POLLS_IN_FLIGHT; i++) states[i] = ends[i] != vertex ? poll_state(p, ends[i]) : OPEN - 1;
        __syncwarp();
#pragma unroll
        for (u32 i = 0; i < POLLS_IN_FLIGHT; i++) {
            const u32 state = states[i];
            if (state <= degree && state < WINDOW_COLORS) atomicOr(&window[state / 32], 1u << state % 32);
            if (state <= degree && state >= WINDOW_COLORS) atomicOr(&bitmap[state / 32], 1u << state % 32);
            const bool is_rival = state & OPEN && (!FIRST || outranks(p, ends[i], state, vertex, rank));
            const u32 rivals = __ballot_sync(ALL_LANES, is_rival);
            if (is_rival) {
                awaited[kept + rank_in(rivals)] = ends[i];
                contested |= possible_colors(state);
                if (state & AT_LEAST) least_bound = min(least_bound, state % AT_LEAST);
            }
            kept += __popc(rivals);
        }
    }
    __syncwarp();
    const u32 word = window[lane()];
    const u32 color = lowest_clear(word, bitmap, words);
    const bool must_wait = __any_sync(ALL_LANES, color >= least_bound || (color < 32 && contested >> color & 1));
    if (lane() == 0 && !must_wait) publish_color(p, vertex, color);
    if (must_wait && (FIRST || kept != own.pending)) {
        if (lane() == 0) publish_bound(p, vertex, color);
        if (lane() < words) bitmap[lane()] = word;
    }
    own.pending = kept;
    return !must_wait;
}

// A warp's own waiting vertices, oldest first.
struct Queue {
    Waiting* entries;
    u32 size;

    DEVICE void push(bool waits, const Waiting& own) {
        const u32 ballot = __ballot_sync(ALL_LANES, waits);
        if (waits) entries[size + rank_in(ballot)] = own;
        size += __popc(ballot);
    }
};

// A vertex that is next in a lane's share of the order. Its degree is LARGE_DEGREE if there is none.
struct Arrival {
    u32 vertex, rank, first_arc, degree;
};

DEVICE void admit_small(const ColoringArgs& p, Queue& queue, const Arrival& arrival) {
    Waiting own = {arrival.vertex, arrival.first_arc, 0, 0};
    bool waits = arrival.degree < LARGE_DEGREE;
    if (waits) {
        own.pending = (1u << arrival.degree) - 1;
        waits = !poll_small<true>(p, own, arrival.rank);
    }
    // Where numbers have locality, the awaited neighbours are often in this very warp.
    __syncwarp();
    if (waits) waits = !poll_small<false>(p, own, 0);
    queue.push(waits, own);
}

DEVICE void admit_large(const ColoringArgs& p, Queue& queue, u32 vertex, u32 rank) {
    const u32 degree = degree_of(p, vertex);
    Waiting own = {vertex | LARGE, p.offsets[vertex], degree, degree};
    const bool waits = !poll_large<true>(p, own, rank);
    queue.push(waits && lane() == 0, own);
}

// Polls every waiting vertex, and closes up the queue.
DEVICE void poll_queue(const ColoringArgs& p, Queue& queue, bool is_near_front) {
    const u32 size = queue.size, looks = size <= WARP && is_near_front ? LOOKS_IN_A_ROW : 1;
    queue.size = 0;
    for (u32 first = 0; first < size; first += WARP) {
        __syncwarp();
        bool waits = first + lane() < size;
        Waiting own = waits ? queue.entries[first + lane()] : Waiting{};
        const bool is_large = own.vertex & LARGE;
        for (u32 look = 0; look < looks && __any_sync(ALL_LANES, waits); look++) {
            if (waits && !is_large) waits = !poll_small<false>(p, own, 0);
            for (u32 large = __ballot_sync(ALL_LANES, waits && is_large); large != 0; large &= large - 1) {
                const u32 source = __ffs(large) - 1;
                const auto from_source = [&](u32 value) { return __shfl_sync(ALL_LANES, value, source); };
                Waiting shared = {from_source(own.vertex), from_source(own.first_arc), from_source(own.pending), from_source(own.taken)};
                const bool is_colored = poll_large<false>(p, shared, 0);
                if (lane() == source) waits = !is_colored, own = shared;
            }
        }
        queue.push(waits, own);
    }
}

// From 1; 0 stands for no vertex.
DEVICE u32 class_of(const ColoringArgs& p, u32 rank) {
    if (p.ranking == IN_ORDER) return min(rank >> p.class_shift, ~0u - 1) + 1;
    return p.ranking == BY_DEGREE && rank >= LARGE_DEGREE ? degree_bin(rank) : 1;
}

// Each warp goes through its share of the order, highest class first, and never blocks on one
// vertex. It admits every vertex whose class is not below that of its oldest waiting one, so the
// highest open vertex of all is always being polled. All blocks must be running at once.
DEVICE void first_fit(const ColoringArgs& p) {
    // By degree, the small vertices are one class, and are taken in the order of their numbers.
    const bool is_listed = p.ranking != BY_DEGREE;
    const u32 small_count = p.vertex_count - (is_listed ? p.large_count : 0);
    u32 small_index = grid_thread(), large_index = grid_warp();
    u32 large = 0, large_class = 0;
    const auto fetch_small = [&]() -> Arrival {
        if (small_index >= small_count) return {0, 0, 0, LARGE_DEGREE};
        const u32 vertex = is_listed ? p.order[small_count - 1 - small_index] : small_index, degree = degree_of(p, vertex);
        return {vertex, is_listed ? p.ranks[vertex] : degree, p.offsets[vertex], degree};
    };
    const auto class_of_small = [&](const Arrival& arrival) {
        return __shfl_sync(ALL_LANES, small_index >= small_count ? 0 : is_listed ? class_of(p, arrival.rank) : 1, 0);
    };
    const auto fetch_large = [&] {
        large = large_index < p.large_count ? large_slot(p, p.large_count - 1 - large_index) : 0;
        large_class = large_index < p.large_count ? class_of(p, p.ranks[large]) : 0;
    };
    Arrival small = fetch_small();
    u32 small_class = class_of_small(small);
    fetch_large();

    const auto dealt_before = [](u32 items) { return grid_warp() * (items / grid_warps()) + min(grid_warp(), items % grid_warps()); };
    Queue queue = {p.queues + WARP * dealt_before((small_count + WARP - 1) / WARP) + dealt_before(p.large_count), 0};
    u32 oldest_class = 0;
    bool is_near_front = true;
    for (u32 next_class; (next_class = max(small_class, large_class)) > 0 || queue.size > 0;) {
        if (queue.size == 0) oldest_class = next_class;
        if (next_class >= oldest_class && large_class == next_class) {
            admit_large(p, queue, large, p.ranks[large]);
            large_index += grid_warps();
            fetch_large();
        } else if (next_class >= oldest_class) {
            // The next loads are under way while these vertices are worked on.
            const Arrival arrival = small;
            small_index += grid_threads();
            small = fetch_small();
            admit_small(p, queue, arrival);
            small_class = class_of_small(small);
        } else {
            volatile u32* const front = &p.counters->front;
            poll_queue(p, queue, is_near_front);
            __syncwarp();
            const u32 now_oldest = queue.size > 0 ? class_of(p, p.ranks[queue.entries[0].vertex & ~LARGE]) : 0;
            if (now_oldest < oldest_class && lane() == 0) *front = oldest_class;
            const u32 front_class = now_oldest == oldest_class ? __shfl_sync(ALL_LANES, *front, 0) : 0;
            oldest_class = now_oldest;
            is_near_front = front_class <= oldest_class + NEAR_CLASSES;
            if (!is_near_front) {
                __nanosleep(min(front_class - oldest_class, LONGEST_SLEEP / NANOSECONDS_A_CLASS) * NANOSECONDS_A_CLASS);
            }
        }
    }
}
