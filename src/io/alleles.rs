//! How allele and base callers mark a call that failed.

use super::table::cells;

/// chewBBACA's.
const FAILURES: [&str; 11] =
    ["LNF", "PLOT3", "PLOT5", "PLOT", "PLNF", "LOTSC", "NIPH", "NIPHEM", "ALM", "ASM", "PAMA"];

/// Also SeqSphere's `? (not found)`, mlst's `adk(-)`, and `./.` of a VCF file.
pub fn is_failure(word: &[u8]) -> bool {
    FAILURES.iter().any(|it| it.as_bytes() == word)
        || word.starts_with(b"? (")
        || word.ends_with(b"(-)")
        || word.iter().all(|byte| b"./|-".contains(byte))
}

/// Whether a column of mostly words is a locus at which most calls failed, and not a description.
pub fn is_locus<'a>(mut cells: impl Iterator<Item = &'a [u8]> + Clone, marks: &[String]) -> bool {
    let is_marked =
        |cell: &[u8]| is_failure(cell) || marks.iter().any(|it| it.trim().as_bytes() == cell);
    let is_allele = |cell: &[u8]| cells::id(cells::allele(cell)).is_some();
    cells.clone().any(is_allele) || cells.all(is_marked)
}

fn is_made_of(word: &[u8], letters: &[u8]) -> bool {
    word.len() <= 3
        && word.iter().all(|it| letters.contains(&it.to_ascii_uppercase()) || b"/|".contains(it))
}

/// One base, or the two of a genotype.
pub fn is_base(word: &[u8]) -> bool {
    is_made_of(word, b"ACGTU")
}

pub fn is_unknown_base(word: &[u8]) -> bool {
    is_made_of(word, b"NX")
}

/// IUPAC's codes for one of several bases.
pub fn is_ambiguous_base(word: &[u8]) -> bool {
    word.len() == 1 && is_made_of(word, b"RYSWKMBDHV")
}
