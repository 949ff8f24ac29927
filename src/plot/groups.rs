//! The colours of vertices, and the legend that explains them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::page::{MARGIN, NOISE, Page, Rgb, WIDTH, counted, group_color, hex, shortened, text};
use crate::cluster::sizes;

const MOST_ENTRIES: usize = 24;
/// Up to so many, groups have the colours of their numbers, as in the other pictures.
const FEW_GROUPS: usize = 10;
/// A column of more distinct numbers than this is a scale.
const MOST_NUMBERED_CATEGORIES: usize = 12;
/// From low to high, ever darker, so that the colour-blind can read it too.
const SCALE: [Rgb; 6] =
    [[240, 200, 40], [140, 190, 60], [40, 165, 130], [40, 125, 150], [60, 75, 145], [68, 10, 90]];
const ROW: f64 = 22.0;

pub struct Groups {
    /// One for each vertex.
    pub colors: Vec<Rgb>,
    pub caption: String,
    legend: Vec<(Rgb, String)>,
}

impl Groups {
    /// `noun` is what one is called. Noise has a negative number.
    pub fn numbered(
        noun: &str,
        numbers: &[i64],
        names: Option<&[String]>,
        greys_singletons: bool,
    ) -> Self {
        let sizes = sizes(numbers);
        let least = if greys_singletons && sizes.iter().any(|&it| it > 1) { 2 } else { 1 };
        let name =
            |group: usize| names.map_or_else(|| format!("{noun} {group}"), |it| it[group].clone());
        let mut groups = Self::of(numbers, &sizes, least, true, name, "noise");
        let count = sizes.iter().filter(|&&size| size > 0).count() as u64;
        groups.caption = format!("{} {noun}{}", counted(count), if count == 1 { "" } else { "s" });
        groups
    }

    /// By a column of the user's own, which has a value for some of the vertices.
    pub fn of_column(heading: &str, values: &[Option<&str>]) -> Self {
        let places = BTreeMap::from_iter(values.iter().flatten().map(|&value| (value, ())));
        let distinct = Vec::from_iter(places.into_keys());
        let number = |value: &str| value.parse::<f64>().ok().filter(|it| it.is_finite());
        let is_scale = distinct.len() > MOST_NUMBERED_CATEGORIES
            && distinct.iter().all(|it| number(it).is_some());
        let groups = if is_scale {
            Self::of_scale(&Vec::from_iter(values.iter().map(|&it| number(it?))))
        } else {
            let place = |value: &Option<&str>| {
                value.map_or(-1, |value| distinct.partition_point(|&it| it < value) as i64)
            };
            let numbers = Vec::from_iter(values.iter().map(place));
            Self::of(
                &numbers,
                &sizes(&numbers),
                1,
                false,
                |group| distinct[group].to_owned(),
                "no value",
            )
        };
        Self { caption: format!("coloured by {}", shortened(heading, 40)), ..groups }
    }

    /// Groups of fewer than `least` are grey. The largest get the plainest colours, unless a few keep their own.
    fn of(
        numbers: &[i64],
        sizes: &[u64],
        least: u64,
        keeps_colors: bool,
        name: impl Fn(usize) -> String,
        lacking: &str,
    ) -> Self {
        let mut shown = Vec::from_iter((0..sizes.len()).filter(|&it| sizes[it] >= least));
        let are_few = keeps_colors && sizes.len() <= FEW_GROUPS;
        if !are_few {
            shown.sort_by_key(|&it| Reverse(sizes[it]));
        }
        let mut palette = vec![NOISE; sizes.len()];
        for (place, &group) in shown.iter().enumerate() {
            palette[group] = group_color(if are_few { group } else { place } as u64);
        }
        let entry = |name: &str, size: u64| format!("{} ({})", shortened(name, 28), counted(size));
        let listed = &shown[..if shown.len() > MOST_ENTRIES { FEW_GROUPS } else { shown.len() }];
        let mut legend =
            Vec::from_iter(listed.iter().map(|&it| (palette[it], entry(&name(it), sizes[it]))));
        let rest = (shown.len() - listed.len()) as u64;
        legend.extend((rest > 0).then(|| ([255; 3], format!("and {} more", counted(rest)))));
        let (alone, total) =
            (sizes.iter().filter(|&&it| it < least).sum(), sizes.iter().sum::<u64>());
        let greys = [("alone", alone), (lacking, numbers.len() as u64 - total)];
        legend.extend(
            greys.into_iter().filter(|it| it.1 > 0).map(|(name, size)| (NOISE, entry(name, size))),
        );
        let colors = numbers.iter().map(|&it| palette.get(it as usize).copied().unwrap_or(NOISE));
        Self { colors: colors.collect(), caption: String::new(), legend }
    }

    /// In bands that have about equally many vertices.
    fn of_scale(values: &[Option<f64>]) -> Self {
        let mut sorted = Vec::from_iter(values.iter().flatten().copied());
        sorted.sort_unstable_by(f64::total_cmp);
        let mut starts =
            Vec::from_iter((0..SCALE.len()).map(|it| sorted[it * sorted.len() / SCALE.len()]));
        starts.dedup();
        let color = |band: usize| SCALE[band * (SCALE.len() - 1) / (starts.len() - 1).max(1)];
        let entry = |(band, &start): (usize, &f64)| {
            let end = starts
                .get(band + 1)
                .map_or(sorted.len(), |next| sorted.partition_point(|it| it < next));
            (color(band), format!("{} to {}", rounded(start), rounded(sorted[end - 1])))
        };
        let mut legend = Vec::from_iter(starts.iter().enumerate().map(entry));
        legend.extend((sorted.len() < values.len()).then(|| (NOISE, "no value".into())));
        let of = |value: f64| color(starts.partition_point(|&it| it <= value) - 1);
        Self {
            colors: values.iter().map(|it| it.map_or(NOISE, of)).collect(),
            caption: String::new(),
            legend,
        }
    }

    /// The left of each entry, and its row.
    fn corners(&self) -> impl Iterator<Item = (f64, f64)> {
        self.legend.iter().scan((MARGIN, 0.0), |(x, row), (_, name)| {
            let width = 36.0 + 7.6 * name.chars().count() as f64;
            if *x + width > WIDTH - MARGIN {
                (*x, *row) = (MARGIN, *row + 1.0);
            }
            Some((std::mem::replace(x, *x + width), *row))
        })
    }

    pub(super) fn legend_height(&self) -> f64 {
        self.corners().last().map_or(0.0, |(_, row)| ROW * (row + 1.0))
    }

    pub(super) fn add_legend(&self, page: &mut Page, top: f64) {
        for ((x, row), (color, name)) in self.corners().zip(&self.legend) {
            let y = top + ROW * (row + 1.0);
            page.rectangle(x..x + 12.0, y - 11.0..y + 1.0, &hex(*color));
            page.add(text(x + 17.0, y, name).set("font-size", 13));
        }
    }
}

/// A whole number in full, and any other to three digits or more.
pub(super) fn rounded(value: f64) -> String {
    match value.abs() {
        size if size != 0.0 && !(1e-3..1e9).contains(&size) => format!("{value:.2e}"),
        _ if value.fract() == 0.0 => value.to_string(),
        size => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
    }
}
