//! Checks clusters against the forest that they were cut from, sharing no code with the methods.

use crate::model::{Forest, Weight};
use crate::with_weights;

/// The forest is already known to be one. Every method's clusters are connected pieces of it.
pub fn check_labels(forest: &Forest, labels: &[i64]) -> Result<(), String> {
    let points = forest.components.len();
    if labels.len() != points {
        return Err(format!("there are {} cluster labels for {points} points", labels.len()));
    }
    let mut pieces: Vec<i64> = Vec::new();
    for (point, &label) in labels.iter().enumerate().filter(|&(_, &label)| label != -1) {
        if label == pieces.len() as i64 {
            pieces.push(0);
        }
        let count = usize::try_from(label).ok().and_then(|label| pieces.get_mut(label));
        *count.ok_or_else(|| format!("point index {point} has label {label}, out of order"))? += 1;
    }
    for (&u, &v) in forest.u.iter().zip(&forest.v) {
        if labels[u as usize] == labels[v as usize] && labels[u as usize] != -1 {
            pieces[labels[u as usize] as usize] -= 1;
        }
    }
    match pieces.iter().position(|&count| count != 1) {
        Some(label) => Err(format!("cluster {label} is in {} pieces of the tree", pieces[label])),
        None => Ok(()),
    }
}

/// Each row merges two earlier clusters, once each, and the heights are the forest's weights.
pub fn check_linkage(forest: &Forest, linkage: &[[f64; 4]]) -> Result<(), String> {
    let points = forest.components.len();
    if linkage.len() != points.saturating_sub(1) {
        return Err(format!("the linkage has {} rows for {points} points", linkage.len()));
    }
    let mut sizes = vec![1.0; points];
    for (row, &[left, right, _, size]) in linkage.iter().enumerate() {
        let merged = [left, right]
            .map(|cluster| sizes.get_mut(cluster as usize).map_or(0.0, std::mem::take));
        if merged.contains(&0.0) || merged[0] + merged[1] != size {
            return Err(format!(
                "row {row} of the linkage does not merge two clusters into one of {size}"
            ));
        }
        sizes.push(size);
    }
    let mut weights: Vec<f64> =
        with_weights!(&forest.weights, all => all.iter().map(|weight| weight.to_f64()).collect());
    let mut heights: Vec<f64> = linkage[..weights.len()].iter().map(|row| row[2]).collect();
    if !(heights.is_sorted() || heights.iter().rev().is_sorted()) {
        return Err("the linkage's heights are out of order".into());
    }
    weights.sort_unstable_by(f64::total_cmp);
    heights.sort_unstable_by(f64::total_cmp);
    if heights == weights {
        Ok(())
    } else {
        Err("the linkage's heights are not the forest's weights".into())
    }
}
