//! Points in .fvecs files and in HDF5 datasets.

use rayon::prelude::*;

use crate::io::array::{Array, Values};
use crate::io::hdf5::{get_array, groups, has_format_version, is_numeric, members, only};
use crate::message::{Advise, Message, quoted};

/// Each vector is its length, as a little-endian int32, and that many float32.
pub fn fvecs(bytes: &[u8]) -> Result<Array, Message> {
    let (words, rest) = bytes.as_chunks::<4>();
    let length_of = |vector: &[[u8; 4]]| vector.first().map_or(0, |it| i32::from_le_bytes(*it));
    let Ok(dimensions @ 1..) = usize::try_from(length_of(words)) else {
        return Err("it does not start with the length of a vector, as an .fvecs file does".into());
    };
    let vectors = || words.par_chunks(dimensions + 1);
    if let Some(row) = vectors().position_first(|it| length_of(it) != dimensions as i32) {
        return Err(format!(
            "row {row} (from 0) declares {} values, but the rows before it have {dimensions}",
            length_of(&words[row * (dimensions + 1)..])
        )
        .into());
    }
    let rows = words.len() / (dimensions + 1);
    if !rest.is_empty() || words.len() % (dimensions + 1) != 0 {
        return Err(
            format!("the file is cut off in row {rows} (from 0), of {dimensions} values").into()
        );
    }
    let mut values = vec![0.0; rows * dimensions];
    values.par_chunks_mut(dimensions).zip(vectors()).for_each(|(row, vector)| {
        row.iter_mut().zip(&vector[1..]).for_each(|(value, it)| *value = f32::from_le_bytes(*it));
    });
    Ok(Array {
        shape: vec![rows, dimensions],
        is_column_major: false,
        values: Values::F32(values),
        are_bytes: false,
    })
}

/// The named dataset, or else the file's one matrix of numbers, or else its one vector.
pub fn dataset(file: &hdf5::File, name: Option<&str>) -> Result<Array, Message> {
    if let Some(name) = name {
        let parent = name.trim_end_matches('/').rsplit_once('/').map_or("", |(parent, _)| parent);
        let groups = [name, &format!("{parent}/")].map(|it| file.group(it).ok().filter(is_sparse));
        groups.iter().flatten().try_for_each(|group| Err(sparse(group)))?;
        return Ok(get_array(file, name)?);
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
    Ok(get_array(file, &only(candidates, "dataset of integers or of 32-bit or 64-bit floats")?)?)
}

/// As 10x Genomics and AnnData store a matrix.
fn is_sparse(group: &hdf5::Group) -> bool {
    ["data", "indices", "indptr"].iter().all(|name| group.link_exists(name))
}

fn sparse(group: &hdf5::Group) -> Message {
    format!(
        "{} is a sparse matrix, and points are dense; save it, or its principal components, as a dense array",
        quoted(group.name())
    )
    .into()
}
