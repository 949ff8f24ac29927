//! Cells that hold a whole list, as Python, JSON or NumPy print one: `[1.0, 0.0]` or `[1. 0.]`.

/// The items of a list, and of the lists within it. `None` if the cell is no list.
pub fn items(cell: &[u8]) -> Option<impl Iterator<Item = &[u8]>> {
    let inner = cell.strip_prefix(b"[")?.strip_suffix(b"]")?;
    let has_commas = inner.contains(&b',');
    let separates =
        move |byte: &u8| b",[]".contains(byte) || !has_commas && byte.is_ascii_whitespace();
    let items = inner.split(separates).map(<[u8]>::trim_ascii).filter(|item| !item.is_empty());
    Some(items.map(|item| match item {
        [b'"', text @ .., b'"'] | [b'\'', text @ .., b'\''] => text,
        _ => item,
    }))
}
