//! Cells of any kind, for Hamming's distance, which only compares them.

use rayon::prelude::*;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::io::table::cells;
use crate::message::{Advise, Message, quoted};
use crate::model::{Points, Texts};
use crate::{Error, Metric, Result};

/// NaN if it is missing. `7` and `7.0` are one number, and all but whole numbers are texts.
#[inline]
pub fn value_of(cell: &[u8], texts: &mut Texts) -> f64 {
    let cell = cells::allele(cell);
    let number = cells::id(cell).or_else(|| cells::id(cell.strip_suffix(b".0")?));
    match number.filter(|number| number.unsigned_abs() < 1 << 52) {
        Some(number) => number as f64,
        None if cells::is_missing(cell) => f64::NAN,
        None => match (number, str::from_utf8(cell)) {
            (Some(number), _) => texts.value_of(number.to_string().as_bytes()),
            (_, Ok(text)) if !is_nfc(text) => {
                texts.value_of(String::from_iter(text.nfc()).as_bytes())
            }
            _ => texts.value_of(cell),
        },
    }
}

/// Makes NaN of the cells that have one of the user's `marks`. Unless one of those is `none`, a few other
/// words among numbers are refused: allele callers write their failures so.
pub fn mark_missing(
    values: &mut [f64],
    width: usize,
    texts: &Texts,
    marks: &[String],
) -> Result<(), Message> {
    const MOST_LISTED: usize = 12;
    if !marks.is_empty() {
        let mut texts = texts.clone();
        let marks =
            Vec::from_iter(marks.iter().map(|it| value_of(it.trim().as_bytes(), &mut texts)));
        let missing = values.par_iter_mut().with_min_len(1 << 14).filter(|it| marks.contains(it));
        missing.for_each(|value| *value = f64::NAN);
    }
    let is_text = |value: &f64| Texts::number_of(*value).is_some();
    let is_number = |value: &f64| !is_text(value) && !value.is_nan();
    let count = |is_such: &(dyn Fn(&f64) -> bool + Sync)| {
        values
            .par_chunks(1 << 16)
            .map(|it| it.iter().filter(|it| is_such(it)).count())
            .sum::<usize>()
    };
    if texts.is_empty()
        || marks.iter().any(|it| it == "none")
        || count(&is_text) >= count(&is_number)
    {
        return Ok(());
    }
    let listed = texts.listed();
    let mut has_number = vec![false; width];
    for row in values.chunks(width) {
        has_number.iter_mut().zip(row).for_each(|(has, value)| *has |= is_number(value));
    }
    let among_numbers = values.iter().zip(has_number.iter().cycle()).filter(|(_, has)| **has);
    let mut is_stray = vec![false; listed.len()];
    among_numbers
        .filter_map(|(&value, _)| Texts::number_of(value))
        .for_each(|it| is_stray[it] = true);
    let words =
        listed.iter().zip(is_stray).filter(|(word, is_stray)| *is_stray && !cells::is_number(word));
    let mut words =
        Vec::from_iter(words.map(|(word, _)| String::from_utf8_lossy(word).into_owned()));
    words.sort_unstable();
    words.truncate(MOST_LISTED);
    if words.is_empty() {
        return Ok(());
    }
    Err(format!(
        "there are words among the numbers: {}",
        Vec::from_iter(words.iter().map(quoted)).join(", ")
    )
    .give("missing", [marks, &words].concat())
    .when("if they stand for missing values")
    .give("missing", [marks, &["none".to_owned()]].concat())
    .when("if they are values"))
}

impl Points<'static> {
    /// Points under [`Metric::Hamming`], read as a table's cells are. A value is a whole number, NaN,
    /// or `-0.5 - i` for `texts[i]`. Cells that have one of the `missing` marks count as missing.
    pub fn of_categories(
        mut values: Vec<f64>,
        dimensions: usize,
        texts: &[String],
        missing: &[String],
    ) -> Result<Self> {
        let mut known = Texts::default();
        let own = Vec::from_iter(texts.iter().map(|it| value_of(it.as_bytes(), &mut known)));
        let is_known = |&value: &f64| Texts::number_of(value).is_none_or(|it| it < own.len());
        if dimensions == 0 || !values.par_iter().with_min_len(1 << 14).all(is_known) {
            return Err(Error::refused("there are no points, or a cell stands for no text"));
        }
        Texts::replace(&mut values, &own);
        mark_missing(&mut values, dimensions, &known, missing).map_err(Error::Refused)?;
        Ok(Self { texts: known.into(), ..Self::new(values, dimensions, Metric::Hamming)? })
    }
}
