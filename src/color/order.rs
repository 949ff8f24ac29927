//! The order in which vertices are coloured. kernels/color mirrors these rules exactly.

use std::str::FromStr;

use rayon::prelude::*;
use serde::{Serialize, Serializer};

use super::kernels::{
    FAST_WINDOWS, HIGHEST_CAP, HIGHEST_RANK, LEAST_CAP, LEVELS_PER_CAP, SLOW_WINDOWS,
};
use super::predict::{self, DegreeFeatures, Histogram};
use crate::device::Buffer;

/// A graph is small up to this many vertices and arcs.
pub const SMALL_SIZE: usize = 1 << 21;
/// Up to this many, another order costs only milliseconds.
pub const TINY_SIZE: usize = 1 << 17;

pub enum Order {
    LargestFirst,
    SmallestLast(Peeling),
    /// A rank for each vertex, from few values.
    Given(Buffer<u32>),
}

#[derive(Clone, Copy, Debug)]
pub struct Peeling {
    pub theta: Theta,
    pub bumping: bool,
    /// How the GPU shares out the decrements; it changes no result.
    pub adaptive: bool,
}

impl Peeling {
    pub const EXACT: Self = Self { theta: Theta::Fixed(0), bumping: false, adaptive: true };
    pub const DEFAULT: Self = Self { theta: Theta::Cautious, bumping: true, adaptive: true };
}

/// A round of peeling removes the vertices within this much of the least remaining degree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theta {
    /// This much.
    Fixed(u16),
    /// Predicted from the degrees, so as to cost no colour (CEP).
    Cautious,
    /// Predicted for speed (AEP).
    Aggressive,
}

impl FromStr for Theta {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "cep" => Ok(Self::Cautious),
            "aep" => Ok(Self::Aggressive),
            _ => text
                .parse()
                .map(Self::Fixed)
                .map_err(|_| format!("`{text}` is not cep, aep or a number from 0 to 65535")),
        }
    }
}

impl Serialize for Theta {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Fixed(theta) => serializer.serialize_u16(theta),
            Self::Cautious => serializer.serialize_str("cep"),
            Self::Aggressive => serializer.serialize_str("aep"),
        }
    }
}

/// What smallest-last peeling did. It is all zero for [`Effort::Fast`](crate::Effort::Fast).
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Ranking {
    /// The starting [`Theta`].
    pub theta: u32,
    /// The highest that bumping raised it to.
    pub highest_theta: u32,
    /// The rounds that removed vertices.
    pub rounds: u32,
    /// What theta was predicted from.
    #[serde(rename = "degree_features")]
    pub features: Option<DegreeFeatures>,
}

impl Ranking {
    /// Settles the starting theta, asking for the degrees only to predict it.
    pub(super) fn begin(
        theta: Theta,
        has_nets: bool,
        degrees: impl FnOnce() -> crate::Result<Histogram>,
    ) -> crate::Result<Self> {
        let (theta, features) = match theta {
            Theta::Fixed(theta) => (theta.into(), None),
            // The predictor has learnt only from plain graphs.
            _ if has_nets => (0, None),
            predicted => {
                let features = DegreeFeatures::of(&degrees()?);
                (predict::theta(&features, predicted == Theta::Aggressive), Some(features))
            }
        };
        Ok(Self { theta, highest_theta: theta, rounds: 0, features })
    }
}

/// With nets, degrees are high and far apart, so theta doubles, up to this.
const HIGHEST_NET_CAP: u32 = 65535;

#[derive(Clone, Copy)]
pub struct Bumping {
    pub first_theta: u32,
    pub vertices: u32,
    pub has_nets: bool,
}

impl Bumping {
    /// The cap also rises after so many rounds. A mesh takes fewer, but a band would take one for every few vertices.
    pub fn rounds_a_raise(self) -> u32 {
        1024 + 2 * self.vertices.isqrt()
    }

    /// The next theta. `level` is the highest least degree so far.
    pub fn next(self, theta: u32, level: u32, rounds: u32, removed: u64, remaining: u64) -> u32 {
        let cap = (level / LEVELS_PER_CAP).max(LEAST_CAP) + rounds / self.rounds_a_raise();
        if removed * u64::from(SLOW_WINDOWS) < remaining && self.has_nets {
            HIGHEST_NET_CAP.min(2 * theta + 1)
        } else if removed * u64::from(SLOW_WINDOWS) < remaining {
            self.first_theta.max(cap.min(HIGHEST_CAP)).min(theta + 1)
        } else if removed * u64::from(FAST_WINDOWS) > remaining {
            self.first_theta.max(theta / 2)
        } else {
            theta
        }
    }

    /// A rank is the round, above this many bits for the degree's excess over the round's least.
    pub fn round_shift(self, is_on: bool) -> u32 {
        let cap = if self.has_nets { HIGHEST_NET_CAP } else { HIGHEST_CAP };
        u32::BITS - self.first_theta.max(if is_on { cap } else { 0 }).leading_zeros()
    }
}

pub fn first_rank(round: u32, shift: u32) -> u32 {
    round.min(HIGHEST_RANK >> shift) << shift
}

/// Higher goes first. The low half is a bijection of the vertex, so no two tie.
pub fn priorities(ranks: &[u32], salt: u32) -> Vec<u64> {
    let priority = |(vertex, &rank): (usize, &u32)| {
        let x = (vertex as u32 ^ salt).wrapping_mul(0x9E37_79B1);
        let x = (x ^ x >> 15).wrapping_mul(0x85EB_CA6B);
        u64::from(rank) << 32 | u64::from(x ^ x >> 13)
    };
    ranks.par_iter().enumerate().with_min_len(super::tuning::CPU_TASK).map(priority).collect()
}

/// The vertices by falling priority.
pub fn by_priority(ranks: &[u32], salt: u32) -> Vec<u32> {
    let (priorities, mut order) = (priorities(ranks, salt), Vec::from_iter(0..ranks.len() as u32));
    order.par_sort_unstable_by_key(|&vertex| !priorities[vertex as usize]);
    order
}
