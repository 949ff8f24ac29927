//! Points in a dataset of HDF5, with their names from another: snapshots, AnnData and the like.

use std::ops::Range;

use hdf5::types::{VarLenAscii, VarLenUnicode};
use hdf5::{File, Group};

use crate::io::array::Array;
use crate::io::hdf5::{
    get_array, get_attribute, get_entries, get_names, groups, has_format_version, is_numeric,
    members, only,
};
use crate::io::options::ReadOptions;
use crate::message::{Advise, Message, quoted};
use crate::model::Labels;

pub struct Dataset {
    pub name: String,
    pub array: Array,
    pub row_names: Option<Labels>,
}

/// None for a file of a snapshot that has no particles of the type that is wanted.
pub fn read(file: &File, options: &ReadOptions) -> Result<Option<Dataset>, Message> {
    if options.dataset.as_ref().is_some_and(|it| has_no_particles(file, it)) {
        return Ok(None);
    }
    let name = choose(file, options.dataset.as_deref())?;
    let name = name.trim_start_matches('/').to_owned();
    let (array, group) = (get_array(file, &name)?, name.rsplit_once('/').map_or("", |it| it.0));
    let is_of_cells = matches!(group, "obsm" | "layers") || name == "X";
    let source = match &options.name_column {
        Some(wanted) => {
            let places =
                [format!("{group}/{}", wanted.0), format!("obs/{}", wanted.0), wanted.0.clone()];
            let found = places.into_iter().find(|it| file.dataset(it).is_ok());
            let cause =
                format!("there is no dataset {} beside {}", quoted(&wanted.0), quoted(&name));
            Some(found.ok_or_else(|| cause.advise("change", "name_column"))?)
        }
        None => names_of_cells(file).filter(|_| is_of_cells),
    };
    let row_names = source.as_ref().map(|it| get_names(file, it)).transpose()?;
    let (count, rows) = (row_names.as_ref().and_then(Labels::count), array.shape.first().copied());
    if let (Some(source), Some(count), Some(rows)) = (source, count, rows)
        && count != rows
    {
        let [source, name] = [source, name].map(quoted);
        return Err(format!("{source} has {count} names, and {name} has {rows} rows").into());
    }
    Ok(Some(Dataset { name, array, row_names }))
}

/// The rows that `choose_rows` picks, given the dataset's shape. None if they have names, which only
/// a whole dataset brings along.
pub fn read_rows(
    file: &File,
    options: &ReadOptions,
    choose_rows: impl Fn(&[usize]) -> Option<Range<usize>>,
) -> Result<Option<Dataset>, Message> {
    let name = choose(file, options.dataset.as_deref())?.trim_start_matches('/').to_owned();
    let has_names = options.name_column.is_some() || names_of_cells(file).is_some();
    let rows = choose_rows(&file.dataset(&name)?.get_shape()?).filter(|_| !has_names);
    let array = rows.map(|rows| get_entries(file, &name, Some(rows))).transpose()?;
    Ok(array.map(|array| Dataset { name, array, row_names: None }))
}

/// What the summary says of a dataset that was read.
pub fn place_of(name: &str) -> String {
    format!(", in {}", quoted(name))
}

/// Gadget and its heirs, whose files have a header, leave out the group of a type that has no members, or
/// leave it empty.
fn has_no_particles(file: &File, dataset: &str) -> bool {
    let Some((group, _)) = dataset.trim_start_matches('/').split_once('/') else { return false };
    let Ok(header) = file.group("Header") else { return false };
    let count = || {
        let counts = header.attr("NumPart_ThisFile").ok()?.read_raw::<u64>();
        counts.ok()?.get(group.strip_prefix("PartType")?.parse::<usize>().ok()?).copied()
    };
    let is_empty = || file.group(group).ok().is_none_or(|it| it.is_empty());
    file.dataset(dataset).is_err() && count().map_or_else(is_empty, |count| count == 0)
}

/// AnnData says in an attribute which column of `obs` names its cells.
fn names_of_cells(file: &File) -> Option<String> {
    let cells = file.group("obs").ok()?;
    let column = get_attribute::<VarLenUnicode>(&cells, "_index").map(|it| it.as_bytes().to_vec());
    let column = column.or_else(|_| {
        get_attribute::<VarLenAscii>(&cells, "_index").map(|it| it.as_bytes().to_vec())
    });
    let column = format!("obs/{}", String::from_utf8_lossy(&column.ok()?));
    // Text that may be missing is a group of values and a mask.
    [format!("{column}/values"), column].into_iter().find(|it| file.dataset(it).is_ok())
}

/// The named dataset, or else the file's one matrix of numbers, or else its one vector.
fn choose(file: &File, name: Option<&str>) -> Result<String, Message> {
    if let Some(name) = name {
        let parent = name.trim_end_matches('/').rsplit_once('/').map_or("", |(parent, _)| parent);
        let groups = [name, &format!("{parent}/")].map(|it| file.group(it).ok().filter(is_sparse));
        groups.iter().flatten().try_for_each(|group| Err(sparse(group)))?;
        let in_anndata = format!("obsm/{name}");
        let is_short = !file.link_exists(name) && file.dataset(&in_anndata).is_ok();
        return Ok(if is_short { in_anndata } else { name.into() });
    }
    if has_format_version(file) && file.attr("input_checksum").is_ok() {
        return Err("this is a result, which does not hold its points; give their file or, to \
                    cut it again, give `cluster` the result as a plain file"
            .into());
    }
    let (mut matrices, mut vectors) = (Vec::new(), Vec::new());
    let (sparse_groups, groups): (Vec<_>, Vec<_>) = groups(file)?.into_iter().partition(is_sparse);
    for group in groups {
        let datasets = members(&group)?.into_iter().filter_map(|name| group.dataset(&name).ok());
        for dataset in datasets.filter(is_numeric) {
            match dataset.ndim() {
                0 => {}
                1 => vectors.push(dataset.name()),
                _ => matrices.push(dataset.name()),
            }
        }
    }
    if let Some(group) = sparse_groups.first() {
        let offer = |cause: Message, name: &String| {
            cause.give("dataset", &**name).when("for that dense matrix")
        };
        return Err(matrices.iter().take(4).fold(sparse(group), offer));
    }
    let candidates = if matrices.is_empty() { vectors } else { matrices };
    only(candidates, "dataset of integers or of 32-bit or 64-bit floats")
}

/// As 10x Genomics and AnnData store a matrix.
fn is_sparse(group: &Group) -> bool {
    ["data", "indices", "indptr"].iter().all(|name| group.link_exists(name))
}

fn sparse(group: &Group) -> Message {
    format!(
        "{} is a sparse matrix; save it with scipy.sparse.save_npz, or its principal components as a dense array",
        quoted(group.name())
    )
    .into()
}
