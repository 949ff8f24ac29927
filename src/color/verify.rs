//! Checks a colouring against its input, sharing no code with the solvers.

use rayon::prelude::*;

use crate::model::Graph;

/// The error is a counterexample.
pub fn check(input: &Graph, colors: &[u32]) -> Result<(), String> {
    let vertices = input.edges.vertex_count();
    if colors.len() != vertices as usize {
        return Err(format!("there are {} colours for {vertices} vertices", colors.len()));
    }
    if let Some(color) = colors.par_iter().max().filter(|&&color| color >= vertices) {
        return Err(format!("colour {color} is out of range for {vertices} vertices"));
    }
    let ends = input.edges.u().par_iter().zip(input.edges.v()).with_min_len(1 << 14);
    match ends.find_first(|&(&u, &v)| u != v && colors[u as usize] == colors[v as usize]) {
        Some((&u, &v)) => Err(format!(
            "{} and {} are adjacent, and both have colour {}",
            input.labels.of(u),
            input.labels.of(v),
            colors[u as usize]
        )),
        None => Ok(()),
    }
}
