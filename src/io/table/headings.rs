//! What a column's heading says of its role.

use std::collections::HashMap;

use crate::io::options::ReadOptions;

/// These name the rows from the first column. Elsewhere they may mean anything.
const NAME_WORDS: [&str; 13] = [
    "file",
    "index",
    "idx",
    "vertex",
    "node",
    "gene",
    "probe",
    "sample",
    "strain",
    "isolate",
    "accession",
    "country",
    "rownames",
];
/// Words that end in "id" and are no ids.
const NOT_IDS: [&str; 14] = [
    "acid", "bid", "centroid", "covid", "fluid", "grid", "humid", "hybrid", "lipid", "liquid",
    "mid", "paid", "solid", "valid",
];
/// Numbers under these are often an answer or a code, not a measurement.
const CODE_WORDS: [&str; 9] =
    ["class", "label", "labels", "target", "cluster", "group", "category", "code", "zip"];
const WEIGHT_WORDS: [&str; 7] = ["weight", "weights", "wt", "cost", "distance", "dist", "length"];

/// Two headings that differ in one such word are an edge's ends, the most telling first.
const END_WORDS: [[&str; 2]; 15] = [
    ["source", "target"],
    ["from", "to"],
    ["src", "dst"],
    ["src", "dest"],
    ["src", "tgt"],
    ["source", "destination"],
    ["origin", "destination"],
    ["origin", "dest"],
    ["fromnode", "tonode"],
    ["fromnodeid", "tonodeid"],
    ["u", "v"],
    ["start", "end"],
    ["1", "2"],
    ["a", "b"],
    ["i", "j"],
];
/// The last of [`END_WORDS`] tell of edges only beside a word for a vertex, as in `node1`.
const VAGUE_END_WORDS: usize = 4;
const VERTEX_WORDS: [&str; 4] = ["node", "vertex", "id", "name"];

/// In lower case: `FromNodeId` and `from_node_id` are from, node, id, and `node1` is node, 1.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Heading(Vec<String>);

/// Two columns whose headings make a pair.
pub struct Ends {
    pub columns: [usize; 2],
    /// Whether such headings are given to edges and to little else.
    pub is_telling: bool,
}

impl Heading {
    pub fn new(text: &str) -> Self {
        let letters: Vec<char> = text.chars().collect();
        let goes_on = |a: &char, b: &char| {
            a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase())
                || a.is_numeric() && b.is_numeric()
        };
        let words = letters.chunk_by(goes_on).filter(|word| word[0].is_alphanumeric());
        Self(words.map(|word| String::from_iter(word).to_lowercase()).collect())
    }

    fn is_one_of(&self, words: &[&str]) -> bool {
        matches!(&self.0[..], [word] if words.contains(&word.as_str()))
    }

    fn has_one_of(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }

    fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// pandas calls a column without a heading `Unnamed: 0`.
    pub fn is_blank(&self) -> bool {
        self.0.first().is_none_or(|word| word == "unnamed")
    }

    /// `id`, `stop_id`, `ID_REF`, `OBJECTID`, `name`.
    pub fn is_id(&self) -> bool {
        let last = self.last();
        self.has_one_of(&["id", "uuid"])
            || last == "name"
            || last.ends_with("id") && !NOT_IDS.contains(&last)
    }

    pub fn names_first_column(&self) -> bool {
        self.is_blank() || self.is_id() || self.is_one_of(&NAME_WORDS)
    }

    pub fn is_code(&self) -> bool {
        self.is_one_of(&NAME_WORDS) || CODE_WORDS.contains(&self.last())
    }

    /// It stands beside the loci of an allele profile: `ST`, `clonal_complex`, EnteroBase's `HC20`.
    pub fn is_sequence_type(&self) -> bool {
        self.is_one_of(&["cc", "lineage", "clade"])
            || ["st", "cgst", "complex"].contains(&self.last())
            || matches!(&self.0[..], [word, level, ..] if word == "hc" && level.parse::<u32>().is_ok())
    }

    /// Counting programs put these before the samples: `Length`, `effective_length`, `Start`.
    pub fn describes_a_gene(&self) -> bool {
        self.is_one_of(&["start", "end", "stop", "gc", "width"])
            || ["length", "len", "efflength"].contains(&self.last())
    }

    /// `gene`, `Geneid`, `transcript_id`.
    pub fn names_genes(&self) -> bool {
        let stems = ["gene", "transcript", "ensembl", "locus", "contig", "exon", "symbol"];
        self.0.iter().any(|word| stems.iter().any(|stem| word.starts_with(stem)))
    }

    /// Beside one of these, a length is a measurement like the others.
    pub fn is_measurement(&self) -> bool {
        self.has_one_of(&["width", "height", "depth", "weight", "mass", "diameter", "area", "age"])
    }

    pub fn is_weight(&self) -> bool {
        self.is_one_of(&["weight"])
    }

    /// `cost`, `length`.
    pub fn is_weight_word(&self) -> bool {
        self.is_one_of(&WEIGHT_WORDS) || self.is_one_of(&["w"])
    }

    /// Also `distance_km` and `source_length`.
    pub fn mentions_weight(&self) -> bool {
        self.is_weight_word() || self.has_one_of(&WEIGHT_WORDS)
    }

    /// Whether it means the latitude, and whether the longitude.
    pub fn place(&self) -> [bool; 2] {
        let starts = |stem: &str| self.0.iter().any(|word| word.contains(stem));
        [
            starts("latitud") || self.has_one_of(&["lat"]),
            starts("longitud") || self.has_one_of(&["lon", "lng", "long"]),
        ]
    }

    /// The same for the sky, whose right ascension may be in hours.
    pub fn sky(&self) -> [bool; 2] {
        [
            self.has_one_of(&["dec", "decl", "declination", "dej", "de"]),
            self.has_one_of(&["ra", "raj", "ascension"]),
        ]
    }

    /// The same for maps, whose y is the latitude.
    pub fn axis(&self) -> [bool; 2] {
        [self.has_one_of(&["y"]), self.has_one_of(&["x"])]
    }

    /// Whether a program made it up for the column: `0` by pandas, `V1` by R.
    pub fn only_numbers(&self, column: usize) -> bool {
        let (number, stem) = (self.last().parse(), &self.0[..self.0.len().saturating_sub(1)]);
        (number == Ok(column) || number == Ok(column + 1))
            && stem.iter().all(|word| word == "v" || word == "column")
    }

    pub fn is_familiar(&self) -> bool {
        self.names_first_column() || [self.place(), self.axis()].as_flattened().contains(&true)
    }
}

/// Whether the key of a `key=value` folder is read as a column. Most only sort the rows into files, and
/// would pass for a weight or a coordinate.
pub fn is_key_a_column(key: &str, options: &ReadOptions, is_points: bool) -> bool {
    let heading = Heading::new(key);
    let telling = END_WORDS[..END_WORDS.len() - VAGUE_END_WORDS].as_flattened();
    let has_role = match is_points {
        true => [heading.place(), heading.axis()].as_flattened().contains(&true) || key == "z",
        false => heading.is_weight_word() || heading.is_one_of(telling),
    };
    has_role || options.named_columns().any(|it| it.is(key.as_bytes()))
}

/// The one best pair among these columns. There is none if two are equally good.
pub fn ends(headings: &[Heading], columns: &[usize]) -> Option<Ends> {
    let mut named: HashMap<&Heading, Vec<usize>> = HashMap::new();
    for &column in columns.iter().filter(|&&column| column < headings.len()) {
        named.entry(&headings[column]).or_default().push(column);
    }
    let mut found = Vec::new();
    for (heading, firsts) in &named {
        for (place, word) in heading.0.iter().enumerate() {
            let with = |other: &str| {
                let mut words = heading.0.clone();
                words[place] = other.to_owned();
                named.get(&Heading(words))
            };
            for (rank, [_, other]) in END_WORDS.iter().enumerate().filter(|(_, it)| it[0] == word) {
                let is_vague = rank >= END_WORDS.len() - VAGUE_END_WORDS;
                // `gene1` and `gene2` are no pair beside `gene3`.
                let goes_on = is_vague && ["3", "c", "k"].into_iter().any(|it| with(it).is_some());
                let Some(seconds) = with(other).filter(|_| !goes_on) else { continue };
                let vertex_words = heading.0.iter().filter(|it| VERTEX_WORDS.contains(&&***it));
                let rest = heading.0.len() - 1;
                let is_telling = vertex_words.count() == rest && (rest > 0 || !is_vague);
                let ends = || Ends { columns: [firsts[0], seconds[0]], is_telling };
                let copies = firsts.len().max(seconds.len()).min(2);
                found.extend((0..copies).map(|_| ((!is_telling, rest > 0, rank), ends())));
            }
        }
    }
    let best = found.iter().map(|(order, _)| *order).min()?;
    found.retain(|(order, _)| *order == best);
    found.pop().filter(|_| found.is_empty()).map(|(_, ends)| ends)
}

pub fn is_blank(heading: &str) -> bool {
    Heading::new(heading).is_blank()
}

/// Whether tables have this heading above their rows' names.
pub fn names_rows(heading: &str) -> bool {
    heading.is_empty() || Heading::new(heading).names_first_column()
}
