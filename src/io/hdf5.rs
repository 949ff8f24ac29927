//! What the readers and writers of HDF5 files share.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use bytesize::ByteSize;
use hdf5::types::{FixedAscii, FloatSize, IntSize, TypeDescriptor, VarLenAscii, VarLenUnicode};
use hdf5::{Dataset, File, Group, H5Type, LinkType};

use super::array::{Array, Values};
use super::limits;
use super::output::Destination;
use super::source::{Fingerprint, Source};
use crate::message::{Advise, Message};
use crate::model::Labels;
use crate::progress::Progress;
use crate::{Error, Result, memory};

impl From<hdf5::Error> for Message {
    fn from(error: hdf5::Error) -> Self {
        error.to_string().into()
    }
}

const LABELS: &str = "vertices/label";
/// Of those that NumPy stores at one length.
const LONGEST_FIXED_NAME: usize = 128;
/// Links may form a cycle, so a search of the groups ends here.
const MOST_GROUPS: usize = 1000;

/// Whether the file is a result that this program wrote.
pub fn is_result(path: &Path) -> bool {
    // Opening a pipe would take its content from the reader that comes next.
    path.is_file() && builder().open(path).is_ok_and(|file| has_format_version(&file))
}

pub fn has_format_version(file: &File) -> bool {
    file.attr("format_version").is_ok()
}

/// No one else knows the temporary file, results never change, and locks fail on some network
/// file systems.
pub fn builder() -> hdf5::FileBuilder {
    let mut builder = File::with_options();
    builder.fapl().file_locking(false);
    builder
}

pub fn write_file(
    destination: &Destination,
    progress: &dyn Progress,
    fill: impl FnOnce(&File) -> hdf5::Result<()>,
) -> Result<()> {
    destination.write(progress, |_, path| {
        let write = || {
            let file = builder().create(path)?;
            fill(&file)?;
            file.close()
        };
        write().map_err(|error| Error::io("write", destination.path())(system_cause(&error)))
    })
}

/// HDF5 buries the system's reason, such as a full disk, in a long message.
fn system_cause(error: &hdf5::Error) -> std::io::Error {
    let message = error.to_string();
    let code =
        message.split_once("errno = ").and_then(|(_, rest)| rest.split(',').next()?.parse().ok());
    code.map_or_else(|| std::io::Error::other(message), std::io::Error::from_raw_os_error)
}

/// The library reads only files, so an input that was piped or compressed is first copied to one.
pub fn read_source<T>(
    source: &Source,
    read: impl FnOnce(&File) -> Result<T, Message>,
) -> Result<T> {
    let copy = || -> std::io::Result<_> {
        let mut copy = tempfile::NamedTempFile::new()?;
        copy.write_all(source.bytes()).map(|()| copy)
    };
    let copy = (!source.is_plain_file()).then(copy).transpose();
    let copy = copy.map_err(Error::io("make a temporary copy of", source.path()))?;
    let file = builder().open(copy.as_ref().map_or(source.path(), |copy| copy.path()));
    // The open file outlives its name, and an interrupted run leaves nothing behind.
    drop(copy);
    let file = file.map_err(|error| {
        Error::input(source.path(), format!("not an HDF5 file, or cut off or damaged ({error})"))
    })?;
    read(&file).map_err(|error| Error::input(source.path(), error))
}

/// The root and the groups below it, in this file only.
pub fn groups(file: &File) -> Result<Vec<Group>, Message> {
    let (mut groups, mut searched) = (vec![file.group("/")?], 0);
    while let Some(group) = groups.get(searched).cloned() {
        groups.extend(members(&group)?.iter().filter_map(|name| group.group(name).ok()));
        if groups.len() > MOST_GROUPS {
            return Err(format!("the file has over {MOST_GROUPS} groups").give("dataset", ()));
        }
        searched += 1;
    }
    Ok(groups)
}

pub fn members(group: &Group) -> hdf5::Result<Vec<String>> {
    let links = group.links(Default::default(), Default::default())?.into_iter();
    Ok(links.filter(|(_, link)| link.link_type == LinkType::Hard).map(|(name, _)| name).collect())
}

/// The one candidate. `wanted` says in messages what a candidate is.
pub fn only(mut candidates: Vec<String>, wanted: &str) -> Result<String, Message> {
    const SHOWN: usize = 12;
    match candidates.len() {
        0 => Err(format!("the file holds no {wanted}").into()),
        1 => Ok(candidates.remove(0)),
        count => {
            candidates.sort();
            let names = candidates[..count.min(SHOWN)].join(", ");
            let names = names.escape_debug();
            Err(format!("the file holds more than one {wanted}: {names}").give("dataset", ()))
        }
    }
}

pub fn is_numeric(dataset: &Dataset) -> bool {
    use TypeDescriptor::{Boolean, Float, Integer, Unsigned};
    matches!(descriptor(dataset), Ok(Integer(_) | Unsigned(_) | Float(_) | Boolean))
}

fn descriptor(dataset: &Dataset) -> hdf5::Result<TypeDescriptor> {
    dataset.dtype()?.to_descriptor()
}

pub fn get_array(group: &Group, name: &str) -> hdf5::Result<Array> {
    get_entries(group, name, None)
}

/// The dataset, or some `entries` of a vector, or some rows of a matrix.
pub fn get_entries(
    group: &Group,
    name: &str,
    entries: Option<Range<usize>>,
) -> hdf5::Result<Array> {
    let dataset = group.dataset(name).map_err(|_| format!("there is no dataset `{name}`"))?;
    let values = match descriptor(&dataset) {
        Ok(TypeDescriptor::Float(FloatSize::U4)) => Values::F32(read(&dataset, name, &entries)?),
        Ok(TypeDescriptor::Float(_)) => Values::F64(read(&dataset, name, &entries)?),
        Ok(TypeDescriptor::Unsigned(IntSize::U8)) => {
            Values::of_unsigned(bytemuck::cast_vec(read::<u64>(&dataset, name, &entries)?))?
        }
        _ if is_numeric(&dataset) => Values::Integers(read(&dataset, name, &entries)?),
        _ => {
            let cause = format!("`{name}` holds neither integers nor 32-bit or 64-bit floats");
            return Err(cause.into());
        }
    };
    let mut shape = dataset.get_shape()?;
    shape.iter_mut().zip(entries).for_each(|(length, entries)| *length = entries.len());
    Ok(Array {
        shape,
        is_column_major: false,
        values,
        are_bytes: matches!(descriptor(&dataset), Ok(TypeDescriptor::Unsigned(IntSize::U1))),
    })
}

pub fn get<T: H5Type>(group: &Group, name: &str) -> hdf5::Result<Vec<T>> {
    read(&group.dataset(name)?, name, &None)
}

fn read<T: H5Type>(
    dataset: &Dataset,
    name: &str,
    entries: &Option<Range<usize>>,
) -> hdf5::Result<Vec<T>> {
    let (all, width) = (element_count(dataset)?, dataset.get_shape()?.get(1).copied());
    let count =
        entries.as_ref().map_or(all, |it| all.min(it.len() as u128 * width.unwrap_or(1) as u128));
    memory::ensure_fits(name, count.saturating_mul(size_of::<T>() as u128))?;
    let values = match entries {
        None => dataset.read_raw(),
        Some(rows) if width.is_some() => {
            dataset.read_slice_2d((rows.clone(), ..)).map(|it| it.into_raw_vec_and_offset().0)
        }
        Some(entries) => {
            dataset.read_slice_1d(entries.clone()).map(|it| it.into_raw_vec_and_offset().0)
        }
    };
    let unread = dataset.filters().into_iter().find(|it| values.is_err() && !it.is_available());
    unread.map_or(values, |filter| {
        let id = filter.id();
        Err(format!("`{name}` is compressed with HDF5 filter {id}, which is not read; save it with gzip or lzf, or uncompressed").into())
    })
}

/// Refuses a count out of all proportion to the file, which may compress or leave out its values.
pub fn element_count(dataset: &Dataset) -> hdf5::Result<u128> {
    let shape = dataset.get_shape()?;
    let count = shape.iter().fold(1u128, |count, &length| count.saturating_mul(length as u128));
    let most = limits::expansion(dataset.file()?.size() as usize);
    if count.saturating_mul(dataset.dtype()?.size() as u128) > most.into() {
        let (name, most) = (dataset.name(), ByteSize(most));
        return Err(format!(
            "{name} declares the shape {shape:?}, past the limit of {most} for a file of this \
             size; if that is meant, store it uncompressed"
        )
        .into());
    }
    Ok(count)
}

pub fn get_attribute<T: H5Type>(group: &Group, name: &str) -> hdf5::Result<T> {
    group.attr(name)?.read_scalar()
}

pub fn get_text(file: &File, name: &str) -> hdf5::Result<String> {
    let text: VarLenUnicode = get_attribute(file, name)?;
    Ok(String::from_utf8_lossy(text.as_bytes()).into_owned())
}

/// Of the file that this one was made from.
pub fn get_fingerprint(file: &File) -> hdf5::Result<Fingerprint> {
    Ok(Fingerprint {
        name: get_text(file, "input_name")?,
        size: get_attribute(file, "input_size")?,
        checksum: get_text(file, "input_checksum")?,
    })
}

pub fn put_fingerprint(file: &File, input: &Fingerprint) -> hdf5::Result<()> {
    put_attribute(file, "input_name", &text(&input.name)?)?;
    put_attribute(file, "input_size", &input.size)?;
    put_attribute(file, "input_checksum", &text(&input.checksum)?)
}

pub fn has_label_dataset(file: &File) -> bool {
    file.dataset(LABELS).is_ok()
}

pub fn get_labels(file: &File) -> hdf5::Result<Labels> {
    get_labels_at(file, LABELS)
}

/// From the group's dataset of this name, or else from its `first_id`.
pub fn get_labels_at(group: &Group, dataset: &str) -> hdf5::Result<Labels> {
    if group.dataset(dataset).is_err() {
        return Ok(Labels::Consecutive { first_id: get_attribute(group, "first_id")? });
    }
    get_names(group, dataset)
}

/// A vector of names or integers.
pub fn get_names(group: &Group, dataset: &str) -> hdf5::Result<Labels> {
    // The library does not check that the bytes are what their type says.
    let name = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(match descriptor(&group.dataset(dataset)?)? {
        TypeDescriptor::VarLenUnicode => Labels::Names(
            get::<VarLenUnicode>(group, dataset)?.iter().map(|it| name(it.as_bytes())).collect(),
        ),
        TypeDescriptor::VarLenAscii => Labels::Names(
            get::<VarLenAscii>(group, dataset)?.iter().map(|it| name(it.as_bytes())).collect(),
        ),
        TypeDescriptor::FixedAscii(..=LONGEST_FIXED_NAME) => Labels::Names(
            get::<FixedAscii<LONGEST_FIXED_NAME>>(group, dataset)?
                .iter()
                .map(|it| name(it.as_bytes()))
                .collect(),
        ),
        _ => match get_array(group, dataset)?.values {
            Values::Integers(ids) => Labels::Integers(ids),
            _ => return Err(format!("`{dataset}` holds neither names nor integers").into()),
        },
    })
}

pub fn put_labels(file: &File, labels: &Labels) -> hdf5::Result<()> {
    put_labels_at(file, LABELS, labels)
}

pub fn put_labels_at(group: &Group, dataset: &str, labels: &Labels) -> hdf5::Result<()> {
    match labels {
        Labels::Consecutive { first_id } => put_attribute(group, "first_id", first_id),
        Labels::Integers(ids) => put(group, dataset, ids),
        Labels::Names(names) => {
            let names = names.iter().map(|name| text(name)).collect::<hdf5::Result<Vec<_>>>()?;
            put(group, dataset, &names)
        }
    }
}

pub fn text(value: &str) -> hdf5::Result<VarLenUnicode> {
    value.parse().map_err(|error| format!("{value:?} cannot be stored: {error}").into())
}

pub fn put<T: H5Type>(group: &Group, name: &str, values: &[T]) -> hdf5::Result<()> {
    group.new_dataset_builder().with_data(values).create(name).map(drop)
}

pub fn put_attribute<T: H5Type>(group: &Group, name: &str, value: &T) -> hdf5::Result<()> {
    group.new_attr::<T>().create(name)?.write_scalar(value)
}
