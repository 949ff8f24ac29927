//! Values as fields of the text that we write.

use std::io::Write;

use crate::model::{Label, Weights};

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

pub fn push_csv_label(out: &mut Vec<u8>, label: Label) {
    match label {
        Label::Integer(id) => push_integer(out, id),
        Label::Name(name) => {
            let guard = if reads_as_formula(name) { "'" } else { "" };
            out.extend_from_slice(format!("\"{guard}{}\"", name.replace('"', "\"\"")).as_bytes());
        }
    }
}

/// A spreadsheet would run such a name, and may first trim it. A name that already has the guard
/// gets another, so that two names never become one.
fn reads_as_formula(name: &str) -> bool {
    let bare = name.trim_start_matches('\'');
    bare.starts_with(['\t', '\r', '\n'])
        || bare.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}
