//! Bar charts.

use super::page::{INK, MARGIN, Page, TOP, WIDTH, counted, group_color, hex, round_step, text};

/// Past this many, a bar stands for several classes.
const MOST_BARS: usize = 500;
const MOST_LABELS: usize = 24;

/// `noun` is what one class is called, and `name` tells those at two places of the `sizes` apart.
pub fn class_sizes(
    title: &str,
    noun: &str,
    (sizes, name): (&[u64], &dyn Fn(usize) -> String),
    vertices: u64,
) -> Page {
    const HEIGHT: f64 = 620.0;
    let each = round_step((sizes.len() as f64 / MOST_BARS as f64).max(1.0)) as usize;
    let bars: Vec<u64> =
        sizes.chunks(each).filter_map(|sizes| sizes.iter().copied().max()).collect();
    let grouping =
        if each > 1 { format!("; a bar is the largest of {each}") } else { String::new() };
    let mut page = Page::new(
        HEIGHT,
        title,
        &format!("Vertices in each of {} {noun}s{grouping}", counted(sizes.len() as u64)),
    );
    if let noise @ 1.. = vertices - sizes.iter().sum::<u64>() {
        page.note(&format!("The other {} are noise", counted(noise)));
    }
    let (across, floor) = (120.0..WIDTH - MARGIN, HEIGHT - 60.0);
    let place = page.value_axis(
        across.clone(),
        TOP + 10.0..floor,
        0.0..bars.iter().copied().max().unwrap_or(1) as f64,
        1.0,
    );
    // Round places, as far apart as their names need.
    let longest = (0..sizes.len()).map(|class| name(class).chars().count()).max().unwrap_or(0);
    let ticks = (80 / longest.max(1)).clamp(1, MOST_LABELS);
    let tick = round_step((sizes.len() as f64 / ticks as f64).max(each as f64)) as usize;
    let width = (across.end - across.start) / bars.len() as f64;
    for (bar, &size) in bars.iter().enumerate() {
        let left = across.start + bar as f64 * width;
        // The smallest class stays in sight.
        let top = place(size as f64).min(floor - 1.5);
        page.rectangle(
            left + 0.08 * width..left + 0.92 * width,
            top..floor,
            &hex(group_color(if bars.len() <= MOST_LABELS { bar as u64 } else { 0 })),
        );
        let middle =
            |y, content: &str| text(left + width / 2.0, y, content).set("text-anchor", "middle");
        if bars.len() <= MOST_LABELS / 2 {
            page.add(middle(top - 5.0, &counted(size)).set("font-size", 12));
        }
    }
    for class in (0..sizes.len()).step_by(tick) {
        let x = across.start + (class as f64 + 0.5) / each as f64 * width;
        page.rectangle(x - 0.5..x + 0.5, floor..floor + 5.0, INK);
        page.add(text(x, floor + 22.0, &name(class)).set("text-anchor", "middle"));
    }
    page.add(
        text(f64::midpoint(across.start, across.end), HEIGHT - 16.0, noun)
            .set("text-anchor", "middle"),
    );
    page
}

/// `steps` are names and seconds, which leave the rest of `total` unaccounted for.
pub fn time_spent(title: &str, steps: &[(&str, f64)], total: f64) -> Page {
    const ROW: f64 = 40.0;
    let rest = total - steps.iter().map(|step| step.1).sum::<f64>();
    let steps: Vec<_> =
        steps.iter().copied().chain([("other", rest)]).filter(|step| step.1 > 0.0).collect();
    let mut page = Page::new(
        TOP + ROW * steps.len() as f64 + MARGIN,
        title,
        &format!("Where {total:.3} seconds went"),
    );
    let longest = steps.iter().fold(0.0, |longest, step| step.1.max(longest));
    for (row, (name, seconds)) in steps.into_iter().enumerate() {
        let (top, end) =
            (TOP + ROW * row as f64, 130.0 + (seconds / longest * (WIDTH - 330.0)).max(1.0));
        page.add(text(120.0, top + 24.0, name).set("text-anchor", "end"));
        page.rectangle(130.0..end, top + 5.0..top + ROW - 5.0, &hex(group_color(0)));
        page.add(text(
            end + 8.0,
            top + 24.0,
            &format!("{:.2} ms ({:.1}%)", 1e3 * seconds, 100.0 * seconds / total),
        ));
    }
    page
}
