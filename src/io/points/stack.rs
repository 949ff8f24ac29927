//! The matrices of a folder's files, one below the other.

use std::any::Any;
use std::borrow::Cow;
use std::path::Path;

use rayon::prelude::*;

use super::matrix::{Matrix, doubles};
use crate::model::{Coordinates, split_by_counts};
use crate::{Error, Result, with_coordinates};

/// None if there are no files.
pub fn stacked(mut files: Vec<(&Path, Matrix)>) -> Result<Option<Matrix>> {
    let Some(((first_path, first), later)) = files.split_first() else { return Ok(None) };
    for (path, own) in later {
        if let Some(difference) = difference(first, own) {
            let first = first_path.display();
            let cause = format!("its columns differ from those of {first}: {difference}");
            return Err(Error::input(path, cause));
        }
    }
    let kind = |it: &Matrix| std::mem::discriminant(&it.values);
    if later.iter().any(|it| kind(&it.1) != kind(first) || !it.1.texts.is_empty()) {
        files.par_iter_mut().for_each(|(_, it)| _ = doubles(&mut it.values));
    }
    let mut files = files.into_iter().map(|it| it.1);
    let (mut all, mut later_values) = (files.next().expect("it has a first"), Vec::new());
    for mut own in files {
        if !own.texts.is_empty() {
            all.texts.absorb(&own.texts, doubles(&mut own.values));
        }
        all.row_names.append(&mut own.row_names);
        all.row_ids.append(&mut own.row_ids);
        all.are_bytes &= own.are_bytes;
        later_values.push(own.values);
    }
    with_coordinates!(&mut all.values, first => append(first, later_values));
    Ok(Some(all))
}

/// The `later` ones have the same type. Each is freed as soon as it is copied.
fn append<T: Copy + Default + Send + Sync + 'static>(
    first: &mut Cow<[T]>,
    later: Vec<Coordinates<'static>>,
) {
    let length = |it: &Coordinates| with_coordinates!(it, it => it.len());
    let lengths = Vec::from_iter([first.len()].into_iter().chain(later.iter().map(length)));
    let mut all = vec![T::default(); lengths.iter().sum()];
    let mut places = split_by_counts(&mut all, &lengths);
    places.remove(0).copy_from_slice(&std::mem::take(first));
    places.into_par_iter().zip(later).for_each(|(to, from)| {
        let from: &dyn Any = with_coordinates!(&from, from => from);
        to.copy_from_slice(from.downcast_ref::<Cow<[T]>>().expect("they have one type"))
    });
    *first = all.into();
}

fn difference(first: &Matrix, own: &Matrix) -> Option<String> {
    let naming = |it: &Matrix| match (it.row_names.is_empty(), it.row_ids.is_empty()) {
        (false, _) => "names",
        (_, false) => "ids",
        _ => "no names",
    };
    if own.columns != first.columns {
        Some(format!("it has {}, and that has {}", own.columns, first.columns))
    } else if own.column_names != first.column_names {
        Some("they have other names".into())
    } else if naming(own) != naming(first) {
        Some(format!("its rows have {}, and that one's have {}", naming(own), naming(first)))
    } else {
        (own.read_as != first.read_as)
            .then(|| format!("it is read as {}, and that as {}", own.read_as, first.read_as))
    }
}
