//! The attributes that NetworkX's `write_edgelist` gives an edge: `{'weight': 4, 'kind': 'rail'}`.

use memchr::memmem::find;

/// The weight's text, which is empty if no attribute is a number. Other numbers come back with the
/// whole dictionary, so that they are refused as a weight. `None` if the text is no such dictionary.
pub fn weight(dictionary: &[u8]) -> Option<&[u8]> {
    const KEY: &[u8] = b"'weight': ";
    let entries = dictionary.strip_prefix(b"{")?.strip_suffix(b"}")?;
    (entries.is_empty() || entries.starts_with(b"'")).then_some(())?;
    if find(entries, KEY).is_none() && !entries.iter().any(u8::is_ascii_digit) {
        return Some(&entries[..0]);
    }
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
