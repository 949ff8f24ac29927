//! The top of a single-linkage dendrogram.

use std::cell::RefCell;

use svg::node::element::Path;

use super::names::{Area, overlap};
use super::page::{
    INK, MARGIN, NOISE, Page, TOP, WIDTH, counted, group_color, hex, shortened, text,
};
use crate::model::{Goal, Labels};

const HEIGHT: f64 = 720.0;
const FLOOR: f64 = HEIGHT - 150.0;
/// Up to so many points, each is drawn with its name. Of more, there are so many branches.
const MOST_NAMED: usize = 128;
const MOST_LEAVES: usize = 64;

/// `linkage` is valid, as SciPy's. A branch has its cluster's colour if it lies within one.
pub fn dendrogram(
    title: &str,
    linkage: &[[f64; 4]],
    goal: Goal,
    labels: &Labels,
    clusters: Option<&[i64]>,
) -> Page {
    let points = linkage.len() + 1;
    let tree = Tree::new(linkage, clusters);
    let mut merges = tree.top_merges();
    let mut subtitle = format!("Single linkage of {} points", counted(points as u64));
    if linkage.last().is_some_and(|row| row[2].is_infinite()) {
        subtitle += "; dashed lines join trees that have no edge between them";
    }
    let mut page = Page::new(HEIGHT, title, &subtitle);
    if merges.len() + 1 < points {
        let branches =
            merges.iter().flat_map(|merge| merge.1).chain([tree.condensed(2 * points - 2)]);
        let is_drawn = |fork| merges.iter().any(|merge| Some(merge.0) == fork);
        let along_stems: u64 =
            branches.filter(|it| is_drawn(it.1)).map(|it| tree.joining(it)).sum();
        let mut note = format!(
            "The {} branches hold {} of them; (n) is a branch of n.",
            merges.len() + 1,
            counted(points as u64 - along_stems)
        );
        if along_stems > 0 {
            let (count, least) = (counted(along_stems), counted(tree.least_branch.ceil() as u64));
            note += &format!(
                " The other {count} join along the stems, fewer than {least} at a time; +n counts those where it fits."
            );
        }
        page.note(&note);
    }

    merges.sort_unstable();
    let heights = || {
        merges
            .iter()
            .map(|&(node, _)| linkage[node - points][2])
            .filter(|height| height.is_finite())
    };
    let (low, high) = (heights().fold(0.0, f64::min), heights().fold(0.0, f64::max));
    let across = 110.0..WIDTH - MARGIN;
    // A maximum forest merges its heaviest edges first, so its axis runs down.
    let (up, high) = match goal {
        Goal::Minimum => (TOP + 25.0..FLOOR, high),
        Goal::Maximum => (FLOOR..TOP + 25.0, high + (high - low) / 20.0),
    };
    let place = page.value_axis(across.clone(), up, low..high, 0.0);
    let step = (across.end - across.start) / (merges.len() + 1) as f64;
    let drawing = Drawing {
        tree: &tree,
        merges: &merges,
        labels,
        place: &place,
        step,
        taken: RefCell::default(),
    };
    let root = tree.condensed(2 * points - 2);
    let (x, y) = drawing.draw(&mut page, root, &mut (across.start + step / 2.0));
    drawing.count_joining(&mut page, root, x, y - 4.0);
    page
}

struct Tree<'a> {
    linkage: &'a [[f64; 4]],
    /// For each node, the cluster of all its points but noise, if they have one.
    clusters: Vec<Option<i64>>,
    /// A smaller side of a merge is not drawn as a branch: outliers would fill the picture.
    least_branch: f64,
}

impl<'a> Tree<'a> {
    fn new(linkage: &'a [[f64; 4]], labels: Option<&[i64]>) -> Self {
        let points = linkage.len() + 1;
        let mut clusters: Vec<_> =
            (0..points).map(|point| labels.map(|labels| labels[point])).collect();
        for row in linkage {
            clusters.push(match (clusters[row[0] as usize], clusters[row[1] as usize]) {
                (Some(-1), other) | (other, Some(-1)) => other,
                (left, right) => left.filter(|_| left == right),
            });
        }
        let least_branch = (points as f64 / (8 * MOST_LEAVES) as f64).max(1.0);
        Self { linkage, clusters, least_branch }
    }

    fn row(&self, node: usize) -> Option<&[f64; 4]> {
        node.checked_sub(self.linkage.len() + 1).map(|row| &self.linkage[row])
    }

    fn size(&self, node: usize) -> f64 {
        self.row(node).map_or(1.0, |row| row[3])
    }

    /// Among many points, a cluster is drawn as one branch, unless it is the only one.
    fn is_leaf(&self, node: usize) -> bool {
        self.linkage.len() >= MOST_NAMED
            && self.clusters[node].is_some()
            && self.clusters[2 * self.linkage.len()].is_none()
    }

    /// The first merge at or below `top` whose sides are both large enough, or `top` if none is.
    fn condensed(&self, top: usize) -> (usize, Option<usize>) {
        let mut node = top;
        while let Some(row) = self.row(node).filter(|_| !self.is_leaf(node)) {
            let sides = [row[0] as usize, row[1] as usize];
            match sides.map(|side| self.size(side) >= self.least_branch) {
                [true, true] => return (top, Some(node)),
                [true, false] => node = sides[0],
                [false, true] => node = sides[1],
                [false, false] => break,
            }
        }
        (top, None)
    }

    /// The points that join a branch above its fork.
    fn joining(&self, (top, fork): Branch) -> u64 {
        fork.map_or(0.0, |fork| self.size(top) - self.size(fork)) as u64
    }

    /// The latest merges, each with its two sides.
    fn top_merges(&self) -> Vec<(usize, [Branch; 2])> {
        let mut open: std::collections::BinaryHeap<usize> =
            self.condensed(2 * self.linkage.len()).1.into_iter().collect();
        let mut merges = Vec::new();
        let most = if self.linkage.len() < MOST_NAMED { MOST_NAMED } else { MOST_LEAVES };
        while let Some(node) = open.pop().filter(|_| merges.len() + 1 < most) {
            let row = self.linkage[node - self.linkage.len() - 1];
            let sides = [row[0], row[1]].map(|side| self.condensed(side as usize));
            open.extend(sides.iter().filter_map(|side| side.1));
            merges.push((node, sides));
        }
        merges
    }
}

/// A node, and the merge at which it is drawn to fork.
type Branch = (usize, Option<usize>);

struct Drawing<'a> {
    tree: &'a Tree<'a>,
    merges: &'a [(usize, [Branch; 2])],
    labels: &'a Labels,
    place: &'a dyn Fn(f64) -> f64,
    step: f64,
    /// By the counts along the stems.
    taken: RefCell<Vec<Area>>,
}

impl Drawing<'_> {
    fn count_joining(&self, page: &mut Page, branch: Branch, x: f64, y: f64) {
        let is_drawn = self.merges.iter().any(|merge| Some(merge.0) == branch.1);
        let count = self.tree.joining(branch) * u64::from(is_drawn);
        let (label, mut taken) = (format!("+{}", counted(count)), self.taken.borrow_mut());
        let area = [x, y - 10.0, x + 3.0 + 6.5 * label.len() as f64, y];
        if count > 0 && taken.iter().all(|other| overlap(&area, other) == 0.0) {
            page.add(text(x + 3.0, y, &label).set("font-size", 10).set("fill", "#b04000"));
            taken.push(area);
        }
    }

    /// Returns the point at which the branch hangs.
    fn draw(&self, page: &mut Page, (node, fork): Branch, next_leaf: &mut f64) -> (f64, f64) {
        let Some(&(fork, sides)) = self.merges.iter().find(|merge| Some(merge.0) == fork) else {
            let name = match self.tree.row(node) {
                Some(row) => format!("({})", counted(row[3] as u64)),
                None => shortened(&self.labels.of(node as u32).to_string(), 20),
            };
            let x = std::mem::replace(next_leaf, *next_leaf + self.step);
            let turned = format!(
                "translate({:.1} {}) rotate(-90)",
                x + self.step.min(12.0) / 3.0,
                FLOOR + 6.0
            );
            page.add(
                text(0.0, 0.0, &name)
                    .set("font-size", self.step.min(12.0))
                    .set("text-anchor", "end")
                    .set("transform", turned),
            );
            return (x, FLOOR);
        };
        // Separate trees meet above the axis.
        let height = self.tree.row(fork).map(|row| row[2]).filter(|height| height.is_finite());
        let y = height.map_or(TOP, self.place);
        let feet = sides.map(|side| (side, self.draw(page, side, next_leaf)));
        let middle = f64::midpoint(feet[0].1.0, feet[1].1.0);
        for (side, (x, from)) in feet {
            self.count_joining(page, side, x, from - 2.0);
            let color = self.tree.clusters[side.0]
                .map(|cluster| u64::try_from(cluster).map_or(NOISE, group_color));
            let line = Path::new()
                .set("d", format!("M{x:.1} {from:.1}V{y:.1}H{middle:.1}"))
                .set("fill", "none");
            let line = if height.is_none() { line.set("stroke-dasharray", "3 4") } else { line };
            page.add(line.set("stroke", color.map_or(INK.into(), hex)).set("stroke-width", 1.5));
        }
        (middle, y)
    }
}
