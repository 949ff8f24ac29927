//! The order of vertices that have names, and names that are one vertex or look like one.

use std::collections::HashSet;

use rayon::prelude::*;
use twox_hash::XxHash3_64;
use unicode_normalization::UnicodeNormalization;

use crate::io::table::cells;

/// The distinct names in order, and each given one's place among them. Those that differ only in how
/// Unicode composes an accent look alike, and are one.
pub fn rank_names(names: Vec<String>) -> (Vec<String>, Vec<u32>) {
    let composed = |name: &str| {
        (!name.is_ascii() && !unicode_normalization::is_nfc(name))
            .then(|| name.nfc().collect::<String>().into())
    };
    let entry = |(number, name): (usize, String)| {
        let composed: Option<Box<str>> = composed(&name);
        let mut start = [0; 16];
        start
            .iter_mut()
            .zip(composed.as_deref().unwrap_or(&name).bytes())
            .for_each(|(to, from)| *to = from);
        Entry { start: u128::from_be_bytes(start), composed, name, number }
    };
    let mut entries: Vec<Entry> = names.into_par_iter().enumerate().map(entry).collect();
    entries
        .par_sort_unstable_by(|a, b| a.start.cmp(&b.start).then_with(|| a.order().cmp(&b.order())));

    let (mut names, mut ranks) = (Vec::new(), vec![0; entries.len()]);
    for alike in entries.chunk_by_mut(|a, b| a.start == b.start && a.order().0 == b.order().0) {
        alike.iter().for_each(|entry| ranks[entry.number] = names.len() as u32);
        names.push(std::mem::take(&mut alike[0].name));
    }
    (names, ranks)
}

struct Entry {
    /// The first bytes, which settle most comparisons without a look at the name.
    start: u128,
    name: String,
    /// Only if it differs from the name.
    composed: Option<Box<str>>,
    number: usize,
}

impl Entry {
    fn order(&self) -> (&str, bool, &str) {
        (self.composed.as_deref().unwrap_or(&self.name), self.composed.is_some(), &self.name)
    }
}

/// The value of `7`, or of `7.0` or `7e+00`, which pandas and R write from a column of floats.
fn whole_number(name: &str) -> Option<i64> {
    let is_float = |_: &f64| {
        let (digits, fraction) = name.split_once('.').unwrap_or((name, ""));
        let is_plain = |text: &str| cells::id(text.as_bytes()).is_some();
        name.contains("e+") || (is_plain(digits) && fraction == "0")
    };
    cells::id(name.as_bytes()).or_else(|| {
        let value = name.parse::<f64>().ok().filter(is_float)?;
        (value.fract() == 0.0 && value.abs() < (1u64 << 53) as f64).then_some(value as i64)
    })
}

/// Takes the blanks off names that differ from another only in those, and says whether there were any.
pub fn trim_twins(names: &mut [String]) -> bool {
    if names.iter().all(|name| name.trim().len() == name.len()) {
        return false;
    }
    let mut seen = HashSet::new();
    let twins = names.iter().map(|name| name.trim()).filter(|&name| !seen.insert(name));
    let twins: HashSet<String> = twins.map(String::from).collect();
    names.iter_mut().filter(|it| twins.contains(it.trim())).for_each(|it| *it = it.trim().into());
    !twins.is_empty()
}

/// Each name's value, if all are whole numbers and two have the same.
pub fn ids_written_two_ways(names: &[String]) -> Option<Vec<i64>> {
    let ids: Vec<i64> = names.iter().map(|name| whole_number(name)).collect::<Option<_>>()?;
    (HashSet::<&i64>::from_iter(&ids).len() < ids.len()).then_some(ids)
}

/// Two names that differ only in letter case, in letter width or in a final full stop.
pub fn look_alikes(names: &[String]) -> Option<[&str; 2]> {
    let outline = |name: &&String| match name.trim_end_matches('.') {
        name if name.is_ascii() => XxHash3_64::oneshot(name.to_ascii_lowercase().as_bytes()),
        name => XxHash3_64::oneshot(String::from_iter(name.nfkc()).to_lowercase().as_bytes()),
    };
    let mut outlines: Vec<u64> = names.par_iter().map(|name| outline(&name)).collect();
    outlines.par_sort_unstable();
    let &[shared, _] = outlines.array_windows().find(|[a, b]| a == b)?;
    let mut alike = names.iter().filter(|name| outline(name) == shared);
    Some([alike.next()?, alike.next()?])
}
