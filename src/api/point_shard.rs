//! Points of which each rank has only some rows.

use half::slice::HalfFloatSliceExt;
use serde::{Deserialize, Serialize};

use super::{Engine, PointSet, PointSource};
use crate::device::{Device, View};
use crate::engine::{Member, timed};
use crate::model::{Coordinates, Labels, Measure, Metric, PointArray, Points, double, starts};
use crate::points::{Shards, Space};
use crate::{Error, Result, with_coordinates};

/// One rank's rows. They are numbered in the order of the ranks, and all ranks load theirs together.
pub struct PointShard<'a> {
    /// None if this rank has no rows.
    pub points: Option<Points<'a>>,
    pub measure: Measure,
    /// Whether a row's list, or its label at one radius, stays with its rank. All else ends on rank 0.
    pub keeps_own_rows: bool,
}

/// What a rank tells the others of its rows.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Shape {
    rows: usize,
    dimensions: usize,
    /// The type of the values.
    kind: Option<Kind>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Kind {
    F16,
    BF16,
    F32,
    F64,
}

impl Metric {
    /// Whether a row means the same without the other rows, so that ranks can read their own.
    pub(crate) fn takes_shards(self) -> bool {
        !matches!(self, Self::Hamming | Self::Jaccard | Self::Precomputed)
    }
}

impl<'a> PointShard<'a> {
    /// The ranks keep their own rows, unless the points have too many dimensions for domains, or have
    /// to be scaled in a way that only all of them together can settle. Then every rank gets them all.
    pub fn load(self, engine: &Engine) -> Result<PointSet<'a>> {
        let shapes = self.shapes(engine)?;
        let starts = starts(shapes.iter().map(|it| it.rows).collect());
        let whole = || PointSet::new(engine, PointSource::OnHost(self.gathered(engine)?));
        if !self.measure.metric.takes_shards() || !Space::has_domains(shapes[0].dimensions) {
            return whole();
        }
        // A rank without rows takes the form of its points from one that has some.
        let firsts = self.gather(engine, &shapes, |rows| rows.min(1))?;
        let points = self.points.clone().unwrap_or(firsts);
        let space =
            engine.record(|it, _| Ok(timed(&mut it.seconds.solve, || Space::new(&points))))?;
        let form = space.as_ref().ok().map(Space::form);
        let (rank, forms) =
            together(engine, |member| Ok((member.rank(), member.share(form.clone())?)))?;
        let (Ok(space), Some(forms)) = (space, Option::<Vec<_>>::from_iter(forms)) else {
            // All rows together also give a refusal its row.
            return whole();
        };
        let Some(space) = space.in_common_form(&forms)? else { return whole() };
        let space = space.rows(0..shapes[rank].rows);
        let shards = Shards { starts, rank, keeps_own_rows: self.keeps_own_rows };
        Ok(PointSet::of_shard(points, space, shards))
    }

    /// The rows of all ranks, with this rank's names if it has them all.
    pub fn gathered(&self, engine: &Engine) -> Result<Points<'static>> {
        let all = self.gather(engine, &self.shapes(engine)?, |rows| rows)?;
        Ok(match self.points.as_ref().filter(|it| it.count() == all.count()) {
            Some(own) => {
                Points { labels: own.labels.clone(), headings: own.headings.clone(), ..all }
            }
            None => all,
        })
    }

    /// Each rank's, all with the dimensions of those that have rows.
    fn shapes(&self, engine: &Engine) -> Result<Vec<Shape>> {
        let own = self.points.as_ref().map_or_else(Shape::default, |points| Shape {
            rows: points.count() as usize,
            dimensions: points.dimensions(),
            kind: Some(match points.coordinates() {
                Coordinates::F16(_) => Kind::F16,
                Coordinates::BF16(_) => Kind::BF16,
                Coordinates::F32(_) => Kind::F32,
                Coordinates::F64(_) => Kind::F64,
            }),
        });
        let all = together(engine, |member| member.share(own))?;
        let mut filled = all.iter().enumerate().filter(|(_, it)| it.rows > 0);
        let (first, &Shape { dimensions, .. }) =
            filled.next().ok_or(Error::refused("there are no points"))?;
        if let Some((rank, other)) = filled.find(|(_, it)| it.dimensions != dimensions) {
            return Err(Error::refused(format!(
                "the points have {dimensions} coordinates on rank {first}, and {} on rank {rank}",
                other.dimensions
            )));
        }
        let count: usize = all.iter().map(|it| it.rows).sum();
        PointArray::count_of(count, 1).map_err(Error::refused)?;
        Ok(all.into_iter().map(|it| Shape { dimensions, ..it }).collect())
    }

    /// So many of the first rows of each rank. They keep their type if all have the same.
    fn gather(
        &self,
        engine: &Engine,
        shapes: &[Shape],
        taken: fn(usize) -> usize,
    ) -> Result<Points<'static>> {
        let mut kinds = shapes.iter().filter_map(|it| it.kind);
        let kind = kinds.next().filter(|&first| kinds.all(|it| it == first));
        let (dimensions, none) = (shapes[0].dimensions, Coordinates::from(Vec::<f64>::new()));
        let own = self.points.as_ref().map_or(&none, Points::coordinates);
        let len = taken(self.points.as_ref().map_or(0, |it| it.count() as usize)) * dimensions;
        let widened: Vec<f64>;
        let bytes: &[u8] = match (own, kind) {
            (Coordinates::F16(all), Some(_)) => bytemuck::cast_slice(all[..len].reinterpret_cast()),
            (Coordinates::BF16(all), Some(_)) => {
                bytemuck::cast_slice(all[..len].reinterpret_cast())
            }
            (Coordinates::F32(all), Some(_)) => bytemuck::cast_slice(&all[..len]),
            _ => {
                widened = with_coordinates!(own, all => all[..len].iter().map(|&it| double(it)).collect());
                bytemuck::cast_slice(&widened)
            }
        };
        let values = match kind {
            Some(Kind::F16) => Coordinates::of_f16_bits(all_gather(engine, bytes)?.into()),
            Some(Kind::BF16) => Coordinates::of_bf16_bits(all_gather(engine, bytes)?.into()),
            Some(Kind::F32) => all_gather::<f32>(engine, bytes)?.into(),
            Some(Kind::F64) | None => all_gather::<f64>(engine, bytes)?.into(),
        };
        let (measure, labels) = (self.measure.clone(), Labels::Consecutive { first_id: 0 });
        let all = Points::named(values, dimensions, Some(measure.metric), labels)
            .map_err(Error::Refused)?;
        Ok(Points { measure, ..all })
    }
}

/// What this rank's worker makes of a call that all ranks make.
fn together<T: Send>(engine: &Engine, work: impl Fn(&Member) -> Result<T> + Sync) -> Result<T> {
    engine.on_worker(|run| {
        assert!(run.team.size() == 1 || !run.team.is_one_process(), "a shard is a rank's");
        Ok(run.team.each(work)?.swap_remove(0))
    })
}

fn all_gather<T: bytemuck::Pod + Send + Sync>(engine: &Engine, own: &[u8]) -> Result<Vec<T>> {
    let host = Device::host();
    together(engine, |member| host.release(member.all_gather(host, View::of(own).cast(), ())?.0))
}
