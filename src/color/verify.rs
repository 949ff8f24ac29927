//! Checks a colouring against its input, sharing no code with the solvers.

use rayon::prelude::*;

use super::ColorProblem;
use crate::model::Graph;

/// The error is a counterexample.
pub fn check(input: &Graph, problem: ColorProblem, colors: &[u32]) -> Result<(), String> {
    let shape = problem.shape_of(input).map_err(|error| error.to_string())?;
    let vertices = problem.colored_of(shape);
    if colors.len() != vertices as usize {
        return Err(format!("there are {} colours, and {vertices} are needed", colors.len()));
    }
    if let Some(color) = colors.par_iter().max().filter(|&&color| color >= vertices) {
        return Err(format!("colour {color} is out of range, since only {vertices} get one"));
    }
    let ends = input.edges.u().par_iter().zip(input.edges.v()).with_min_len(1 << 14);
    let ends = ends.map(|(&u, &v)| (u, v));
    let (reversed, name) = (ends.clone().map(|(u, v)| (v, u)), |it| input.labels.of(it));
    let clash = match problem {
        ColorProblem::Hessian => {
            let clash = ends
                .clone()
                .find_first(|&(u, v)| u != v && colors[u as usize] == colors[v as usize]);
            if clash.is_some() {
                return check(input, ColorProblem::Vertices, colors);
            }
            let Some(path) = unread_entry(ends, colors, 0) else { return Ok(()) };
            let [first, u, v, last] = path.map(|it| name(it.expect("each end has a rival")));
            return Err(format!("the path {first}, {u}, {v}, {last} has only two colours"));
        }
        ColorProblem::Both => {
            let entries = ends.map(|(row, column)| (shape[1] + row, column));
            let Some([_, Some(row), Some(column), _]) = unread_entry(entries, colors, 1) else {
                return Ok(());
            };
            let (row, column) = (name(row - shape[1]), name(column));
            return Err(format!(
                "no product gives the entry in row {row} and column {column} alone"
            ));
        }
        ColorProblem::Vertices => ends
            .find_first(|&(u, v)| u != v && colors[u as usize] == colors[v as usize])
            .map(|(u, v)| (u, format!("{} and {} are adjacent", name(u), name(v)))),
        ColorProblem::Distance2 => {
            let loops = (0..vertices).into_par_iter().map(|vertex| (vertex, vertex));
            clash_in_groups(ends.chain(reversed).chain(loops), colors)
                .map(|[_, u, v]| (u, format!("{} and {} are within two steps", name(u), name(v))))
        }
        ColorProblem::Columns => clash_in_groups(ends, colors).map(|[row, u, v]| {
            (u, format!("columns {} and {} meet in row {}", name(u), name(v), name(row)))
        }),
        ColorProblem::Rows => clash_in_groups(reversed, colors).map(|[column, u, v]| {
            (u, format!("rows {} and {} meet in column {}", name(u), name(v), name(column)))
        }),
    };
    clash.map_or(Ok(()), |(u, clash)| {
        Err(format!("{clash}, and both have colour {}", colors[u as usize]))
    })
}

/// The most vertices, columns or rows that all conflict through one vertex, row or column. Plain
/// and star colourings have no such bound.
pub fn lower_bound(input: &Graph, problem: ColorProblem) -> Option<u32> {
    let colored = problem.colored_of(problem.shape_of(input).ok()?);
    let ends = input.u().iter().copied().zip(input.v().iter().copied());
    let reversed = ends.clone().map(|(u, v)| (v, u));
    let mut members: Vec<(u32, u32)> = match problem {
        ColorProblem::Vertices | ColorProblem::Hessian | ColorProblem::Both => return None,
        ColorProblem::Distance2 => ends.chain(reversed).chain((0..colored).zip(0..)).collect(),
        ColorProblem::Columns => ends.collect(),
        ColorProblem::Rows => reversed.collect(),
    };
    members.par_sort_unstable();
    members.dedup();
    let largest = members.chunk_by(|a, b| a.0 == b.0).map(|group| group.len() as u32).max();
    Some(largest.unwrap_or(0).max((colored > 0).into()))
}

/// An edge for which neither end's colour is from `first_color` on and alone among the other's neighbours.
/// Its ends stand between the neighbours that share those colours, if there are any.
fn unread_entry(
    edges: impl IndexedParallelIterator<Item = (u32, u32)> + Clone,
    colors: &[u32],
    first_color: u32,
) -> Option<[Option<u32>; 4]> {
    let edges = edges.filter(|(u, v)| u != v);
    let arcs = edges.clone().flat_map_iter(|(u, v)| [(u, v), (v, u)]);
    let mut arcs: Vec<_> = arcs.map(|(from, to)| ([from, colors[to as usize]], to)).collect();
    arcs.par_sort_unstable();
    arcs.dedup();
    let rival = |from: u32, to: u32| {
        let key = [from, colors[to as usize]];
        let alike =
            arcs[arcs.partition_point(|it| it.0 < key)..].iter().take_while(|it| it.0 == key);
        alike.map(|it| it.1).find(|&other| other != to)
    };
    let gives = |from, to: u32| colors[to as usize] >= first_color && rival(from, to).is_none();
    let (u, v) = edges.find_first(|&(u, v)| !gives(u, v) && !gives(v, u))?;
    Some([rival(u, v), Some(u), Some(v), rival(v, u)])
}

/// A group, and two of its members that have one colour.
fn clash_in_groups(
    pairs: impl ParallelIterator<Item = (u32, u32)>,
    colors: &[u32],
) -> Option<[u32; 3]> {
    let mut all: Vec<_> =
        pairs.map(|(group, member)| ([group, colors[member as usize]], member)).collect();
    all.par_sort_unstable();
    let clash =
        all.par_windows(2).find_first(|two| two[0].0 == two[1].0 && two[0].1 != two[1].1)?;
    Some([clash[0].0[0], clash[0].1, clash[1].1])
}
