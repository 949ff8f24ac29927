//! Reading the blank-separated fields of a text.

use super::lines::{Comments, is_blank, is_line_end};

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

    /// Where each of the remaining records starts.
    pub fn record_offsets(mut self, comments: Comments) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let offset = self.seek_record(comments).then_some(self.offset)?;
            self.skip_line();
            Some(offset)
        })
    }

    #[inline(always)]
    fn skip_line(&mut self) {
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
        let (mut value, mut length) = leading_digits(self.word_at(self.offset))?;
        while length >= 8 && self.byte_at(self.offset + length).is_ascii_digit() {
            if length == 15 {
                return None;
            }
            value = value * 10 + u64::from(self.byte_at(self.offset + length) - b'0');
            length += 1;
        }
        self.end_field_at(self.offset + length).then_some(value)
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

    #[inline(always)]
    fn word_at(&self, offset: usize) -> u64 {
        let rest = &self.text[offset..];
        match rest.first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => padded_word(rest),
        }
    }
}

#[cold]
fn padded_word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// The value and the count of the digits that eight little-endian bytes start with.
#[inline(always)]
fn leading_digits(word: u64) -> Option<(u64, usize)> {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let digits = word ^ (EACH_BYTE * 0x30);
    // A carry spoils only bytes after the first that is above 9.
    let above_nine = (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE * 0x80);
    let length = above_nine.trailing_zeros() / 8;
    let ones = digits.checked_shl(64 - 8 * length)?;
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, length as usize))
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
