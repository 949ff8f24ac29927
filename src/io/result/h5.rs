//! The HDF5 result; docs/results.md gives its layout.

use std::path::Path;

use hdf5::types::{IntSize, TypeDescriptor, VarLenUnicode};
use hdf5::{File, Group, H5Type};

use super::{Provenance, Results};
use crate::io::output::Destination;
use crate::io::source::Fingerprint;
use crate::model::{Forest, Labels, Partition, Weights};
use crate::progress::{Amount, Progress};
use crate::{Error, Result, memory, with_weights};

const FORMAT_VERSION: u32 = 1;

pub fn write(
    results: &Results,
    provenance: impl FnOnce() -> Provenance,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    progress.begin("Writing", Amount::Unknown);
    destination.write(|_, path| {
        let write = || {
            let file = builder().create(path)?;
            write_results(&file, results)?;
            write_provenance(&file, &provenance())?;
            file.close()
        };
        write().map_err(|error| Error::io("write", destination.path())(system_cause(&error)))
    })
}

/// No one else knows the temporary file, results never change, and locks fail on some network
/// file systems.
fn builder() -> hdf5::FileBuilder {
    let mut builder = File::with_options();
    builder.fapl().file_locking(false);
    builder
}

/// HDF5 buries the system's reason, such as a full disk, in a long message.
fn system_cause(error: &hdf5::Error) -> std::io::Error {
    let message = error.to_string();
    let code =
        message.split_once("errno = ").and_then(|(_, rest)| rest.split(',').next()?.parse().ok());
    code.map_or_else(|| std::io::Error::other(message), std::io::Error::from_raw_os_error)
}

fn write_results(file: &File, results: &Results) -> hdf5::Result<()> {
    match &results.labels {
        Labels::Consecutive { first_id } => put_attribute(file, "first_id", first_id)?,
        Labels::Integers(ids) => put(file, "vertices/label", ids)?,
        Labels::Names(names) => {
            let names = names.iter().map(|name| text(name)).collect::<hdf5::Result<Vec<_>>>()?;
            put(file, "vertices/label", &names)?;
        }
    }
    if let Some(forest) = &results.forest {
        put(file, "forest/u", &forest.u)?;
        put(file, "forest/v", &forest.v)?;
        with_weights!(&forest.weights, weights => put(file, "forest/weight", weights))?;
        put(file, "forest/edge", &forest.records)?;
        put(file, "components", &forest.components)?;
    }
    if let Some(colors) = &results.colors {
        put(file, "coloring/color", colors)?;
    }
    if let Some(partition) = &results.partition {
        put(file, "partition/part", &partition.part)?;
    }
    Ok(())
}

fn write_provenance(file: &File, provenance: &Provenance) -> hdf5::Result<()> {
    put_attribute(file, "format_version", &FORMAT_VERSION)?;
    put_attribute(file, "input_size", &provenance.input.size)?;
    for (name, value) in [
        ("version", &provenance.version),
        ("configuration", &provenance.configuration.to_string()),
        ("summary", &provenance.summary.to_string()),
        ("input_name", &provenance.input.name),
        ("input_checksum", &provenance.input.checksum),
    ] {
        put_attribute(file, name, &text(value)?)?;
    }
    Ok(())
}

fn text(value: &str) -> hdf5::Result<VarLenUnicode> {
    value.parse().map_err(|error| format!("{value:?} cannot be stored: {error}").into())
}

fn put<T: H5Type>(group: &Group, name: &str, values: &[T]) -> hdf5::Result<()> {
    group.new_dataset_builder().with_data(values).create(name).map(drop)
}

fn put_attribute<T: H5Type>(group: &Group, name: &str, value: &T) -> hdf5::Result<()> {
    group.new_attr::<T>().create(name)?.write_scalar(value)
}

pub fn read_provenance(path: &Path) -> Result<Provenance> {
    read_with(path, get_provenance)
}

pub fn read(path: &Path) -> Result<(Results, Provenance)> {
    read_with(path, |file| Ok((get_results(file)?, get_provenance(file)?)))
}

fn read_with<T>(path: &Path, get: impl FnOnce(&File) -> hdf5::Result<T>) -> Result<T> {
    std::fs::metadata(path).map_err(Error::io("read", path))?;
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
    let text = |name| get_attribute::<VarLenUnicode>(file, name).map(String::from);
    let json = |name| -> hdf5::Result<_> {
        serde_json::from_str(&text(name)?).map_err(|error| format!("{name}: {error}").into())
    };
    Ok(Provenance {
        version: text("version")?,
        configuration: json("configuration")?,
        summary: json("summary")?,
        input: Fingerprint {
            name: text("input_name")?,
            size: get_attribute(file, "input_size")?,
            checksum: text("input_checksum")?,
        },
    })
}

fn get_results(file: &File) -> hdf5::Result<Results> {
    let forest = |_| -> hdf5::Result<_> {
        Ok(Forest {
            u: get(file, "forest/u")?,
            v: get(file, "forest/v")?,
            weights: get_weights(file, "forest/weight")?,
            records: get(file, "forest/edge")?,
            components: get(file, "components")?,
        })
    };
    Ok(Results {
        labels: get_labels(file)?,
        forest: file.group("forest").ok().map(forest).transpose()?,
        colors: get_if_present(file, "coloring", "color")?,
        partition: get_if_present(file, "partition", "part")?.map(Partition::from_parts),
    })
}

fn get_labels(file: &File) -> hdf5::Result<Labels> {
    const NAME: &str = "vertices/label";
    if !file.link_exists("vertices") {
        return Ok(Labels::Consecutive { first_id: get_attribute(file, "first_id")? });
    }
    Ok(match file.dataset(NAME)?.dtype()?.to_descriptor()? {
        TypeDescriptor::VarLenUnicode => {
            Labels::Names(get::<VarLenUnicode>(file, NAME)?.into_iter().map(String::from).collect())
        }
        _ => Labels::Integers(get(file, NAME)?),
    })
}

fn get_weights(group: &Group, name: &str) -> hdf5::Result<Weights> {
    Ok(match group.dataset(name)?.dtype()?.to_descriptor()? {
        TypeDescriptor::Unsigned(IntSize::U4) => Weights::U32(get(group, name)?),
        TypeDescriptor::Float(_) => Weights::F64(get(group, name)?),
        _ => Weights::I64(get(group, name)?),
    })
}

fn get_if_present<T: H5Type>(file: &File, group: &str, name: &str) -> hdf5::Result<Option<Vec<T>>> {
    file.group(group).ok().map(|group| get(&group, name)).transpose()
}

fn get<T: H5Type>(group: &Group, name: &str) -> hdf5::Result<Vec<T>> {
    let dataset = group.dataset(name)?;
    let bytes = (dataset.shape().iter())
        .fold(size_of::<T>() as u128, |bytes, &n| bytes.saturating_mul(n as u128));
    memory::ensure_fits(name, bytes)?;
    dataset.read_raw()
}

fn get_attribute<T: H5Type>(group: &Group, name: &str) -> hdf5::Result<T> {
    group.attr(name)?.read_scalar()
}
