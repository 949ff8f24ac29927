//! Reading the blank-separated fields of a text.

use super::lines::{Comments, is_blank, is_line_end};
use super::number::{Number, leading_digits, leading_integer};
use crate::message::quoted;

/// Rests at the start of a field, or at the end of a line.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a [u8],
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], offset: usize) -> Self {
        Self { text, offset }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The end of the text reads as the end of a line.
    #[inline(always)]
    fn byte_at(&self, offset: usize) -> u8 {
        self.text.get(offset).copied().unwrap_or(b'\n')
    }

    #[inline(always)]
    pub fn at_line_end(&self) -> bool {
        is_line_end(self.byte_at(self.offset))
    }

    /// From the start or end of a line, moves to the first field of the next line that is neither
    /// blank nor a comment. False if there is none.
    #[inline(always)]
    pub fn seek_record(&mut self, comments: Comments) -> bool {
        while let Some(&byte) = self.text.get(self.offset) {
            if is_line_end(byte) || is_blank(byte) {
                self.offset += 1;
            } else if comments.start_with(byte) {
                self.skip_line();
            } else {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    pub fn skip_blanks(&mut self) {
        self.end_field_at(self.offset);
    }

    /// Where each of the remaining records starts.
    pub fn record_offsets(mut self, comments: Comments) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let offset = self.seek_record(comments).then_some(self.offset)?;
            self.skip_line();
            Some(offset)
        })
    }

    #[inline(always)]
    pub fn skip_line(&mut self) {
        let rest = &self.text[self.offset..];
        self.offset += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
    }

    /// Takes the next field, which is empty at the end of a line.
    #[inline(always)]
    pub fn field(&mut self) -> &'a [u8] {
        let rest = &self.text[self.offset..];
        let length = rest.iter().position(|&byte| is_blank(byte) | is_line_end(byte));
        let field = &rest[..length.unwrap_or(rest.len())];
        self.end_field_at(self.offset + field.len());
        field
    }

    /// Takes the next field if it is just `tag`.
    #[inline(always)]
    pub fn take_tag(&mut self, tag: u8) -> bool {
        self.byte_at(self.offset) == tag && self.end_field_at(self.offset + 1)
    }

    /// Takes the next field if it is 1 to 15 digits, a number that i64 and f64 both hold.
    #[inline(always)]
    pub fn take_digits(&mut self) -> Option<u64> {
        let (value, length) = leading_integer(&self.text[self.offset..])?;
        (length <= 15 && self.end_field_at(self.offset + length)).then_some(value as u64)
    }

    /// Takes the next field, which must be a number.
    #[inline(always)]
    pub fn number(&mut self) -> Result<Number, String> {
        match Number::leading(&self.text[self.offset..]) {
            Some((number, length)) if self.end_field_at(self.offset + length) => Ok(number),
            _ => Number::parse(self.field()),
        }
    }

    /// Takes the next field, and gives its value if it is a count.
    pub fn count(&mut self) -> Option<u64> {
        str::from_utf8(self.field()).ok()?.parse().ok()
    }

    /// Takes the next field, to show it in a message.
    #[cold]
    pub fn found(&mut self) -> String {
        match self.field() {
            [] => "the end of the line".to_owned(),
            field => quoted(field),
        }
    }

    /// Takes a whole line if it is as programs write them: the tag, then `N` numbers of up to eight
    /// digits, one blank apart. This is a shortcut: any other line is left to be read by fields.
    #[inline(always)]
    pub fn take_plain_line<const N: usize>(&mut self, tag: Option<u8>) -> Option<[u32; N]> {
        // A window of known size spares the checks on each access.
        let line: &[u8; 48] = self.text.get(self.offset..)?.first_chunk()?;
        let mut at = match tag {
            Some(tag) if line[0] == tag && is_blank(line[1]) => 2,
            Some(_) => return None,
            None => 0,
        };
        let mut numbers = [0; N];
        for (index, number) in numbers.iter_mut().enumerate() {
            let (value, length) = leading_digits(u64::from_le_bytes(*line[at..].first_chunk()?))?;
            let after = line[at + length];
            if !(if index + 1 < N { is_blank(after) } else { is_line_end(after) }) {
                return None;
            }
            *number = value as u32;
            at += length + 1;
        }
        self.offset += at;
        Some(numbers)
    }

    /// Moves on to the next field, if this one does end at `end`.
    #[inline(always)]
    fn end_field_at(&mut self, end: usize) -> bool {
        let mut next = end;
        while is_blank(self.byte_at(next)) {
            next += 1;
        }
        let ends = next > end || is_line_end(self.byte_at(end));
        if ends {
            self.offset = next;
        }
        ends
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn digits_are_taken_as_the_standard_library_reads_them(
            field in "[0-9]{0,18}[/:.é]?[0-9]?",
            after in "|\n|\r\n| 77|\t 12345678",
        ) {
            let text = format!("{field}{after}");
            let mut cursor = Cursor::new(text.as_bytes(), 0);
            let expected = field.parse::<u64>().ok().filter(|_| field.len() <= 15);
            prop_assert_eq!(cursor.take_digits(), expected);
            let next = if expected.is_some() { after.trim() } else { &field };
            prop_assert_eq!(cursor.field(), next.as_bytes());
        }
    }
}
