//! Points in .fvecs files, in safetensors and in dense .npz archives.

use rayon::prelude::*;
use safetensors::{Dtype, SafeTensors};

use crate::io::array::{Array, Values};
use crate::io::hdf5::only;
use crate::io::limits::unless_damaged;
use crate::io::npy::{self, Npy};
use crate::io::npz::Archive;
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

/// The named tensor, or else the file's one matrix, or else its one tensor.
pub fn tensor(bytes: &[u8], name: Option<&str>) -> Result<Array, Message> {
    let file = unless_damaged(|| SafeTensors::deserialize(bytes))
        .map_err(|cause| format!("the safetensors file is cut off or damaged ({cause})"))?;
    let shapes = file.iter().map(|(name, it)| Ok((name.to_owned(), it.shape().len())));
    let name =
        chosen(name, file.names().into_iter().map(Into::into).collect(), || shapes.collect())?;
    let tensor = file.tensor(&name).map_err(|cause| cause.to_string())?;
    let kind = match tensor.dtype() {
        Dtype::BOOL => b'b',
        Dtype::U8 | Dtype::U16 | Dtype::U32 | Dtype::U64 => b'u',
        Dtype::I8 | Dtype::I16 | Dtype::I32 | Dtype::I64 => b'i',
        Dtype::F16 | Dtype::F32 | Dtype::F64 => b'f',
        Dtype::BF16 => npy::BRAIN_FLOAT,
        other => {
            let cause =
                format!("the tensor's type is {other}; save it as integers or wider floats");
            return Err(cause.into());
        }
    };
    let number = npy::Number { kind, size: tensor.dtype().bitsize() / 8, is_big_endian: false };
    number.array(tensor.shape().into(), tensor.data())
}

/// The same among the arrays of an archive.
pub fn member(archive: &Archive, name: Option<&str>) -> Result<Array, Message> {
    let names = archive.names()?;
    let dimensions = |name: &String| {
        Ok((name.clone(), Npy::open(&archive.member(name)?).map_or(0, |it| it.dimensions())))
    };
    archive.array(&chosen(name, names.clone(), || names.iter().map(dimensions).collect())?)
}

/// `dimensions` gives each array's name and how many it has.
fn chosen(
    wanted: Option<&str>,
    mut names: Vec<String>,
    dimensions: impl FnOnce() -> Result<Vec<(String, usize)>, Message>,
) -> Result<String, Message> {
    match wanted {
        Some(name) if names.iter().any(|it| it == name) => Ok(name.into()),
        Some(name) => {
            names.sort();
            names.truncate(12);
            let cause = format!(
                "there is no array {} among {}",
                quoted(name),
                names.join(", ").escape_debug()
            );
            Err(cause.advise("change", "dataset"))
        }
        None if names.len() <= 1 => only(names, "array"),
        None => {
            let matrices = dimensions()?.into_iter().filter(|it| it.1 > 1);
            let matrices = Vec::from_iter(matrices.map(|it| it.0));
            only(if matrices.is_empty() { names } else { matrices }, "array")
        }
    }
}
