//! Vertices and forest edges at their places.

use base64::Engine;
use rayon::prelude::*;
use svg::node::element::Image;

use super::names::{Dot, MOST_NAMED, add_names};
use super::page::{Page, Rgb, TOP, WIDTH, counted, group_color, shortened};
use super::pixels::{Canvas, DETAIL};
use super::shapes::{add_shapes, add_weights};
use super::stacks::growth;
use super::{Groups, Projection, Stacks};
use crate::model::{Forest, Labels};

/// More vertices than this are drawn into pixels.
const MOST_SHAPES: usize = 3000;
/// Pixels around the outermost vertices, without and with their names.
const BORDER: f64 = 24.0;
const NAME_BORDER: f64 = 70.0;
const LONGEST_NAME: usize = 22;

pub struct Map<'a> {
    pub projection: &'a Projection,
    pub labels: &'a Labels,
    pub forest: Option<&'a Forest>,
    /// Those whose rows share their places.
    pub stacks: Option<&'a Stacks>,
    pub groups: Option<&'a Groups>,
    /// Whether a small picture gives the edges' weights, since their lengths do not.
    pub shows_weights: bool,
}

impl Map<'_> {
    pub fn draw(&self, title: &str) -> Page {
        let &Self { projection, stacks, groups, .. } = self;
        let count = stacks.map_or(projection.places.len(), |it| it.members.len());
        let canvas = Canvas::around(
            &projection.places,
            if count <= MOST_NAMED { NAME_BORDER } else { BORDER },
        );
        let radius =
            (0.18 * ((canvas.width * canvas.height) as f64 / count as f64).sqrt()).min(8.0);
        let forest = self.forest.filter(|_| !projection.hides_edges);
        let is_of_pixels =
            count > MOST_SHAPES || projection.periods.iter().any(|it| it.is_finite());
        let mut subtitle = format!("{} vertices", counted(projection.places.len() as u64));
        subtitle.extend(forest.map(|it| format!(", {} forest edges", counted(it.u.len() as u64))));
        if is_of_pixels {
            let color = |vertex| self.color(vertex);
            let one_in = forest
                .map_or(1, |it| canvas.edges(projection, it, (radius as i64).min(3) / 3, color));
            subtitle.extend((one_in > 1).then(|| format!(" (one in {one_in} drawn)")));
            projection.places.par_iter().enumerate().with_min_len(1 << 14).for_each(
                |(vertex, &place)| {
                    let rows = stacks.map_or(1, |it| it.members[it.of[vertex] as usize].len());
                    canvas.dot(
                        canvas.pixel(place),
                        (radius * growth(rows)).round() as i64,
                        color(vertex as u32),
                    );
                },
            );
        }
        subtitle.extend(groups.map(|it| format!("; {}", it.caption)));

        let (width, height) = (canvas.width as f64 / DETAIL, canvas.height as f64 / DETAIL);
        let mut page = Page::new(
            TOP + height + 24.0 + groups.map_or(0.0, Groups::legend_height),
            title,
            &subtitle,
        );
        projection.note.iter().for_each(|note| page.note(note));
        groups.iter().for_each(|it| it.add_legend(&mut page, TOP + height + 6.0));
        let left = ((WIDTH - width) / 2.0).floor();
        if is_of_pixels {
            let data = base64::engine::general_purpose::STANDARD.encode(canvas.to_png());
            let image =
                Image::new().set("x", left).set("y", TOP).set("width", width).set("height", height);
            page.add(
                image
                    .set("href", format!("data:image/png;base64,{data}"))
                    .set("image-rendering", "smooth"),
            );
        }
        if count > MOST_SHAPES {
            return page;
        }
        let rows_of =
            |dot: usize| stacks.map_or_else(|| vec![dot as u32], |it| it.members[dot].clone());
        let dot = |rows: Vec<u32>| {
            let [x, y] = canvas.pixel(projection.places[rows[0] as usize]);
            let mut colors = Vec::from_iter(rows.iter().map(|&it| self.color(it)));
            colors.sort_unstable();
            Dot {
                place: [left + x / DETAIL, TOP + y / DETAIL],
                radius: radius.max(4.0) / DETAIL * growth(rows.len()),
                colors,
            }
        };
        let dots = Vec::from_iter((0..count).map(rows_of).map(dot));
        let forest = forest.map(|own| stacks.map_or(own, |it| &it.forest));
        if !is_of_pixels {
            add_shapes(&mut page, &dots, forest);
        }
        if count <= MOST_NAMED {
            let mut taken = Vec::from_iter(dots.iter().map(Dot::area));
            forest
                .filter(|_| self.shows_weights)
                .iter()
                .for_each(|it| add_weights(&mut page, &dots, it, &mut taken));
            add_names(
                &mut page,
                &dots,
                (0..count).map(|it| self.name_of(&rows_of(it))),
                &mut taken,
            );
        }
        page
    }

    fn color(&self, vertex: u32) -> Rgb {
        self.groups.map_or(group_color(0), |it| it.colors[vertex as usize])
    }

    fn name_of(&self, rows: &[u32]) -> String {
        let first = shortened(&self.labels.of(rows[0]).to_string(), LONGEST_NAME);
        if rows.len() > 1 { format!("{first} +{}", rows.len() - 1) } else { first }
    }
}
