//! The tables of a folder as one text, without the header that each later one repeats.

use std::ops::Range;

use rayon::prelude::*;

use crate::io::format::Format;
use crate::io::options::ReadOptions;
use crate::io::source::{Source, in_order};
use crate::io::table::{Content, Row, Table, is_key_a_column, take_head};
use crate::io::text::{Fault, Text, next_line};
use crate::io::workbook::text_of;
use crate::message::quoted;
use crate::model::{split_by_counts, starts};
use crate::progress::Progress;
use crate::{Error, Result};

/// These first lines of a data set are more than it takes to settle its columns.
const LEADING_LINES: usize = 1024;
const COPIED_BYTES: usize = 1 << 20;

/// What `work` makes of a table's text, and of the bytes in it that are from these of its `files`. The
/// text of a folder starts with its first rows in any case, so that all shares have the same columns.
pub fn with_text<T>(
    source: &Source,
    (format, options, content): (Format, &ReadOptions, Content),
    own: Range<usize>,
    progress: &dyn Progress,
    work: impl FnOnce(&Text, Range<usize>) -> Result<T, Fault>,
) -> Result<T> {
    let files = source.files();
    if files.is_empty() {
        let text = text_of(source, format, options)?;
        return work(&text, 0..text.bytes.len()).map_err(|fault| text.error(fault));
    }
    let (mut expanded, mut lines_left, mut leading_end) = (Vec::new(), LEADING_LINES, 0);
    for file in files {
        expanded.push(file.expanded(progress)?);
        let text = text_of(expanded[expanded.len() - 1].as_ref().unwrap_or(file), format, options)?;
        leading_end = 0;
        while lines_left > 0 && leading_end < text.bytes.len() {
            (lines_left, leading_end) = (lines_left - 1, next_line(&text.bytes, leading_end));
        }
        if lines_left == 0 {
            break;
        }
    }
    let leading = expanded.len();
    let later = own.start.max(leading)..own.end.max(leading);
    let places = Vec::from_iter((0..leading).chain(later.clone()));
    expanded.extend(in_order(files[later].par_iter().map(|it| it.expanded(progress)))?);
    let opened =
        places.par_iter().zip(&expanded).map(|(&at, it)| it.as_ref().unwrap_or(&files[at]));
    let texts = in_order(opened.map(|file| text_of(file, format, options)))?;

    let head = Head::of(&texts[..leading], options, content)?;
    head.check_keys(files)?;
    let mut bodies = in_order(texts.par_iter().enumerate().map(|(at, text)| {
        let start = if at > head.first { head.end_in(text)? } else { 0 };
        Ok(start..text.bytes.len())
    }))?;
    if !own.contains(&(leading - 1)) {
        bodies[leading - 1].end = leading_end.max(bodies[leading - 1].start);
    }
    let (bytes, starts) = joined(&texts, &bodies);
    let text = Text { bytes: bytes.into(), ..texts[head.first] };
    let [start, end] = [own.start, own.end].map(|it| starts[places.partition_point(|&at| at < it)]);
    work(&text, start..end).map_err(|Fault { offset, cause }| {
        // The checks that follow the last share point into texts that are gone.
        if own.is_empty() {
            return Error::input(source.path(), cause);
        }
        let at = (starts.partition_point(|&it| it <= offset) - 1).min(texts.len() - 1);
        let offset = (bodies[at].start + offset - starts[at]).min(bodies[at].end);
        texts[at].error(Fault { offset, cause })
    })
}

/// The bodies, each with an end to its last line, and where each starts.
fn joined(texts: &[Text], bodies: &[Range<usize>]) -> (Vec<u8>, Vec<usize>) {
    let bodies = Vec::from_iter(texts.iter().zip(bodies).map(|(it, at)| &it.bytes[at.clone()]));
    let length =
        |body: &&[u8]| body.len() + usize::from(body.last().is_some_and(|&it| it != b'\n'));
    let lengths = Vec::from_iter(bodies.iter().map(length));
    let mut bytes = vec![0; lengths.iter().sum()];
    split_by_counts(&mut bytes, &lengths).into_par_iter().zip(bodies).for_each(|(to, body)| {
        let (to, end) = to.split_at_mut(body.len());
        end.fill(b'\n');
        let pieces = to.par_chunks_mut(COPIED_BYTES).zip(body.par_chunks(COPIED_BYTES));
        pieces.for_each(|(to, from)| to.copy_from_slice(from));
    });
    (bytes, starts(lengths))
}

/// How the files of a folder start.
struct Head<'a> {
    /// The first of them that has a row.
    first: usize,
    /// One of them, with its title and header taken off.
    model: Table<'a>,
    /// Whether all have the header. Otherwise only the first may, as after `split`.
    is_repeated: bool,
    content: Content,
}

impl<'a> Head<'a> {
    fn of(leading: &'a [Text], options: &'a ReadOptions, content: Content) -> Result<Self> {
        let tables = leading.iter().map(|text| Table::open(text, options)).enumerate();
        let mut tables = Vec::from_iter(tables.filter(|(_, it)| !it.sample.is_empty()));
        if tables.is_empty() {
            let model = Table::open(&leading[0], options);
            return Ok(Self { first: 0, model, is_repeated: false, content });
        }
        // A file of few rows may not show whether its first is a header.
        let (first, opening) = (tables[0].0, first_line(&tables[0].1));
        tables.retain(|(_, it)| first_line(it) == opening);
        let is_repeated = tables.len() > 1 || options.header == Some(true) || leading.len() == 1;
        let longest = tables.into_iter().rev().max_by_key(|(_, it)| it.sample.len());
        let mut model = longest.expect("the first is among them").1;
        match take_head(&mut model, content) {
            Err(fault) if is_repeated => Err(model.text.error(fault)),
            _ => Ok(Self { first, model, is_repeated, content }),
        }
    }

    /// Refuses a folder whose name holds a column that the job would use.
    fn check_keys(&self, files: &[Source]) -> Result<()> {
        let Self { model, content, .. } = self;
        let headings = model.header.as_ref().map(Row::names).unwrap_or_default();
        let mut keys = files.iter().flat_map(|file| file.keys.iter().map(move |it| (file, &it.0)));
        let is_lost = |key: &String| {
            !headings.contains(key)
                && is_key_a_column(key, model.options, *content != Content::Edges)
        };
        keys.find(|(_, key)| is_lost(key)).map_or(Ok(()), |(file, key)| {
            let cause = format!(
                "the column {} stands only in the names of its folders, from which only Parquet \
                 and Arrow take columns; save the table as Parquet, or without partitioning by it",
                quoted(key)
            );
            Err(Error::input(file.path(), cause))
        })
    }

    /// Where the rows of a later file start.
    fn end_in(&self, text: &Text) -> Result<usize> {
        let Self { model, is_repeated, content, .. } = self;
        let mut table = Table::open_like(text, model);
        let is_header = |row: &Row| model.header.as_ref().is_some_and(|it| it.cells == row.cells);
        let start = table.body().start;
        if let Some(at) = table.sample.iter().take(model.titles() + 1).position(is_header) {
            table.take_rows(at, true).map_err(|fault| text.error(fault))?;
            return Ok(next_line(&text.bytes, table.body().start));
        }
        // A file with another delimiter has only single cells when it is split as the model is.
        let width = |table: &Table| table.sample.last().map(|row| row.cells.len());
        if table.sample.iter().all(|row| row.used_width() == 1)
            && width(model) > Some(1)
            && let own = Table::open(text, model.options)
            && width(&own) == width(model)
        {
            let cause = format!(
                "it is {}-separated, and {} is {}-separated; save all files alike",
                own.dialect.delimiter,
                model.text.path.display(),
                model.dialect.delimiter
            );
            return Err(text.error(Fault::new(own.sample[0].offset, cause)));
        }
        // A header of its own would pass for an edge between two names.
        let other = take_head(&mut table, *content).ok().and(table.header.as_ref());
        match other {
            // It stands in a comment.
            Some(other) if is_header(other) => {
                Ok(table.body().start.max(next_line(&text.bytes, other.offset)))
            }
            Some(other) if *is_repeated || table.sample.len() > 1 => {
                let shown = |row: &Row| quoted(row.names().join(", "));
                let cause = format!(
                    "its columns differ from those of {}: they are {} here, and {} there",
                    model.text.path.display(),
                    shown(other),
                    model.header.as_ref().map_or("unnamed".into(), shown),
                );
                Err(text.error(Fault::new(other.offset, cause)))
            }
            _ => Ok(start),
        }
    }
}

fn first_line<'a>(table: &Table<'a>) -> &'a [u8] {
    let (bytes, start) = (&table.text.bytes, table.sample[0].offset);
    bytes[start..next_line(bytes, start)].trim_ascii()
}
