//! The groups that close points make: friends-of-friends, and DBSCAN's clusters.

use super::within::{Within, at_radius};
use crate::Result;
use crate::device::{Buffer, Device, Flags, View, ViewMut};
use crate::engine::Run;
use crate::points::kernels::{self, NumberGroupsArgs};
use crate::points::matrix::Matrix;
use crate::points::{Indexed, SparseDistances};
use crate::progress::Progress;

/// What the searches and the labels take for each point, with room for a batch of lists.
const BYTES_PER_POINT: u64 = 48;

#[derive(Clone, Copy)]
pub struct Grouping {
    /// It is not negative.
    pub radius: f64,
    /// The close points that make a core point, itself included. With 1, all are core points.
    pub min_samples: u64,
    /// A group of fewer core points is noise.
    pub min_size: u64,
    /// Whether a point that has no link at any distance is noise.
    pub drops_lone: bool,
}

pub struct Groups {
    pub device: Device,
    /// Each point's group, or -1. They are numbered in the order of their lowest core points.
    pub labels: Buffer<i64>,
    /// The core points, unless all are.
    pub cores: Option<Flags>,
}

pub fn groups(points: &mut Indexed, grouping: Grouping, run: &mut Run) -> Result<Groups> {
    let [key, of_any_link] = [grouping.radius, f64::MAX].map(|it| points.space.key_of_radius(it));
    at_radius(points, key, BYTES_PER_POINT, run, &|within| find(within, grouping, of_any_link))
}

pub fn groups_of_sparse(
    distances: &SparseDistances,
    grouping: Grouping,
    progress: &dyn Progress,
) -> Result<Groups> {
    let mut matrix = Matrix::sparse(distances, progress)?;
    find(&mut Within::of_searcher(&mut matrix, None, grouping.radius), grouping, f64::MAX)
}

/// No link has a key above `of_any_link`.
fn find(within: &mut Within, grouping: Grouping, of_any_link: f64) -> Result<Groups> {
    let cores = match grouping.min_samples {
        2.. => Some(within.cores(grouping.min_samples)?),
        _ if grouping.drops_lone => {
            let key = std::mem::replace(&mut within.key, of_any_link);
            let linked = within.cores(2)?;
            within.key = key;
            Some(linked)
        }
        _ => None,
    };
    let roots = within.join(cores.as_ref())?;
    let nearest = cores.map(|cores| within.nearest_cores(&cores)).transpose()?;
    number(within, roots, nearest, grouping.min_size)
}

fn number(
    within: &Within,
    roots: Buffer<u32>,
    nearest: Option<Buffer<u32>>,
    min_size: u64,
) -> Result<Groups> {
    let (device, count) = (within.device(), roots.len());
    let (mut lowest_ids, mut labels) = (device.allocate(count)?, device.allocate(count)?);
    let mut sizes = device.zeros(if min_size > 1 { count } else { 0 })?;
    let mut firsts = Flags::zeros(device, count)?;
    let mut cores = nearest.as_ref().map(|_| Flags::zeros(device, count)).transpose()?;
    device.fill_bytes(lowest_ids.view_mut(), 0xff)?;
    let arguments = NumberGroupsArgs {
        ids: within.ids().view(),
        roots: roots.view(),
        nearest: nearest.as_ref().map_or(View::default(), Buffer::view),
        lowest_ids: lowest_ids.view_mut(),
        sizes: sizes.view_mut(),
        min_size,
        labels: labels.view_mut(),
        core_ids: cores.as_mut().map_or(ViewMut::default(), Flags::view_mut),
        ..Default::default()
    };
    device.run(kernels::survey_groups, count, arguments)?;
    device.run(
        kernels::keep_large_groups,
        count,
        NumberGroupsArgs { firsts: firsts.view_mut(), ..arguments },
    )?;
    let ranks = firsts.ranks(device)?;
    device.run(
        kernels::label_groups,
        count,
        NumberGroupsArgs { ranked_firsts: ranks.ranked(), ..arguments },
    )?;
    Ok(Groups { device: device.clone(), labels, cores })
}
