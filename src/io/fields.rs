//! Values as fields of the text that we write.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Write;

use crate::model::{Labels, Weights};

pub fn push_integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// The shortest form that reads back exactly, and never looks like an integer.
pub fn push_decimal(out: &mut Vec<u8>, value: f64) {
    write!(out, "{value:?}").expect("writing to memory cannot fail");
}

pub fn push_weight(out: &mut Vec<u8>, weights: &Weights, edge: usize) {
    match weights {
        Weights::U32(weights) => push_integer(out, weights[edge]),
        Weights::I64(weights) => push_integer(out, weights[edge]),
        Weights::F64(weights) => push_decimal(out, weights[edge]),
    }
}

pub fn push_csv_name(out: &mut Vec<u8>, name: &str) {
    let guard = if reads_as_formula(name) { "'" } else { "" };
    out.extend_from_slice(format!("\"{guard}{}\"", name.replace('"', "\"\"")).as_bytes());
}

/// A negative number is no formula, though it stands among text.
pub fn push_csv_cell(out: &mut Vec<u8>, cell: &str) {
    match cell.starts_with('-') && cell.parse().is_ok_and(f64::is_finite) {
        true => out.extend_from_slice(format!("\"{cell}\"").as_bytes()),
        false => push_csv_name(out, cell),
    }
}

/// In a table of edges, vertices that share a name get their index after it: `S#0`, `S#2`.
pub fn distinct(labels: &Labels) -> Cow<'_, Labels> {
    let count = labels.count().unwrap_or(0) as u32;
    let mut uses = HashMap::new();
    (0..count).for_each(|vertex| *uses.entry(labels.of(vertex)).or_insert(0) += 1);
    if uses.len() == count as usize {
        return Cow::Borrowed(labels);
    }
    let name = |vertex| match labels.of(vertex) {
        // Such a name could meet one that is made here.
        label if uses[&label] > 1 || label.to_string().contains('#') => format!("{label}#{vertex}"),
        label => label.to_string(),
    };
    Cow::Owned(Labels::Names((0..count).map(name).collect()))
}

/// Takes off the guards that [`push_csv_name`] put on, if every name is as it would have left it.
pub fn unguard<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    let guarded: Vec<_> = names.into_iter().filter(|name| reads_as_formula(name)).collect();
    if guarded.iter().all(|name| name.starts_with('\'')) {
        guarded.into_iter().for_each(|name| _ = name.remove(0));
    }
}

/// A spreadsheet would run such a name, and may first trim it. A name that already has the guard
/// gets another, so that two names never become one.
fn reads_as_formula(name: &str) -> bool {
    let bare = name.trim_start_matches('\'');
    bare.starts_with(['\t', '\r', '\n'])
        || bare.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}
