//! The page that every picture is drawn on: title, axes, text and colours.

use std::ops::Range;

use resvg::{tiny_skia, usvg};
use svg::node::element::{Line, Rectangle, Text};
use svg::{Document, Node};

pub const WIDTH: f64 = 1200.0;
pub const MARGIN: f64 = 30.0;
/// Where drawing may begin, below the title.
pub const TOP: f64 = 80.0;
pub const INK: &str = "#222222";
const FAINT: &str = "#dddddd";
const FONT: &str = "DejaVu Sans";
const LONGEST_TITLE: usize = 90;

pub type Rgb = [u8; 3];
pub const NOISE: Rgb = [190, 190, 190];

/// Okabe and Ito's colours, which the colour-blind tell apart, a few more, and then hues a golden
/// angle apart.
pub fn group_color(group: u64) -> Rgb {
    const FIRST: [Rgb; 10] = [
        [0, 114, 178],
        [230, 159, 0],
        [0, 158, 115],
        [213, 94, 0],
        [204, 121, 167],
        [86, 180, 233],
        [60, 60, 60],
        [136, 34, 85],
        [153, 153, 51],
        [110, 80, 200],
    ];
    FIRST.get(group as usize).copied().unwrap_or_else(|| {
        let (hue, lightness) = (group as f64 * 2.399_963, 105.0 + 25.0 * (group % 3) as f64);
        [0.0, 2.094, 4.189].map(|shift| (lightness + 85.0 * (hue + shift).cos()) as u8)
    })
}

pub fn hex([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// With commas between the thousands.
pub fn counted(count: impl Into<u64>) -> String {
    indicatif::HumanCount(count.into()).to_string()
}

pub struct Page {
    document: Document,
}

impl Page {
    pub(super) fn new(height: f64, title: &str, subtitle: &str) -> Self {
        let document = Document::new()
            .set("width", WIDTH)
            .set("height", height)
            .set("viewBox", (0, 0, WIDTH, height));
        let mut page =
            Self { document: document.set("font-family", format!("{FONT}, sans-serif")) };
        page.rectangle(0.0..WIDTH, 0.0..height, "white");
        page.add(text(MARGIN, 36.0, &shortened(title, LONGEST_TITLE)).set("font-size", 20));
        page.add(text(MARGIN, 60.0, subtitle).set("fill", "#666666"));
        page
    }

    pub(super) fn add(&mut self, node: impl Into<Box<dyn Node>>) {
        self.document.append(node);
    }

    pub(super) fn rectangle(&mut self, x: Range<f64>, y: Range<f64>, fill: &str) {
        let rectangle =
            Rectangle::new().set("x", x.start as f32).set("y", y.start as f32).set("fill", fill);
        self.add(
            rectangle
                .set("width", (x.end - x.start) as f32)
                .set("height", (y.end - y.start) as f32),
        );
    }

    /// Rules and labels round values across `x`, and returns where a value is drawn within `y`.
    pub(super) fn value_axis(
        &mut self,
        x: Range<f64>,
        y: Range<f64>,
        values: Range<f64>,
        least_step: f64,
    ) -> impl Fn(f64) -> f64 + use<> {
        let span = if values.end > values.start { values.end - values.start } else { 1.0 };
        let place = move |value: f64| y.end - (value - values.start) / span * (y.end - y.start);
        let power = 10f64.powf((span / 8.0).log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .map(|factor| factor * power)
            .into_iter()
            .find(|&step| span / step <= 8.0);
        let step = step.unwrap_or(span).max(least_step);
        let ticks = (0..=8).map(|index| ((values.start / step).ceil() + f64::from(index)) * step);
        for value in ticks.filter(|&value| value <= values.start + span) {
            let at = place(value) as f32;
            self.add(
                Line::new()
                    .set("x1", x.start)
                    .set("x2", x.end)
                    .set("y1", at)
                    .set("y2", at)
                    .set("stroke", FAINT),
            );
            let label = match (1e-4..1e9).contains(&step) {
                true => format!("{:.*}", (-step.log10().floor()).max(0.0) as usize, value + 0.0),
                false => format!("{value:.2e}"),
            };
            self.add(text(x.start - 8.0, place(value) + 5.0, &label).set("text-anchor", "end"));
        }
        place
    }

    pub fn to_svg(&self) -> Vec<u8> {
        self.document.to_string().into_bytes()
    }

    pub fn to_png(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let resolvers = usvg::Resolvers { font: &EmbeddedFont, ..Default::default() };
        let tree = usvg::Tree::from_data(&self.to_svg(), &Default::default(), &resolvers)?;
        let size = tree.size().to_int_size();
        let mut pixels =
            tiny_skia::Pixmap::new(size.width(), size.height()).ok_or("the picture is empty")?;
        resvg::render(&tree, tiny_skia::Transform::identity(), &mut pixels.as_mut());
        Ok(pixels.encode_png()?)
    }
}

/// So that a picture is the same on a machine that has no fonts.
struct EmbeddedFont;

impl usvg::FontResolver for EmbeddedFont {
    fn select_font(&self, _: &usvg::Font) -> Option<usvg::FontKey> {
        Some(usvg::FontKey(0))
    }

    fn select_fallback(
        &self,
        _: char,
        _: &usvg::Font,
        _: &[usvg::FontKey],
    ) -> Option<usvg::FontKey> {
        None
    }

    fn load(&self, _: usvg::FontKey) -> Option<usvg::FontData> {
        Some(usvg::FontData::new(dejavu::sans::regular(), 0))
    }
}

/// XML cannot hold control characters, even escaped.
pub fn text(x: f64, y: f64, content: &str) -> Text {
    let content = content.replace(
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'),
        " ",
    );
    Text::new(content).set("x", x as f32).set("y", y as f32).set("font-size", 14).set("fill", INK)
}

pub fn shortened(name: &str, most: usize) -> String {
    match name.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    }
}
