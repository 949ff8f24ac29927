//! The page that every picture is drawn on: title, axes, text and colours.

use std::ops::Range;

use resvg::{tiny_skia, usvg};
use svg::node::element::{Line, Rectangle, Text};
use svg::{Document, Node};

pub const WIDTH: f64 = 1200.0;
pub const MARGIN: f64 = 30.0;
/// Where drawing may begin, below the title.
pub const TOP: f64 = 96.0;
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

/// The first of 1, 2 or 5 times a power of ten that is at least this.
pub fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|factor| factor * power)
        .into_iter()
        .find(|&it| it >= least)
        .unwrap_or(10.0 * power)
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

    /// A second line below the title.
    pub(super) fn note(&mut self, note: &str) {
        self.add(text(MARGIN, 80.0, note).set("fill", "#666666"));
    }

    pub(super) fn faint_line(&mut self, from: [f64; 2], to: [f64; 2]) {
        let line = Line::new().set("x1", from[0] as f32).set("y1", from[1] as f32);
        self.add(line.set("x2", to[0] as f32).set("y2", to[1] as f32).set("stroke", FAINT));
    }

    fn rule(&mut self, x: &Range<f64>, y: f64, label: &str) {
        self.faint_line([x.start, y], [x.end, y]);
        self.add(text(x.start - 8.0, y + 5.0, label).set("text-anchor", "end"));
    }

    /// As [`Self::value_axis`], for values above 0. Any beyond the range are drawn at its end.
    pub(super) fn logarithmic_axis(
        &mut self,
        x: Range<f64>,
        y: Range<f64>,
        values: Range<f64>,
    ) -> impl Fn(f64) -> f64 + use<> {
        let (low, high) = (values.start.log10(), values.end.log10());
        let place = move |value: f64| {
            y.end - (value.log10().clamp(low, high) - low) / (high - low) * (y.end - y.start)
        };
        let factors: &[f64] = match high - low {
            3.5.. => &[1.0],
            0.8.. => &[1.0, 2.0, 5.0],
            _ => &[1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0],
        };
        for power in low.floor() as i32..=high.floor() as i32 {
            let rounds =
                factors.iter().filter_map(|factor| format!("{factor}e{power}").parse::<f64>().ok());
            for value in rounds.filter(|value| values.contains(value)) {
                self.rule(
                    &x,
                    place(value),
                    &if power.abs() < 6 { value.to_string() } else { format!("{value:e}") },
                );
            }
        }
        place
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
        let step = round_step(span / 8.0).max(least_step);
        let ticks = (0..=8).map(|index| ((values.start / step).ceil() + f64::from(index)) * step);
        for value in ticks.filter(|&value| value <= values.start + span) {
            let label = match (1e-4..1e9).contains(&step) {
                true if step >= 1.0 && value >= 0.0 => counted(value as u64),
                true => format!("{:.*}", (-step.log10().floor()).max(0.0) as usize, value + 0.0),
                false => format!("{value:.2e}"),
            };
            self.rule(&x, place(value), &label);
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
