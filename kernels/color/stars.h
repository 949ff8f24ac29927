// Star colouring: first-fit under which neighbours differ, and no path of four vertices has only two
// colours. Any two colours then make stars, each with one hub. The rule is that of Gebremedhin,
// Tarafdar, Manne and Pothen (2007). Masks of colours take the place of their walks of two steps, so a
// vertex costs its degree and not the square of that.
#pragma once

#include "color/order.h"
#include "color/queues.h"

// A pass gives out one window of colours, and leaves the vertices that find none free to the next.
enum { WINDOW = 64 };

// The masks are of the colours of the window `window`.
struct StarVertex {
    // Those of its neighbours, and those that several of them have.
    u64 seen;
    u64 repeated;
    // Those of the hubs that it is a leaf of. No further neighbour may take one.
    u64 blocked;
    // Its colour plus one, or 0.
    u32 state;
    u32 window;
};

struct StarArgs {
    struct Csr lists;
    struct StarVertex* vertices;
    // For the arcs from uncoloured vertices: whether the far end has a colour from an earlier window
    // that another neighbour has too.
    u64* repeats;
    u32 window;
};

DEVICE u64 bit_of(const struct StarArgs a, u32 state) { return (u64)((state - 1) / WINDOW == a.window) << (state - 1) % WINDOW; }

DEVICE bool is_repeated(const struct StarArgs a, u64 repeated, u64 arc, u32 state) {
    return (repeated & bit_of(a, state)) || (a.window > 0 && has_flag(a.repeats, arc));
}

// Notes the colours around an uncoloured vertex in its masks.
DEVICE void look_around(const struct StarArgs a, u32 vertex) {
    u64 seen = 0, repeated = 0;
    FOR_LIST(arc, a.lists, vertex) {
        const u64 bit = bit_of(a, a.vertices[a.lists.ends[arc]].state);
        repeated |= seen & bit, seen |= bit;
    }
    struct StarVertex* const own = &a.vertices[vertex];
    own->seen = seen, own->repeated = repeated, own->blocked = 0, own->window = a.window;
}

// The state with the lowest colour of the window that is allowed, or 0.
DEVICE u32 first_allowed(const struct StarArgs a, u32 vertex) {
    look_around(a, vertex);
    const u64 repeated = a.vertices[vertex].repeated;
    u64 forbidden = a.vertices[vertex].seen;
    FOR_LIST(arc, a.lists, vertex) {
        const struct StarVertex* const other = &a.vertices[a.lists.ends[arc]];
        if (other->state == 0 || other->window != a.window) continue;
        // The vertex would be the hub of this neighbour, which can then have no other of its colour.
        forbidden |= other->blocked | (is_repeated(a, repeated, arc, other->state) ? other->seen : 0);
    }
    return ~forbidden ? a.window * WINDOW + lowest_of_wide(~forbidden) + 1 : 0;
}

DEVICE void block(struct StarVertex* leaf, u64 bit, bool is_alone) {
    if (is_alone) leaf->blocked |= bit;
    else atomic_or(&leaf->blocked, bit);
}

// Tells a coloured neighbour that the vertex takes this state. Only one vertex at a time tells it.
DEVICE void tell_neighbour(const struct StarArgs a, u32 vertex, u32 state, u64 arc, bool is_alone) {
    const u32 end = a.lists.ends[arc];
    struct StarVertex *const own = &a.vertices[vertex], *const other = &a.vertices[end];
    if (other->window != a.window) other->seen = other->repeated = other->blocked = 0, other->window = a.window;
    const u64 bit = bit_of(a, state), others_bit = bit_of(a, other->state);
    if (is_repeated(a, own->repeated, arc, other->state)) block(other, bit, is_alone);
    if (other->seen & bit && others_bit) {
        block(own, others_bit, is_alone);
        // The neighbour has just become a hub, and its other leaf must hear of that.
        for (u64 far = list_start(a.lists, end); !(other->repeated & bit); far++) {
            const u32 leaf = a.lists.ends[far];
            if (leaf == vertex || a.vertices[leaf].state != state) continue;
            block(&a.vertices[leaf], others_bit, is_alone);
            other->repeated |= bit;
        }
    }
    other->seen |= bit;
}

struct StarOrderArgs {
    struct Csr lists;
    // Higher ones go first. Without any, lower numbers do.
    const u32* ranks;
    u64* keys;
    u32 is_reversed;
    // Those from `first` up to `end` go before all others, or after them if their degree is above `most_degree`.
    u32 first;
    u32 end;
    u32 most_degree;
};

STEP(write_star_keys, StarOrderArgs) {
    const u64 stage = item < a.first || item >= a.end ? 1 : list_length(a.lists, item) > a.most_degree ? 2 : 0;
    const u64 key = a.ranks ? (u64)~a.ranks[item] << 31 | tie_break(0, item) >> 1 : item;
    a.keys[item] = stage << 62 | (a.is_reversed ? ~key : key) % (1ull << 62);
}

struct PromotionArgs {
    const u32* order;
    const u32* colors;
    u64* keys;
    u32 color_count;
};

STEP(promote_last_color, PromotionArgs) {
    const u32 vertex = a.order[item];
    a.keys[vertex] = a.colors[vertex] + 1 == a.color_count ? item : 2 * item + 1;
}

#if ON_CPU

struct StarSequenceArgs {
    struct StarArgs stars;
    // The uncoloured vertices in their order. Those from `first` up to `end` are tried.
    u32* open;
    // How many have been moved to the start of `open` for the next pass, and the number of colours.
    u32* tallies;
    u32 first;
    u32 end;
};

// For one thread.
STEP(color_stars_in_sequence, StarSequenceArgs) {
    const struct StarArgs stars = a.stars;
    for (u32 place = a.first + item; place < a.end; place++) {
        const u32 vertex = a.open[place], state = first_allowed(stars, vertex);
        if (state == 0) {
            a.open[a.tallies[0]++] = vertex;
            continue;
        }
        FOR_LIST(arc, stars.lists, vertex) {
            if (stars.vertices[stars.lists.ends[arc]].state) tell_neighbour(stars, vertex, state, arc, true);
        }
        stars.vertices[vertex].state = state;
        a.tallies[1] = higher_of(a.tallies[1], state);
    }
}

// Ends a pass, for each vertex that it has left uncoloured.
STEP(flag_repeats, StarSequenceArgs) {
    const u32 vertex = a.open[item];
    look_around(a.stars, vertex);
    const u64 repeated = a.stars.vertices[vertex].repeated;
    if (repeated == 0) return;
    FOR_LIST(arc, a.stars.lists, vertex) {
        if (repeated & bit_of(a.stars, a.stars.vertices[a.stars.lists.ends[arc]].state)) set_flag(a.stars.repeats, arc);
    }
}

#endif

// Waves give the colours of the sequence, as long as the first window has enough. A vertex is queued once
// its earlier neighbours have colours. It stays queued while an earlier uncoloured vertex is two or three
// steps away through coloured ones. So no two vertices of a wave share a coloured neighbour.
struct StarWaveArgs {
    struct StarArgs stars;
    struct Queues queues;
    // Where each vertex stands in the order.
    const u32* places;
    // For a coloured vertex, the place of its first uncoloured neighbour. Otherwise NONE.
    u32* heads;
    // How many neighbours a vertex waits for and, once it is queued, the last wave that it sat out.
    u32* waits;
    u32* choices;
    // From 1. Each wave takes one of two queues, and fills the other.
    u32 wave;
    // A queued vertex has 2^`shift` tasks, which share its list, and `items` items share all tasks.
    u32 shift;
    u32 items;
};

DEVICE u32 queue_of_wave(u32 wave) { return wave % 2 ? SMALL_VERTICES : LISTED; }

#define FOR_TASKS(task, frontier)                                                    \
    const struct Frontier frontier = {a.queues.items[queue_of_wave(a.wave)], a.shift}; \
    for (u64 task = item, tasks = (u64)a.queues.counts->queued[queue_of_wave(a.wave)] << a.shift; task < tasks; task += a.items)

QUEUE_STEP(open_stars, StarWaveArgs) {
    u32 earlier = 0;
    FOR_LIST(arc, a.stars.lists, item) earlier += a.places[a.stars.lists.ends[arc]] < a.places[item];
    a.waits[item] = earlier, a.heads[item] = NONE;
    if (earlier == 0) push(a.queues, writer, queue_of_wave(1), item);
}

STEP(try_stars, StarWaveArgs) {
    if (item == 0) a.queues.counts->queued[queue_of_wave(a.wave + 1)] = 0;
    FOR_TASKS(task, frontier) {
        const u32 vertex = entry_of(frontier, task);
        u32 first = NONE;
        FOR_SHARE(arc, a.stars.lists, vertex, frontier, task) {
            const u32 end = a.stars.lists.ends[arc];
            first = lower_of(first, a.heads[end]);
            if (a.heads[end] != a.places[vertex]) continue;
            FOR_LIST(far, a.stars.lists, end) first = lower_of(first, a.heads[a.stars.lists.ends[far]]);
        }
        if (first < a.places[vertex]) relaxed_store(&a.waits[vertex], a.wave);
        else if (task % (1u << a.shift) == 0) a.choices[vertex] = first_allowed(a.stars, vertex);
    }
}

DEVICE u32 first_neighbour_after(const struct StarWaveArgs a, u32 vertex, u32 place) {
    u32 first = NONE;
    FOR_LIST(arc, a.stars.lists, vertex) {
        const u32 other = a.places[a.stars.lists.ends[arc]];
        first = lower_of(first, other > place ? other : NONE);
    }
    return first;
}

// The peak is the number of colours, or more than the window has if a vertex found none.
QUEUE_STEP(settle_stars, StarWaveArgs) {
    FOR_TASKS(task, frontier) {
        const u32 vertex = entry_of(frontier, task), place = a.places[vertex];
        const bool is_first_task = task % (1u << a.shift) == 0;
        if (a.waits[vertex] == a.wave) {
            if (is_first_task) push(a.queues, writer, queue_of_wave(a.wave + 1), vertex);
            continue;
        }
        const u32 state = a.choices[vertex];
        raise_peak(writer, state ? state : WINDOW + 1);
        if (state == 0) continue;
        if (is_first_task) a.stars.vertices[vertex].state = state, a.heads[vertex] = first_neighbour_after(a, vertex, place);
        FOR_SHARE(arc, a.stars.lists, vertex, frontier, task) {
            const u32 end = a.stars.lists.ends[arc];
            if (a.places[end] < place) {
                tell_neighbour(a.stars, vertex, state, arc, false);
                a.heads[end] = first_neighbour_after(a, end, place);
            } else if (atomic_add(&a.waits[end], ~0u) == 1) {
                push(a.queues, writer, queue_of_wave(a.wave + 1), end);
            }
        }
    }
}

struct StarColorsArgs {
    const struct StarVertex* vertices;
    u32* colors;
};

STEP(read_star_colors, StarColorsArgs) { a.colors[item] = a.vertices[item].state - 1; }
