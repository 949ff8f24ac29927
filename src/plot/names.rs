//! Names beside the vertices of a small picture.

use super::Place;
use super::page::{MARGIN, Page, Rgb, WIDTH, text};

pub const MOST_NAMED: usize = 120;
const SIZE: f64 = 11.0;
const LETTER_WIDTH: f64 = 0.62 * SIZE;

/// Its left, top, right and bottom.
pub type Area = [f64; 4];

/// A vertex, or a stack of equal rows.
pub struct Dot {
    /// On the page.
    pub place: Place,
    pub radius: f64,
    /// One for each row, sorted.
    pub colors: Vec<Rgb>,
}

impl Dot {
    pub fn area(&self) -> Area {
        let Self { place: [x, y], radius, .. } = self;
        [x - radius, y - radius, x + radius, y + radius]
    }
}

pub fn overlap(a: &Area, b: &Area) -> f64 {
    (a[2].min(b[2]) - a[0].max(b[0])).max(0.0) * (a[3].min(b[3]) - a[1].max(b[1])).max(0.0)
}

/// Each goes to the side of its dot where it covers least of what is `taken`.
pub fn add_names(
    page: &mut Page,
    dots: &[Dot],
    names: impl Iterator<Item = String>,
    taken: &mut Vec<Area>,
) {
    for (name, &Dot { place: [x, y], radius, .. }) in names.zip(dots) {
        let (width, gap) = (LETTER_WIDTH * name.chars().count() as f64, radius + 2.0);
        let (right, left, centred) = (x + gap, x - gap - width, x - width / 2.0);
        let (level, above, below) = (y - SIZE / 2.0, y - gap - SIZE, y + gap);
        let corners = [
            (right, level),
            (left, level),
            (centred, above),
            (centred, below),
            (right, above),
            (right, below),
            (left, above),
            (left, below),
        ];
        let further = (1..4).flat_map(|step| {
            corners[4..]
                .iter()
                .map(move |&(x, top)| (x, top + (top - level).signum() * SIZE * f64::from(step)))
        });
        let areas = corners.into_iter().chain(further).map(|(left, top)| {
            let left = left.clamp(MARGIN / 3.0, WIDTH - MARGIN / 3.0 - width);
            [left, top, left + width, top + SIZE]
        });
        let covered = |area: &Area| taken.iter().map(|other| overlap(area, other)).sum::<f64>();
        let area = areas.min_by(|a, b| covered(a).total_cmp(&covered(b))).expect("there are sides");
        if area[1] < above - 1.0 || area[1] > below + 1.0 {
            page.faint_line([x, y], [x.clamp(area[0], area[2]), area[1] + SIZE / 2.0]);
        }
        page.add(text(area[0], area[3] - 1.5, &name).set("font-size", SIZE));
        taken.push(area);
    }
}
