//! MST-kNN's labels, derived again from the points and their tree.

use rayon::prelude::*;

use crate::model::Forest;
use crate::mst::verify::Merges;
use crate::points::Space;
use crate::points::verify::Geometry;
use crate::progress::Progress;

/// Points, ascending, and the tree's edges among them.
type Piece = (Vec<u32>, Vec<[u32; 2]>);

/// The labels are already known to be pieces of the tree. Rounding decides between equal correlations,
/// so this takes the solvers' unit vectors, whose distances the tree's own check has covered.
pub fn check_mst_knn(
    space: &Space,
    tree: &Forest,
    labels: &[i64],
    progress: &dyn Progress,
) -> Result<(), String> {
    let edges = tree.u.iter().zip(&tree.v).map(|(&u, &v)| [u, v]).collect();
    let (mut open, mut clusters): (Vec<Piece>, i64) =
        (vec![((0..space.count()).collect(), edges)], 0);
    while !open.is_empty() && !progress.is_cancelled() {
        let divided = open.into_par_iter().map(|piece| divide(space, piece, progress));
        let (ended, split): (Vec<_>, Vec<_>) =
            divided.collect::<Result<Vec<_>, _>>()?.into_iter().partition(|it| it.len() == 1);
        for (members, _) in ended.into_iter().flatten() {
            let (first, label) = (members[0], labels[members[0] as usize]);
            if let Some(point) =
                members.into_iter().find(|&point| label < 0 || labels[point as usize] != label)
            {
                return Err(format!("MST-kNN puts point index {point} in the cluster of {first}"));
            }
            clusters += 1;
        }
        open = split.into_iter().flatten().collect();
    }
    match labels.iter().max().map_or(0, |last| last + 1) {
        given if given == clusters => Ok(()),
        given => Err(format!("MST-kNN finds {clusters} clusters, not {given}")),
    }
}

fn divide(
    space: &Space,
    (members, edges): Piece,
    progress: &dyn Progress,
) -> Result<Vec<Piece>, String> {
    let count = members.len();
    if count == 1 {
        return Ok(vec![(members, edges)]);
    }
    let subset = space.subset(&members).map_err(|error| error.to_string())?;
    let ((points, measure), most) = (subset.as_plain()?, ((count as f64).ln() as usize).max(1));
    let lists = Geometry::new(&points, count as u32, &measure)?
        .nearest_others(most, &|| progress.is_cancelled());
    if progress.is_cancelled() {
        return Err("interrupted".into());
    }
    let (mut graph, mut joins, mut k) = (Merges::new(count as u32), 0, 0);
    while joins + 1 < count && k < most {
        joins += (0..).zip(&lists).filter(|(point, list)| graph.join(*point, list[k], 0)).count();
        k += 1;
    }

    let place = |point: u32| members.partition_point(|&member| member < point);
    let lists_other = |point, other| lists[place(point)][..k].contains(&(place(other) as u32));
    let kept =
        Vec::from_iter(edges.into_iter().filter(|&[u, v]| lists_other(u, v) || lists_other(v, u)));
    let (mut forest, mut pieces) = (Merges::new(count as u32), vec![Piece::default(); count]);
    kept.iter().for_each(|&[u, v]| _ = forest.join(place(u) as u32, place(v) as u32, 0));
    (0..).zip(&members).for_each(|(at, &point)| pieces[forest.root(at) as usize].0.push(point));
    kept.into_iter()
        .for_each(|edge| pieces[forest.root(place(edge[0]) as u32) as usize].1.push(edge));
    pieces.retain(|(members, _)| !members.is_empty());
    Ok(pieces)
}
