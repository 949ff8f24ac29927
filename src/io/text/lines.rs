//! Lines, which end in LF, CRLF or a bare CR.

use std::ops::Range;

use rayon::prelude::*;

/// Bytes that one task parses, give or take a line.
const CHUNK: usize = 1 << 20;

/// The bytes that, first on a line, make it one to skip. Repeat a byte if there is only one.
#[derive(Clone, Copy)]
pub struct Comments(pub [u8; 2]);

impl Comments {
    pub const NONE: Self = Self([b'\n'; 2]);

    #[inline]
    pub fn start_with(self, byte: u8) -> bool {
        (byte == self.0[0]) | (byte == self.0[1])
    }
}

#[inline]
pub fn is_line_end(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r')
}

#[inline]
pub fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\t')
}

/// Where the line after the one that holds `offset` starts, or the end of the text.
pub fn next_line(text: &[u8], offset: usize) -> usize {
    match memchr::memchr2(b'\n', b'\r', &text[offset..]).map(|length| offset + length) {
        Some(end) if text[end..].starts_with(b"\r\n") => end + 2,
        Some(end) => end + 1,
        None => text.len(),
    }
}

/// Where the first line of more than `limit` bytes starts. Reads only a little of each stretch.
pub fn first_longer_than(text: &[u8], limit: usize) -> Option<usize> {
    let mut start = 0;
    loop {
        match memchr::memrchr2(b'\n', b'\r', text.get(start..=start + limit)?) {
            Some(end) => start += end + 1,
            None => return Some(start),
        }
    }
}

/// Cuts the text from `start` on into runs of whole lines, the same for any number of threads.
pub fn split_at_lines(text: &[u8], start: usize) -> Vec<Range<usize>> {
    let windows = text[start..].par_chunks(CHUNK).enumerate().skip(1);
    let cuts = windows.filter_map(|(index, window)| {
        Some(next_line(text, start + index * CHUNK + memchr::memchr2(b'\n', b'\r', window)?))
    });
    let cuts = [vec![start], cuts.collect(), vec![text.len()]].concat();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Judges each line by its first byte, which vectorises. `None` if a line starts with a blank.
pub fn count_unindented_records(text: &[u8], comments: Comments) -> Option<usize> {
    // Short enough to count in a byte.
    const RUN: usize = 224;
    let starts_record = |byte| !is_line_end(byte) & !comments.start_with(byte);
    let (&first, rest) = text.split_first()?;
    let (mut records, mut indented) = (usize::from(starts_record(first)), is_blank(first));
    for (before, run) in text.chunks(RUN).zip(rest.chunks(RUN)) {
        let (mut starts, mut blanks) = (0u8, 0u8);
        for (&before, &byte) in before.iter().zip(run) {
            starts = starts.wrapping_add(u8::from(is_line_end(before) & starts_record(byte)));
            blanks |= u8::from(is_line_end(before) & is_blank(byte));
        }
        records += usize::from(starts);
        indented |= blanks != 0;
    }
    (!indented).then_some(records)
}

/// The line, from 1, that holds the byte at `offset`.
pub fn line_number(text: &[u8], offset: usize) -> u64 {
    let ends_in = |(index, chunk): (usize, &[u8])| {
        memchr::memchr2_iter(b'\n', b'\r', chunk)
            .filter(|at| !text[index * CHUNK + at..].starts_with(b"\r\n"))
            .count() as u64
    };
    1 + text[..offset].par_chunks(CHUNK).enumerate().map(ends_in).sum::<u64>()
}
