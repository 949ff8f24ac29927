//! Formats that we do not read, and what to do with them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::compression::content_extension;
use super::format::Format;
use super::options::ReadOptions;
use crate::Error;

struct Foreign {
    name: &'static str,
    extensions: &'static [&'static str],
    /// What such a file starts with, if that is telling.
    signature: &'static [u8],
    /// From the first bytes of the file. Python code stands after a colon.
    steps: fn(&[u8]) -> &'static str,
}

const fn foreign(
    name: &'static str,
    extensions: &'static [&'static str],
    signature: &'static [u8],
    steps: fn(&[u8]) -> &'static str,
) -> Foreign {
    Foreign { name, extensions, signature, steps }
}

const FORMATS: &[Foreign] = &[
    foreign(
        "an older or another kind of workbook",
        &["xls", "xlsb", "ods", "numbers"],
        b"\xd0\xcf\x11\xe0",
        |_| "save the sheet as .xlsx or CSV",
    ),
    foreign(
        "a Python pickle",
        &["pkl", "pickle"],
        b"",
        |_| "load it in Python, and give mst_cluster the object",
    ),
    foreign("JSON", &["json", "jsonl", "ndjson", "geojson", "cyjs"], b"", json_steps),
    foreign(
        "R data",
        &["rds", "rdata", "rda"],
        b"",
        |_| "load the table in R, and save it with write.csv",
    ),
    foreign(
        "MATLAB data",
        &["mat"],
        b"MATLAB 5.0",
        |_| "save the matrix as CSV, with MATLAB's writematrix",
    ),
    foreign(
        "an archive",
        &["tar", "tgz", "zip", "7z", "rar"],
        b"",
        |_| "unpack it, and give the file that you mean",
    ),
    foreign("a GML graph", &["gml"], b"", gml_steps),
    foreign("a GEXF graph", &["gexf"], b"", |_| "export it from Gephi as GraphML"),
    foreign(
        "a Graphviz graph",
        &["dot", "gv"],
        b"",
        |_| "convert it to GML with Graphviz's gv2gml, and give that file",
    ),
    foreign(
        "a Pajek graph",
        &["net", "paj"],
        b"",
        |_| "convert it with NetworkX: nx.write_graphml(nx.read_pajek(FILE), 'graph.graphml')",
    ),
    foreign(
        "a Newick or NEXUS tree",
        &["nwk", "newick", "nex"],
        b"#NEXUS",
        |_| "give the profiles or distances that the tree was made from",
    ),
    foreign(
        "reads in FASTQ",
        &["fastq", "fq"],
        b"",
        |_| "give their allele profiles, or their alignment in FASTA",
    ),
    foreign(
        "a LAS or LAZ point cloud",
        &["las", "laz"],
        b"LASF",
        |_| "convert it with laspy: np.save('points.npy', laspy.read(FILE).xyz)",
    ),
    foreign(
        "a GeoPackage or another SQLite database",
        &["gpkg", "sqlite", "db"],
        b"SQLite format 3",
        |_| "save the table that you mean as CSV or Parquet, with a column for each coordinate",
    ),
    foreign(
        "a shapefile",
        &["shp", "dbf"],
        b"",
        |_| "save its table as CSV or Parquet, with a column for each coordinate",
    ),
    foreign(
        "tensors in PyTorch's format",
        &["pt", "pth"],
        b"",
        |_| "save the tensor that you mean with np.save, or as safetensors",
    ),
];

fn has(head: &[u8], part: &str) -> bool {
    memchr::memmem::find(head, part.as_bytes()).is_some()
}

fn json_steps(head: &[u8]) -> &'static str {
    let starts_with_object = |line: &[u8]| line.starts_with(b"{");
    if has(head, "\"multigraph\"") || has(head, "\"nodes\"") || has(head, "\"links\"") {
        "if it is a graph of nodes and links, convert it with pandas: \
         d = json.load(open(FILE)); pd.DataFrame(d.get('links') or d['edges']).to_csv('edges.csv', index=False)"
    } else if head.split(|&byte| byte == b'\n').filter(|line| starts_with_object(line)).count() > 1
    {
        "convert it with pandas: pd.read_json(FILE, lines=True).to_parquet('table.parquet')"
    } else if head.trim_ascii_start().starts_with(b"[") {
        "convert it with pandas: pd.read_json(FILE).to_parquet('table.parquet')"
    } else {
        "save the table in it as CSV or Parquet"
    }
}

/// GraphML holds no nested attribute, such as a drawing's. Labels may be missing or repeated, so the
/// ids name the nodes.
fn gml_steps(_: &[u8]) -> &'static str {
    "convert it with NetworkX, which keeps any labels as the attribute `label`: \
     g = nx.read_gml(FILE, label='id'); \
     [d.pop(k) for d in [g.graph, *g.nodes.values(), *g.edges.values()] for k in list(d) if isinstance(d[k], (dict, list))]; \
     nx.write_graphml(g, 'graph.graphml')"
}

/// The first bytes of a file that can be read twice.
fn head_of(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let _ = file.map(|file| file.take(1 << 16).read_to_end(&mut head));
    head
}

/// Such a file fails as a table, with a message that is beside the point. The name is looked at
/// only then, since a table may have any.
pub fn explain(path: &Path, settings: &ReadOptions, error: Error) -> Error {
    if settings.format.is_some()
        || Format::of_name(path).is_some()
        || !matches!(error, Error::Input { .. })
    {
        return error;
    }
    let (extension, head) = (content_extension(path).unwrap_or_default(), head_of(path));
    let is_it = |it: &&Foreign| {
        it.extensions.contains(&&*extension)
            || !it.signature.is_empty() && head.starts_with(it.signature)
    };
    match FORMATS.iter().find(is_it) {
        Some(it) => {
            let files = if it.extensions.contains(&&*extension) {
                format!(".{extension}")
            } else {
                "such".into()
            };
            Error::input(
                path,
                format!(
                    "this is {}, and {files} files are not read; {}",
                    it.name,
                    (it.steps)(&head)
                ),
            )
        }
        None => error,
    }
}
