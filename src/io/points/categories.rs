//! Cells of any kind, for Hamming's distance, which only compares them.

use std::collections::BTreeSet;

use rayon::prelude::*;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::io::alleles;
use crate::io::options::ReadOptions;
use crate::io::table::cells;
use crate::message::{Advise, Message, Value, quoted};
use crate::model::Texts;

/// More marks than this are not offered one by one.
const MOST_LISTED: usize = 40;
const TASK_VALUES: usize = 1 << 16;

/// NaN if it is missing. `7` and `7.0` are one number, and all but whole numbers are texts.
#[inline]
pub fn value_of(cell: &[u8], texts: &mut Texts) -> f64 {
    // Most cells are the short number of an allele.
    let append = |number: u32, byte: &u8| {
        byte.is_ascii_digit().then(|| 10 * number + u32::from(byte - b'0'))
    };
    let number = matches!(cell, [b'1'..=b'9', rest @ ..] if rest.len() < 8)
        .then(|| cell.iter().try_fold(0, append));
    number.flatten().map_or_else(|| value_of_any(cell, texts), f64::from)
}

fn value_of_any(cell: &[u8], texts: &mut Texts) -> f64 {
    let cell = cells::allele(cell.trim_ascii());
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

/// A table's values, row after row.
pub struct Categories<'a> {
    pub values: &'a mut [f64],
    pub width: usize,
    pub texts: &'a mut Texts,
    /// For each column, whether a number or a base may mark a missing value. A bare array has none.
    pub may_have_marks: &'a [bool],
}

/// What some rows hold.
#[derive(Clone)]
struct Survey {
    numbers: usize,
    has_numbers: Vec<bool>,
    /// How often each text occurs.
    texts: Vec<usize>,
    /// Up to a few of the numbers below 1.
    lowest: BTreeSet<i64>,
    has_above_two: bool,
}

impl Categories<'_> {
    /// Makes NaN of the cells that the user's marks name. Unless one of those is `none`, it refuses
    /// other values with which programs mark a call that failed.
    pub fn mark_missing(&mut self, options: &ReadOptions) -> Result<(), Message> {
        let marks = self.values_of(&options.missing);
        if !marks.is_empty() {
            let missing = self
                .values
                .par_iter_mut()
                .with_min_len(TASK_VALUES)
                .filter(|it| marks.contains(it));
            missing.for_each(|value| *value = f64::NAN);
        }
        if self.texts.is_empty() && (self.may_have_marks.is_empty() || options.misses_none()) {
            return Ok(());
        }
        let survey = self.survey();
        let has_bases = self.has_bases(&survey);
        let (mut words, mut numbers) = (self.doubted_words(&survey, has_bases), Vec::new());
        // Only 0, 1 and 2 are counts of an allele, or bits.
        let has_alleles = survey.has_above_two
            || survey.texts.iter().sum::<usize>() > words.iter().map(|it| it.1).sum();
        if survey.lowest.len() <= MOST_LISTED {
            numbers.extend(
                survey.lowest.iter().rev().filter(|&&it| it < 0 || has_alleles).map(i64::to_string),
            );
        }
        if has_bases {
            self.fold_case_of_bases();
        }
        if options.misses_none() || words.is_empty() && numbers.is_empty() {
            return Ok(());
        }
        words.sort_unstable();
        Err(self.ask_about(words.into_iter().map(|it| it.0).collect(), numbers, options))
    }

    fn values_of(&self, marks: &[String]) -> Vec<f64> {
        let mut texts = self.texts.clone();
        let value = |mark: &String| match cells::value(mark.as_bytes()) {
            // An array's fractions are no texts.
            Some(number) if self.texts.is_empty() => number,
            _ if self.texts.is_empty() => f64::NAN,
            _ => value_of(mark.trim().as_bytes(), &mut texts),
        };
        marks.iter().map(value).filter(|it| !it.is_nan()).collect()
    }

    fn survey(&self) -> Survey {
        let empty = Survey {
            numbers: 0,
            has_numbers: vec![false; self.width],
            texts: vec![0; self.texts.listed().len()],
            lowest: BTreeSet::new(),
            has_above_two: false,
        };
        let add = |mut survey: Survey, row: &[f64]| {
            let mut alleles = 0;
            for (has_numbers, &value) in survey.has_numbers.iter_mut().zip(row) {
                *has_numbers |= value >= 1.0;
                survey.has_above_two |= value > 2.0;
                alleles += usize::from(value >= 1.0);
            }
            survey.numbers += alleles;
            for (column, &value) in row.iter().enumerate().filter(|(_, it)| **it < 1.0) {
                if let Some(count) = Texts::number_of(value).and_then(|it| survey.texts.get_mut(it))
                {
                    *count += 1;
                    continue;
                }
                (survey.numbers, survey.has_numbers[column]) = (survey.numbers + 1, true);
                if self.may_have_marks.get(column) == Some(&true)
                    && survey.lowest.len() <= MOST_LISTED
                {
                    survey.lowest.insert(value as i64);
                }
            }
            survey
        };
        let merge = |mut all: Survey, more: Survey| {
            all.has_numbers.iter_mut().zip(more.has_numbers).for_each(|(all, more)| *all |= more);
            all.texts.iter_mut().zip(more.texts).for_each(|(all, more)| *all += more);
            all.lowest.extend(more.lowest);
            Survey {
                numbers: all.numbers + more.numbers,
                has_above_two: all.has_above_two | more.has_above_two,
                ..all
            }
        };
        let rows_each = (self.values.len() / rayon::current_num_threads())
            .max(TASK_VALUES)
            .div_ceil(self.width);
        let shares = self.values.par_chunks(rows_each * self.width);
        shares
            .map(|rows| rows.chunks(self.width).fold(empty.clone(), add))
            .reduce_with(merge)
            .unwrap_or(empty)
    }

    /// Whether most known cells are bases, and hardly any are letters that no sequence has.
    fn has_bases(&self, survey: &Survey) -> bool {
        let count = |is_such: &dyn Fn(&[u8]) -> bool| -> usize {
            self.texts
                .listed()
                .iter()
                .zip(&survey.texts)
                .filter(|(word, _)| is_such(word))
                .map(|it| it.1)
                .sum()
        };
        let others =
            survey.numbers + count(&|it| !alleles::is_base(it) && !alleles::is_unknown_base(it));
        !self.may_have_marks.is_empty() && count(&alleles::is_base) > 3 * others
    }

    /// Each with its count.
    fn doubted_words(&self, survey: &Survey, has_bases: bool) -> Vec<(String, usize)> {
        let mut is_among_numbers = vec![false; survey.texts.len()];
        if (1..survey.numbers).contains(&survey.texts.iter().sum()) {
            let values =
                self.values.iter().zip(survey.has_numbers.iter().cycle()).filter(|it| *it.1);
            values
                .filter_map(|(&value, _)| Texts::number_of(value))
                .for_each(|it| is_among_numbers[it] = true);
        }
        let is_doubted = |word: &[u8], is_among_numbers: bool| {
            is_among_numbers && !cells::is_number(word)
                || alleles::is_failure(word)
                || has_bases && (alleles::is_unknown_base(word) || alleles::is_ambiguous_base(word))
        };
        let words = self.texts.listed().into_iter().zip(is_among_numbers).zip(&survey.texts);
        let doubted = words.filter(|&((word, is_among_numbers), &count)| {
            count > 0 && is_doubted(word, is_among_numbers)
        });
        doubted
            .map(|((word, _), &count)| (String::from_utf8_lossy(word).into_owned(), count))
            .collect()
    }

    /// Aligners write some bases in lower case, which makes them no other bases.
    fn fold_case_of_bases(&mut self) {
        let folded = |word: &[u8]| {
            if alleles::is_base(word) { word.to_ascii_uppercase() } else { word.to_vec() }
        };
        let folded = Vec::from_iter(self.texts.listed().into_iter().map(folded));
        Texts::replace(
            self.values,
            &Vec::from_iter(folded.iter().map(|it| self.texts.value_of(it))),
        );
    }

    fn ask_about(
        &self,
        words: Vec<String>,
        numbers: Vec<String>,
        options: &ReadOptions,
    ) -> Message {
        let (doubted, none) = ([&words[..], &numbers].concat(), &["none".to_owned()][..]);
        let listed = Vec::from_iter(doubted.iter().take(MOST_LISTED).map(quoted)).join(", ");
        let mut advice =
            Message::from(format!("there are cells that may stand for missing values: {listed}"));
        let mut offer = |more: &[String], last: &[String], condition| {
            let marks = [&options.missing, more, last].concat();
            advice = std::mem::take(&mut advice).give("missing", marks.clone()).when(condition);
            if options.min_present.is_none()
                && !options.transpose
                && self.leaves_half_of_a_row(&marks)
            {
                advice = std::mem::take(&mut advice).and("min_present", Value::Literal("0.5"));
            }
        };
        if doubted.len() > MOST_LISTED
            || doubted
                .iter()
                .any(|it| it.contains(|letter: char| letter == ',' || letter.is_control()))
        {
            offer(&["MARK".into(), "MARK".into()], none, "with those that do filled in");
        } else {
            offer(&doubted, &[], "if they do");
            if !words.is_empty() && !numbers.is_empty() {
                offer(&words, none, "if only the words do");
            }
        }
        offer(&[], none, "if they are values");
        advice
    }

    /// Whether these marks leave the emptiest row with just half of its values, which takes leave to keep.
    fn leaves_half_of_a_row(&self, marks: &[String]) -> bool {
        let marks = self.values_of(marks);
        let lacked =
            |row: &[f64]| row.iter().filter(|it| it.is_nan() || marks.contains(it)).count();
        self.values
            .par_chunks(self.width)
            .map(lacked)
            .max()
            .is_some_and(|most| 2 * most == self.width)
    }
}
