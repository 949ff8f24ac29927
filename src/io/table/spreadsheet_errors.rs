//! What a spreadsheet shows in a cell whose formula failed.

use crate::message::{Message, quoted};

/// Such as `#DIV/0!` or `#N/A`.
#[inline]
pub fn refuse(cell: &[u8]) -> Result<(), Message> {
    let is_error = match cell {
        b"#N/A" | b"#NV" | b"#N/D" | b"#N/B" => true,
        [b'#', word @ .., b'!' | b'?'] => {
            !word.is_empty() && word.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'/' | b'0'))
        }
        _ => false,
    };
    match is_error {
        true => {
            Err(format!("{} is a spreadsheet's error; mend it, or remove the row", quoted(cell))
                .into())
        }
        false => Ok(()),
    }
}
