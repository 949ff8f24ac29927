//! Seeded draws, and the edge that each kind of graph has in a slot.

use crate::model::mix;

/// Its ends and its weight.
pub type Edge = (u32, u32, u32);

const HEAVIEST: u32 = 1_000_000;

pub struct Dice {
    seed: u64,
    vertices: u32,
    /// The width of the grid under roads and meshes.
    side: u32,
}

impl Dice {
    pub fn new(seed: u64, vertices: u32) -> Self {
        Self { seed: mix(seed), vertices, side: vertices.isqrt() }
    }

    /// One of 32 independent draws for an item.
    pub fn bits(&self, item: u64, draw: u64) -> u64 {
        mix((item << 5 | draw).wrapping_add(self.seed))
    }

    pub fn below(&self, item: u64, draw: u64, bound: u32) -> u32 {
        ((u128::from(self.bits(item, draw)) * u128::from(bound)) >> 64) as u32
    }

    fn weight(&self, slot: u64) -> u32 {
        1 + self.below(slot, 31, HEAVIEST)
    }

    /// A permutation of the vertices, so that their numbers carry no locality. Each step permutes
    /// the numbers below a power of two, and is repeated until it lands on a vertex.
    fn shuffled(&self, mut vertex: u32) -> u32 {
        let bits = (self.vertices - 1).ilog2() + 1;
        let mask = u32::MAX >> (32 - bits);
        loop {
            for multiplier in [0x9E37_79B1u32, 0x85EB_CA6B] {
                vertex = vertex.wrapping_mul(multiplier).wrapping_add(self.seed as u32) & mask;
                vertex ^= vertex >> bits.div_ceil(2);
            }
            if vertex < self.vertices {
                return vertex;
            }
        }
    }

    fn left_and_up(&self, vertex: u32) -> (Option<u32>, Option<u32>) {
        let left = (!vertex.is_multiple_of(self.side)).then(|| vertex - 1);
        (left, vertex.checked_sub(self.side))
    }

    pub fn place(&self, vertex: u32) -> (i64, i64) {
        let jitter = |draw| i64::from(self.below(vertex.into(), draw, 900));
        (
            i64::from(vertex % self.side) * 1000 + jitter(1),
            i64::from(vertex / self.side) * 1000 + jitter(2),
        )
    }

    /// Each junction has a street to its left or upper neighbour, and some have both.
    pub fn road(&self, slot: u64) -> Option<Edge> {
        let (vertex, goes_up) = ((slot / 2) as u32, slot % 2 == 1);
        let (left, up) = self.left_and_up(vertex);
        let (to, other) = if goes_up { (up?, left) } else { (left?, up) };
        let is_built = match self.below(vertex.into(), 0, 100) {
            0..35 => goes_up,
            35..70 => !goes_up,
            _ => true,
        };
        let ((x, y), (to_x, to_y)) = (self.place(vertex), self.place(to));
        let length = ((x - to_x).pow(2) + (y - to_y).pow(2)).isqrt() as u32;
        (is_built || other.is_none()).then_some((vertex, to, length))
    }

    pub fn mesh(&self, slot: u64) -> Option<Edge> {
        let vertex = (slot / 3) as u32;
        let (left, up) = self.left_and_up(vertex);
        let (u, v) = match slot % 3 {
            0 => (vertex, left?),
            1 => (vertex, up?),
            _ if self.below(slot, 0, 2) == 0 => (left?, up?),
            _ => (vertex, left?.checked_sub(self.side)?),
        };
        Some((u, v, self.weight(slot)))
    }

    fn two_vertices(&self, slot: u64) -> (u32, u32) {
        let (u, v) = (self.below(slot, 0, self.vertices), self.below(slot, 1, self.vertices - 1));
        (u, v + u32::from(v >= u))
    }

    pub fn random(&self, slot: u64) -> Edge {
        let (u, v) = self.two_vertices(slot);
        (u, v, self.weight(slot))
    }

    pub fn rmat(&self, slot: u64) -> Edge {
        let (mut u, mut v) = (0u32, 0u32);
        for level in 0..u64::from((self.vertices - 1).ilog2()) + 1 {
            let draw = ((self.bits(slot, level / 4) >> (level % 4 * 16) & 0xffff) * 100) >> 16;
            u = u << 1 | u32::from(draw >= 76);
            v = v << 1 | u32::from(matches!(draw, 57..76 | 95..));
        }
        let (u, v) = (u % self.vertices, v % self.vertices);
        let v = if u == v { (v + 1) % self.vertices } else { v };
        (self.shuffled(u), self.shuffled(v), self.weight(slot))
    }

    /// Every `stride`-th edge joins the next vertex, `i`, to an earlier one at weight `i`. No edge
    /// on the tree's path between two vertices outweighs the later of them, and every other edge
    /// does, so that tree is the minimum. A third of the others are lighter than its heaviest.
    pub fn planted(&self, slot: u64, stride: u64) -> Edge {
        let child = slot / stride + 1;
        let (u, v, weight) = if slot.is_multiple_of(stride) && child < self.vertices.into() {
            (child as u32, self.below(slot, 0, child as u32), child as u32)
        } else {
            let (u, v) = self.two_vertices(slot);
            (u, v, u.max(v) + 1 + self.below(slot, 2, self.vertices))
        };
        (self.shuffled(u), self.shuffled(v), weight)
    }
}
