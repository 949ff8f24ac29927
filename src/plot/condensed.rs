//! HDBSCAN's condensed tree: each cluster is a band as wide as its points, which narrows as they leave.

use svg::node::element::Path;

use super::page::{INK, MARGIN, NOISE, Page, TOP, WIDTH, counted, group_color, hex, text};
use crate::CondensedRow;

const HEIGHT: f64 = 760.0;
const FLOOR: f64 = HEIGHT - 40.0;
const MOST_BANDS: usize = 2000;
const OUTLINE_STEPS: usize = 60;
/// A selected cluster's band has its label if it is this wide.
const LABELLED_WIDTH: f64 = 18.0;

#[derive(Clone, Default)]
struct Band {
    parent: Option<usize>,
    size: u64,
    /// The distance at which it parts from its parent.
    birth: f64,
    /// Each distance at which something leaves it, descending, and the points that do.
    losses: Vec<(f64, u64)>,
    children: Vec<usize>,
    /// The lowest and the highest label of its points.
    labels: Option<(i64, i64)>,
}

impl Band {
    fn label(&self) -> Option<u64> {
        self.labels.filter(|(low, high)| low == high).and_then(|(label, _)| label.try_into().ok())
    }
}

/// Each parent comes before its children.
fn bands_of(rows: &[CondensedRow], labels: &[i64]) -> Vec<Band> {
    let points = labels.len() as u64;
    let count =
        rows.iter().map(|row| row.parent.max(row.child)).max().map_or(1, |last| last + 1 - points);
    let mut bands =
        vec![Band { size: points, birth: f64::INFINITY, ..Band::default() }; count as usize];
    let join =
        |a: Option<(i64, i64)>, b: (i64, i64)| Some(a.map_or(b, |a| (a.0.min(b.0), a.1.max(b.1))));
    for row in rows {
        let parent = (row.parent - points) as usize;
        bands[parent].losses.push((1.0 / row.density, row.size));
        match row.child.checked_sub(points).map(|it| it as usize) {
            None => {
                bands[parent].labels = join(
                    bands[parent].labels,
                    (labels[row.child as usize], labels[row.child as usize]),
                )
            }
            Some(child) => {
                bands[parent].children.push(child);
                (bands[child].parent, bands[child].size, bands[child].birth) =
                    (Some(parent), row.size, 1.0 / row.density);
            }
        }
    }
    for band in (0..bands.len()).rev() {
        bands[band].losses.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        if let (Some(parent), Some(own)) = (bands[band].parent, bands[band].labels) {
            bands[parent].labels = join(bands[parent].labels, own);
        }
    }
    bands
}

pub fn condensed_tree(title: &str, rows: &[CondensedRow], labels: &[i64]) -> Page {
    let bands = bands_of(rows, labels);
    let mut sizes = Vec::from_iter(bands.iter().map(|band| band.size));
    sizes.sort_unstable_by(|a, b| b.cmp(a));
    let least = sizes.get(MOST_BANDS).map_or(0, |size| size + 1);
    let hidden = if least > 0 {
        format!("; those of under {} points are hidden", counted(least))
    } else {
        String::new()
    };
    let mut page = Page::new(
        HEIGHT,
        title,
        &format!("HDBSCAN's condensed tree of {} points{hidden}", counted(labels.len() as u64)),
    );
    page.note("The axis is the distance, and a band narrows as its points leave. Selected clusters are coloured, and have their labels.");

    let distances = || rows.iter().map(|row| 1.0 / row.density).filter(|it| it.is_normal());
    // Above its first fork, the whole set only loses outliers.
    let first_fork = bands.get(1).map(|band| band.birth).filter(|it| it.is_normal());
    let high = first_fork.or(distances().reduce(f64::max)).unwrap_or(1.0) * 1.15;
    let low = distances().reduce(f64::min).unwrap_or(1.0).clamp(high * 1e-6, high / 1.15) / 1.15;
    let across = 110.0..WIDTH - MARGIN;
    let place = page.logarithmic_axis(across.clone(), TOP + 25.0..FLOOR, low..high);
    let per_point = 0.8 * (across.end - across.start) / labels.len() as f64;
    let mut slots = vec![across; bands.len()];
    for (number, band) in bands.iter().enumerate().filter(|(_, band)| band.size >= least) {
        let (slot, top) = (slots[number].clone(), place(band.birth));
        let middle = f64::midpoint(slot.start, slot.end);
        let (mut start, total) =
            (slot.start, band.children.iter().map(|&it| bands[it].size).sum::<u64>());
        for &child in &band.children {
            slots[child] =
                start..start + (slot.end - slot.start) * bands[child].size as f64 / total as f64;
            start = slots[child].end;
        }
        let color = hex(band.label().map_or(NOISE, group_color));
        page.add(Path::new().set("d", outline(band, middle, per_point, &place)).set("fill", color));
        if let Some(parent) = band.parent {
            let from = f64::midpoint(slots[parent].start, slots[parent].end);
            page.add(
                Path::new()
                    .set("d", format!("M{from:.1} {top:.1}H{middle:.1}"))
                    .set("stroke", INK)
                    .set("stroke-width", 0.7),
            );
        }
        let is_selected = band.parent.is_none_or(|parent| bands[parent].label().is_none());
        if let Some(label) =
            band.label().filter(|_| is_selected && slot.end - slot.start > LABELLED_WIDTH)
        {
            page.add(
                text(middle, top - 4.0, &label.to_string())
                    .set("font-size", 11)
                    .set("text-anchor", "middle"),
            );
        }
    }
    page
}

/// Down its right side and up its left, with a corner wherever it has visibly narrowed.
fn outline(band: &Band, middle: f64, per_point: f64, place: &dyn Fn(f64) -> f64) -> String {
    let half = |points: u64| (points as f64 * per_point / 2.0).max(0.4);
    let (mut corners, mut left, mut drawn) =
        (vec![(half(band.size), place(band.birth))], band.size, band.size);
    for losses in band.losses.chunk_by(|a, b| a.0 == b.0) {
        let (before, y) = (left, place(losses[0].0));
        left -= losses.iter().map(|loss| loss.1).sum::<u64>();
        if left == 0 || (drawn - left) * OUTLINE_STEPS as u64 >= band.size {
            corners.extend([(half(before), y), (half(left), y)]);
            drawn = left;
        }
    }
    let right = corners.iter().map(|&(half, y)| (middle + half, y));
    let around = right.chain(corners.iter().rev().map(|&(half, y)| (middle - half, y)));
    format!("M{}Z", Vec::from_iter(around.map(|(x, y)| format!("{x:.1} {y:.1}"))).join("L"))
}
