//! Seeded point sets.

use rayon::prelude::*;

use super::dice::Dice;
use super::{Kind, Recipe};
use crate::{Error, Result, memory};

const DIMENSIONS: u32 = 2;
const CLUSTERS: u32 = 10;

impl Recipe {
    pub fn makes_points(&self) -> bool {
        matches!(self.kind, Kind::Blobs | Kind::Uniform)
    }

    pub fn dimensions(&self) -> usize {
        self.dimensions.map_or(DIMENSIONS, u32::from) as usize
    }

    pub fn generate_points(&self) -> Result<Vec<f32>> {
        if !self.makes_points() || self.edges.is_some() || self.decimal_weights {
            return Err(Error::usage(
                "points are of the kind `blobs` or `uniform`, and have no edges or weights",
            ));
        }
        let (count, dimensions) = (self.vertices.get(), self.dimensions());
        memory::ensure_fits("the points", 4 * u128::from(count) * dimensions as u128)
            .map_err(Error::out_of_memory)?;
        let (dice, clusters) =
            (Dice::new(self.seed, count), self.clusters.map_or(CLUSTERS, u32::from));
        let unit =
            |item: usize, draw| (dice.bits(item as u64, draw) >> 40) as f32 / (1 << 24) as f32;
        let value = |index: usize| {
            if self.kind == Kind::Uniform {
                return unit(index, 0);
            }
            let blob = dice.below((index / dimensions) as u64, 1, clusters) as usize;
            let bell = (2..6).map(|draw| unit(index, draw) - 0.5).sum::<f32>();
            unit(blob * dimensions + index % dimensions, 6) + bell * (0.01 + 0.03 * unit(blob, 7))
        };
        Ok((0..count as usize * dimensions).into_par_iter().map(value).collect())
    }
}
