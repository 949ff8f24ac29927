//! The attributes that NetworkX's `write_edgelist` gives an edge: `{'weight': 4, 'kind': 'rail'}`.

use memchr::memmem::find;

/// The weight's text, which is empty if there are no attributes. Attributes without a weight come
/// back whole, so that they are refused as one. `None` if the text is no such dictionary.
pub fn weight(dictionary: &[u8]) -> Option<&[u8]> {
    const KEY: &[u8] = b"'weight': ";
    let entries = dictionary.strip_prefix(b"{")?.strip_suffix(b"}")?;
    if entries.is_empty() {
        return Some(entries);
    }
    entries.starts_with(b"'").then_some(())?;
    let start = find(entries, KEY).filter(|_| !entries.contains(&b'{'));
    let Some(start) = start else { return Some(dictionary) };
    let value = entries[start + KEY.len()..].split(|&byte| byte == b',').next()?;
    // NumPy 2 shows its numbers as `np.float64(0.5)`.
    let inner = value.strip_prefix(b"np.").and_then(|call| call.strip_suffix(b")"));
    inner.map_or(Some(value), |call| call.rsplit(|&byte| byte == b'(').next())
}

/// The byte before the dictionary, if the line ends in one.
pub fn delimiter(line: &[u8]) -> Option<u8> {
    let start = memchr::memchr(b'{', line)?;
    weight(line[start..].trim_ascii_end()).and(line[..start].last().copied())
}
