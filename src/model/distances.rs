//! Square matrices of distances, as other programs compute and save them.

use rayon::prelude::*;

use super::{Coordinates, PointArray, spread_sample};
use crate::message::{Advise, Message};

/// What `inf` is held as, so that every entry is finite.
pub const NO_LINK: f64 = f64::MAX;

/// The share of an entry, or near 0 of the largest, that is put down to rounding.
pub const ROUNDING: f64 = 1e-6;

pub fn not_square(rows: usize, columns: usize) -> Message {
    format!("a matrix of distances is square, and this has {rows} rows and {columns} columns")
        .into()
}

pub fn may_be_distances() -> Message {
    "this looks like a square matrix of distances, not like coordinates"
        .give("metric", "precomputed")
        .when("if it is one")
        .give("metric", "euclidean")
        .when("if its rows are points")
}

/// Whether a square matrix has `least_links` positive entries around a zero diagonal, or is
/// symmetric around a constant one.
pub fn looks_like_distances(
    size: usize,
    least_links: usize,
    entry: &dyn Fn(usize, usize) -> f64,
) -> bool {
    let corner = size.min(100);
    let pairs =
        || (0..corner).flat_map(|a| (0..corner).filter(move |&b| a != b).map(move |b| (a, b)));
    let is_near =
        |a: f64, b: f64| a == b || (a - b).abs() <= ROUNDING * a.abs().min(b.abs()).max(0.1);
    let links = || pairs().filter(|&(a, b)| entry(a, b) > 0.0).count();
    size > 2
        && (0..size).all(|place| is_near(entry(place, place), entry(0, 0)))
        && (is_near(entry(0, 0), 0.0) && links() >= least_links.min(corner)
            || links() > 0
                && pairs().all(|(a, b)| is_near(entry(a, b), entry(b, a)))
                && pairs().any(|(a, b)| entry(a, b) != entry(0, 0)))
}

pub fn not_zero_on_diagonal(row: usize, entry: f64) -> Message {
    format!(
        "the diagonal has {entry} in row {row} (from 0), and a point is at distance 0 from \
         itself; if these are similarities, turn them into distances, such as 1 - s"
    )
    .into()
}

/// The one distance of each pair. Where the two directions differ, the shorter wins, as among arcs.
pub fn symmetric<T: Copy + Sync + Into<f64>>(
    values: &[T],
    size: usize,
) -> Result<Vec<f64>, Message> {
    if values.len() != size.saturating_mul(size) {
        return Err(not_square(values.len() / size, size));
    }
    let entry = |row: usize, column: usize| values[row * size + column].into();
    let magnitudes = values.par_iter().map(|&value| value.into().abs());
    let noise = ROUNDING * magnitudes.filter(|&value| value < NO_LINK).reduce(|| 0.0, f64::max);
    if let Some(place) =
        (0..size).find(|&it| !(entry(it, it).abs() <= noise || entry(it, it) >= NO_LINK))
    {
        return Err(not_zero_on_diagonal(place, entry(place, place)));
    }
    // NumPy's `triu` and `tril` fill the other half with zeros.
    let [is_upper, is_lower] = [true, false].map(|is_upper| {
        let unused = |a, b| if is_upper { entry(a, b) } else { entry(b, a) };
        (0..size).all(|row| (0..row).all(|column| unused(row, column) == 0.0))
    });
    let distance = |low: usize, high: usize| {
        let (upper, lower) = (entry(low, high), entry(high, low));
        let (least, most) = match (is_upper, is_lower) {
            (true, false) => (upper, upper),
            (false, true) => (lower, lower),
            _ => (upper.min(lower), upper.max(lower)),
        };
        let fault = if upper.is_nan() || lower.is_nan() {
            "a distance is missing"
        } else if least < -noise {
            "a distance is not negative"
        } else if least == 0.0 && (is_upper != is_lower || most > noise && most < NO_LINK) {
            "this 0 may be a distance or a gap"
        } else {
            let is_rounding =
                is_upper == is_lower && most < NO_LINK && most - least <= ROUNDING * most;
            return Ok(if is_rounding { upper } else { least }.clamp(0.0, NO_LINK) + 0.0);
        };
        let cause = format!(
            "row {low} has {upper} in column {high}, and row {high} has {lower} in column {low} \
             (all from 0); {fault}: write each distance both ways, and inf for no link"
        );
        Err(if least == 0.0 { with_zero_as_no_link(cause) } else { cause.into() })
    };
    let mut matrix = vec![0.0; values.len()];
    let fault = matrix.par_chunks_mut(size).enumerate().find_map_first(|(row, distances)| {
        let mut others = distances.iter_mut().enumerate().filter(|&(column, _)| column != row);
        others.find_map(|(column, slot)| {
            distance(row.min(column), row.max(column)).map(|it| *slot = it).err()
        })
    });
    fault.map_or(Ok(matrix), Err)
}

fn with_zero_as_no_link(cause: String) -> Message {
    cause.give("missing", vec!["0".to_owned()]).when("if 0 stands for no link")
}

/// Refuses the adjacency matrix of a graph, which has 0 where there is no edge. Two points at distance
/// 0 are copies, so their rows are alike. The matrix is as [`symmetric`] leaves it.
pub fn check_zeros_are_copies(matrix: &PointArray) -> Result<(), Message> {
    const SAMPLED_ROWS: usize = 200;
    let (Coordinates::F64(all), size) = (matrix.coordinates(), matrix.dimensions()) else {
        return Ok(());
    };
    let row = |at: usize| &all[at * size..][..size];
    let (rows, mut zeros, mut pairs, mut unlike, mut far_apart) =
        (size.min(SAMPLED_ROWS), 0, 0, 0, 0);
    for own in spread_sample(size, rows) {
        let mut others = (own + 1..size).chain(0..own).filter(|&other| row(own)[other] == 0.0);
        let Some(other) = others.next() else { continue };
        let entries = || row(own).iter().zip(row(other)).filter(|(a, b)| a.max(**b) < NO_LINK);
        let largest = entries().map(|(a, b)| a.max(*b)).fold(0.0, f64::max);
        let gap = entries().map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        (zeros, pairs) = (zeros + 1 + others.count(), pairs + 1);
        unlike += usize::from(gap > ROUNDING.sqrt() * largest);
        far_apart += usize::from(gap > largest / 3.0);
    }
    // Rounding and missing values leave the rows of copies a little unlike, so a few zeros must differ much.
    let entries = rows * (size - 1);
    if 2 * unlike > pairs && 2 * zeros >= entries || 2 * far_apart > pairs && 8 * zeros >= entries {
        let cause = "many entries are 0, and the points at distance 0 are not copies of each other";
        return Err(with_zero_as_no_link(cause.into())
            .give("missing", vec!["none".to_owned()])
            .when("if 0 is a distance"));
    }
    Ok(())
}
