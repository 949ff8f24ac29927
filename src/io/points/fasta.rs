//! Aligned sequences in FASTA, as points whose columns are the sites.

use half::f16;
use rayon::prelude::*;

use super::matrix::Matrix;
use crate::io::array::{Array, Values};
use crate::io::format::Format;
use crate::io::options::ReadOptions;
use crate::io::table::cells;
use crate::io::text::{Cursor, Fault, Text, is_line_end, next_line};
use crate::memory;
use crate::message::quoted;
use crate::model::{Metric, Texts};

const BASES: &[u8] = b"ACGT";
const AMINO_ACIDS: &[u8] = b"ACDEFGHIKLMNOPQRSTUVWY*";
/// Letters that IUPAC gives to no base, and to no choice of bases.
const ONLY_AMINO_ACIDS: &[u8] = b"EFILPQ";
const GAPS: &[u8] = b"-.?~";

struct Record<'a> {
    offset: usize,
    name: &'a [u8],
    /// With its line ends.
    sequence: &'a [u8],
}

impl Record<'_> {
    fn letters(&self) -> impl Iterator<Item = u8> {
        self.sequence.iter().copied().filter(|byte| !byte.is_ascii_whitespace())
    }
}

pub fn read(text: &Text, options: &ReadOptions) -> Result<Matrix, Fault> {
    let records = records_of(&text.bytes)?;
    let sites = records[0].letters().count();
    let is_unaligned = |record: &&Record| record.letters().count() != sites || sites == 0;
    if let Some(record) = records.par_iter().find_first(is_unaligned) {
        let (name, length) = (quoted(record.name), record.letters().count());
        let cause = match length {
            0 => format!("{name} has no sequence"),
            _ => format!(
                "{name} has {length} sites, and the first sequence {sites}; align the sequences, unless the file is cut off"
            ),
        };
        return Err(Fault::new(record.offset, cause));
    }
    memory::ensure_fits("the alignment", 2 * (records.len() * sites) as u128)
        .map_err(|it| Fault::new(0, it))?;

    let are_proteins = are_proteins(&records);
    let (meanings, texts) = meanings_of(are_proteins, &options.missing);
    let mut values = vec![0; records.len() * sites];
    let read_row = |(row, record): (&mut [u16], &Record)| {
        for (value, letter) in row.iter_mut().zip(record.letters()) {
            let fault = || {
                format!(
                    "{} has {}, which is no letter or gap",
                    quoted(record.name),
                    quoted([letter])
                )
            };
            *value = meanings[usize::from(letter)]
                .ok_or_else(|| Fault::new(record.offset, fault()))?
                .to_bits();
        }
        let name = cells::name(record.name).map_err(|why| Fault::new(record.offset, why))?;
        // Blanks beyond ASCII end a name too.
        Ok(name.split_whitespace().next().unwrap_or(name).to_owned())
    };
    let names: Vec<_> = values.par_chunks_mut(sites).zip(&records).map(read_row).collect();
    let row_names = names.into_iter().collect::<Result<_, _>>()?;
    let (shape, values) = (vec![records.len(), sites], Values::F16(values));
    let array = Array { shape, is_column_major: false, values, are_bytes: false };
    let matrix = Matrix::of_array(array, Format::Fasta, options, Some(Metric::Hamming))
        .map_err(|it| Fault::new(0, it))?;
    let kind = if are_proteins { "amino acids" } else { "bases" };
    let read_as = format!(
        "fasta: {} sites of {kind}; gaps and ambiguous letters are missing",
        matrix.columns
    );
    Ok(Matrix { row_names, read_as, texts, has_settled_marks: true, ..matrix })
}

/// There is at least one. A name ends at its first blank.
fn records_of(all: &[u8]) -> Result<Vec<Record<'_>>, Fault> {
    let start = all.len() - all.trim_ascii_start().len();
    if all.get(start) != Some(&b'>') {
        return Err(Fault::new(start, "FASTA starts with a line of `>` and a name"));
    }
    let opens_line = |&offset: &usize| offset == start || is_line_end(all[offset - 1]);
    let offsets =
        Vec::from_iter(memchr::memchr_iter(b'>', all).filter(opens_line).chain([all.len()]));
    let record = |&[offset, end]: &[usize; 2]| {
        let mut cursor = Cursor::new(all, offset + 1);
        cursor.skip_blanks();
        match cursor.field() {
            [] => Err(Fault::new(offset, "the sequence has no name")),
            name => {
                Ok(Record { offset, name, sequence: &all[next_line(all, offset).min(end)..end] })
            }
        }
    };
    offsets.array_windows().map(record).collect()
}

/// About a third of a protein's letters are no bases. A stray one among bases is only missing.
fn are_proteins(records: &[Record]) -> bool {
    let letters =
        || records.iter().flat_map(Record::letters).filter(u8::is_ascii_alphabetic).take(1 << 20);
    let others = letters().filter(|it| ONLY_AMINO_ACIDS.contains(&it.to_ascii_uppercase()));
    50 * others.count() > letters().count()
}

/// Each byte's value, if it may stand in a sequence, and the texts that the values stand for.
fn meanings_of(are_proteins: bool, marks: &[String]) -> ([Option<f16>; 256], Texts) {
    let (known, mut texts) = (if are_proteins { AMINO_ACIDS } else { BASES }, Texts::default());
    let is_marked =
        |letter: u8| marks.iter().any(|it| it.trim().as_bytes().eq_ignore_ascii_case(&[letter]));
    let meanings = std::array::from_fn(|byte| {
        let given = (byte as u8).to_ascii_uppercase();
        let letter = if given == b'U' && !are_proteins { b'T' } else { given };
        if known.contains(&letter) && !is_marked(given) {
            return Some(f16::from_f64(texts.value_of(&[letter])));
        }
        (letter.is_ascii_alphabetic()
            || letter == b'*'
            || GAPS.contains(&letter)
            || is_marked(letter))
        .then_some(f16::NAN)
    });
    (meanings, texts)
}
