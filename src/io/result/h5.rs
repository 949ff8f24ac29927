//! The HDF5 result; docs/results.md gives its layout.

use std::path::Path;

use hdf5::types::{IntSize, TypeDescriptor};
use hdf5::{File, Group, H5Type};

use super::{KeptColumns, NamedCut, Provenance, Results};
use crate::io::attributes::Attribute;
use crate::io::hdf5::{
    builder, get, get_attribute, get_fingerprint, get_labels, get_labels_at, get_names, get_text,
    put, put_attribute, put_fingerprint, put_labels, put_labels_at, text, write_file,
};
use crate::io::output::Destination;
use crate::io::source::Fingerprint;
use crate::io::url;
use crate::model::{Forest, Labels, Neighbours, Pairs, Partition, Weights};
use crate::progress::{Amount, Progress};
use crate::{Error, Result, with_weights};

const FORMAT_VERSION: u32 = 1;
const CHECKSUM: &str = "description_checksum";
/// Those that a result may have, or one of each group that is only read whole.
const DATASETS: [&str; 12] = [
    "forest/u",
    "knn/index",
    "linkage",
    "core_distance",
    "clusters/label",
    "clusters/probability",
    "clusters/outlier_score",
    "coloring/color",
    "partition/part",
    "pairs/u",
    "clusters/is_core",
    "clusters/is_assigned",
];

pub fn write(
    results: &Results,
    provenance: impl FnOnce() -> Provenance,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    progress.begin("Writing", Amount::Unknown);
    write_file(destination, progress, |file| {
        put_results(file, results)?;
        put_provenance(file, &provenance())
    })
}

fn put_results(file: &File, results: &Results) -> hdf5::Result<()> {
    put_labels(file, &results.labels)?;
    if let Some(forest) = &results.forest {
        put(file, "forest/u", &forest.u)?;
        put(file, "forest/v", &forest.v)?;
        with_weights!(&forest.weights, weights => put(file, "forest/weight", weights))?;
        put(file, "forest/edge", &forest.records)?;
        put(file, "components", &forest.components)?;
    }
    if let Some(Neighbours { k, index, distance }) = &results.neighbours {
        put_rows(file, "knn/index", index, *k)?;
        put_rows(file, "knn/distance", distance, *k)?;
    }
    if let Some(Pairs { u, v, distance, .. }) = &results.pairs {
        put(file, "pairs/u", u)?;
        put(file, "pairs/v", v)?;
        put(file, "pairs/distance", distance)?;
    }
    results
        .linkage
        .iter()
        .try_for_each(|rows| put_rows(file, "linkage", rows.as_flattened(), 4))?;
    results.cores.iter().try_for_each(|cores| put(file, "core_distance", cores))?;
    results.clusters.iter().try_for_each(|labels| put(file, "clusters/label", labels))?;
    put_flags(file, "clusters/is_core", &results.is_core)?;
    put_flags(file, "clusters/is_assigned", &results.is_assigned)?;
    results.cluster_names.iter().try_for_each(|it| put_texts(file, "clusters/name", it))?;
    for NamedCut { name, labels, is_assigned } in &results.cuts {
        put(file, &format!("cuts/{name}/label"), labels)?;
        put_flags(file, &format!("cuts/{name}/is_assigned"), is_assigned)?;
    }
    put_columns(file, "columns/vertices", &results.kept.of_vertices)?;
    put_columns(file, "columns/edges", &results.kept.of_edges)?;
    results.probabilities.iter().try_for_each(|it| put(file, "clusters/probability", it))?;
    results.outlier_scores.iter().try_for_each(|it| put(file, "clusters/outlier_score", it))?;
    results
        .query_labels
        .iter()
        .try_for_each(|it| put_labels_at(&file.create_group("queries")?, "label", it))?;
    results.colors.iter().try_for_each(|colors| put(file, "coloring/color", colors))?;
    results.partition.iter().try_for_each(|partition| put(file, "partition/part", &partition.part))
}

fn put_flags(file: &File, name: &str, flags: &Option<Vec<bool>>) -> hdf5::Result<()> {
    flags.iter().try_for_each(|it| put(file, name, bytemuck::cast_slice::<_, u8>(it)))
}

fn put_texts(file: &File, name: &str, texts: &[String]) -> hdf5::Result<()> {
    put(file, name, &texts.iter().map(|it| text(it)).collect::<hdf5::Result<Vec<_>>>()?)
}

/// They go by their places, since a heading need not be a name that HDF5 allows.
fn put_columns(file: &File, group: &str, columns: &[Attribute]) -> hdf5::Result<()> {
    for (place, column) in columns.iter().enumerate() {
        put_texts(file, &format!("{group}/{place}"), &column.cells)?;
    }
    match columns {
        [] => Ok(()),
        _ => put_texts(
            file,
            &format!("{group}/description"),
            &[serde_json::json!(columns).to_string()],
        ),
    }
}

fn put_rows<T: H5Type>(file: &File, name: &str, values: &[T], width: usize) -> hdf5::Result<()> {
    file.new_dataset::<T>().shape([values.len() / width, width]).create(name)?.write_raw(values)
}

fn put_provenance(file: &File, provenance: &Provenance) -> hdf5::Result<()> {
    put_attribute(file, "format_version", &FORMAT_VERSION)?;
    put_fingerprint(file, &provenance.input)?;
    let other_inputs = serde_json::json!(provenance.other_inputs).to_string();
    for (name, value) in [
        ("version", &provenance.version),
        ("other_inputs", &other_inputs),
        ("configuration", &provenance.configuration.to_string()),
        ("summary", &provenance.summary.to_string()),
    ] {
        put_attribute(file, name, &text(value)?)?;
    }
    put_attribute(file, CHECKSUM, &text(&checksum_of_description(file)?)?)
}

/// Of the settings, the summary and the names of the datasets, much of which no check can derive again.
fn checksum_of_description(file: &File) -> hdf5::Result<String> {
    let mut parts = vec![get_text(file, "configuration")?, get_text(file, "summary")?];
    parts.extend(DATASETS.into_iter().filter(|it| file.dataset(it).is_ok()).map(String::from));
    Ok(Fingerprint::of(String::new(), parts.join("\n").as_bytes()).checksum)
}

/// Whether a result has the settings, the summary and the datasets that it was written with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Integrity {
    Intact,
    Changed,
    /// It is from a release that stored no checksum of them.
    Unknown,
}

pub fn integrity(path: &Path) -> Result<Integrity> {
    read_with(path, |file| {
        Ok(match get_text(file, CHECKSUM) {
            Ok(stored) if stored == checksum_of_description(file)? => Integrity::Intact,
            Ok(_) => Integrity::Changed,
            Err(_) => Integrity::Unknown,
        })
    })
}

pub fn read_provenance(path: &Path) -> Result<Provenance> {
    read_with(path, get_provenance)
}

pub fn read(path: &Path) -> Result<(Results, Provenance)> {
    read_with(path, |file| get_provenance(file).and_then(|it| Ok((get_results(file, &it)?, it))))
}

fn read_with<T>(path: &Path, get: impl FnOnce(&File) -> hdf5::Result<T>) -> Result<T> {
    if std::fs::metadata(path).map_err(Error::io("read", path))?.is_dir() {
        let cause = "this is a folder; only a result that was written as an .h5 file is read again";
        return Err(Error::input(path, cause));
    }
    let unreadable =
        |error| Error::input(path, format!("not a readable mst-cluster .h5 result ({error})"));
    let file = builder().open(path).map_err(unreadable)?;
    let version: u32 = get_attribute(&file, "format_version").map_err(unreadable)?;
    if version != FORMAT_VERSION {
        let cause = format!("format_version {version} is not known to this mst-cluster; update it");
        return Err(Error::input(path, cause));
    }
    get(&file).map_err(unreadable)
}

fn get_provenance(file: &File) -> hdf5::Result<Provenance> {
    let json = |name| -> hdf5::Result<serde_json::Value> {
        serde_json::from_str(&get_text(file, name)?)
            .map_err(|error| format!("{name}: {error}").into())
    };
    let mut configuration = json("configuration")?;
    // Results of 0.1.0 hold the whole address.
    if let Some(serde_json::Value::String(url)) = configuration.pointer_mut("/input/url") {
        *url = url::without_secrets(url);
    }
    let (version, input) = (get_text(file, "version")?, get_fingerprint(file)?);
    // Results of earlier releases have none.
    let other_inputs = json("other_inputs").ok().and_then(|it| serde_json::from_value(it).ok());
    let (summary, other_inputs) = (json("summary")?, other_inputs.unwrap_or_default());
    Ok(Provenance { version, configuration, summary, input, other_inputs })
}

fn get_results(file: &File, provenance: &Provenance) -> hdf5::Result<Results> {
    let forest = || -> hdf5::Result<_> {
        Ok(Forest {
            goal: provenance.goal(),
            u: get(file, "forest/u")?,
            v: get(file, "forest/v")?,
            weights: get_weights(file, "forest/weight")?,
            records: get(file, "forest/edge")?,
            components: get(file, "components")?,
        })
    };
    let neighbours = || -> hdf5::Result<_> {
        let k = file.dataset("knn/index")?.shape().get(1).copied().unwrap_or(0);
        Ok(Neighbours { k, index: get(file, "knn/index")?, distance: get(file, "knn/distance")? })
    };
    let pairs = || -> hdf5::Result<_> {
        let (u, v) = (get(file, "pairs/u")?, get(file, "pairs/v")?);
        Ok(Pairs {
            points: provenance.vertices() as u32,
            u,
            v,
            distance: get(file, "pairs/distance")?,
        })
    };
    let cut = |figures: &serde_json::Value| -> hdf5::Result<_> {
        let name = figures["cut"].as_str().unwrap_or_default().to_owned();
        let labels = get(file, &format!("cuts/{name}/label"))?;
        Ok(NamedCut {
            labels,
            is_assigned: get_flags(file, &format!("cuts/{name}/is_assigned"))?,
            name,
        })
    };
    let cuts = provenance.summary["cuts"].as_array().into_iter().flatten();
    let scores = |name| file.dataset(name).is_ok().then(|| get(file, name)).transpose();
    let query_labels = || get_labels_at(&file.group("queries")?, "label");
    Ok(Results {
        probabilities: scores("clusters/probability")?,
        outlier_scores: scores("clusters/outlier_score")?,
        query_labels: file.link_exists("queries").then(query_labels).transpose()?,
        labels: get_labels(file)?,
        forest: file.link_exists("forest").then(forest).transpose()?,
        colors: get_if_present(file, "coloring/color")?,
        partition: get_if_present(file, "partition/part")?.map(Partition::from_parts),
        neighbours: file.link_exists("knn").then(neighbours).transpose()?,
        pairs: file.link_exists("pairs").then(pairs).transpose()?,
        is_core: get_flags(file, "clusters/is_core")?,
        is_assigned: get_flags(file, "clusters/is_assigned")?,
        cluster_names: file
            .dataset("clusters/name")
            .is_ok()
            .then(|| get_texts(file, "clusters/name"))
            .transpose()?,
        cuts: cuts.map(cut).collect::<hdf5::Result<_>>()?,
        kept: KeptColumns {
            of_vertices: get_columns(file, "columns/vertices")?,
            of_edges: get_columns(file, "columns/edges")?,
        },
        cores: get_if_present(file, "core_distance")?,
        linkage: get_if_present::<f64>(file, "linkage")?
            .map(|values| values.as_chunks().0.to_vec()),
        clusters: get_if_present(file, "clusters/label")?,
    })
}

/// As bytes, since a damaged file may hold others than 0 and 1.
fn get_flags(file: &File, name: &str) -> hdf5::Result<Option<Vec<bool>>> {
    let flags = || get::<u8>(file, name).map(|all| all.iter().map(|&it| it != 0).collect());
    file.dataset(name).is_ok().then(flags).transpose()
}

fn get_texts(file: &File, name: &str) -> hdf5::Result<Vec<String>> {
    match get_names(file, name)? {
        Labels::Names(texts) => Ok(texts),
        _ => Err(format!("`{name}` holds no text").into()),
    }
}

fn get_columns(file: &File, group: &str) -> hdf5::Result<Vec<Attribute>> {
    if file.group(group).is_err() {
        return Ok(Vec::new());
    }
    let description = get_texts(file, &format!("{group}/description"))?.concat();
    let mut columns: Vec<Attribute> =
        serde_json::from_str(&description).map_err(|error| format!("{group}: {error}"))?;
    for (place, column) in columns.iter_mut().enumerate() {
        column.cells = get_texts(file, &format!("{group}/{place}"))?;
    }
    Ok(columns)
}

fn get_weights(group: &Group, name: &str) -> hdf5::Result<Weights<'static>> {
    Ok(match group.dataset(name)?.dtype()?.to_descriptor()? {
        TypeDescriptor::Unsigned(IntSize::U4) => Weights::U32(get(group, name)?.into()),
        TypeDescriptor::Float(_) => Weights::F64(get(group, name)?.into()),
        _ => Weights::I64(get(group, name)?.into()),
    })
}

/// A dataset is present if the top of its path is.
fn get_if_present<T: H5Type>(file: &File, name: &str) -> hdf5::Result<Option<Vec<T>>> {
    let top = name.split('/').next().unwrap_or(name);
    file.link_exists(top).then(|| get(file, name)).transpose()
}
