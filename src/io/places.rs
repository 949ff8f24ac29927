//! Files that give a graph's vertices their places.

use std::path::Path;

use rayon::prelude::*;

use super::attributes::{self, Content};
use super::join::Rows;
use super::options::{Column, ReadOptions};
use super::source::Source;
use super::text::{Comments, Cursor, Fault, Text, split_at_lines};
use crate::message::{Advise, quoted};
use crate::model::Labels;
use crate::progress::Progress;
use crate::{Error, Result};

/// The header says nothing that the caller does not know.
const SKIPPED: Comments = Comments(*b"cp");

/// A DIMACS `.co` file has `p aux sp co VERTICES`, and then `v ID X Y` for each vertex, by its id from 1.
pub fn read(source: &Source, vertices: usize) -> Result<Vec<[f64; 2]>> {
    let text = Text::of(source, None)?;
    let parse = |range: std::ops::Range<usize>| {
        let (mut cursor, mut rows) =
            (Cursor::new(&text.bytes[..range.end], range.start), Vec::new());
        while cursor.seek_record(SKIPPED) {
            let start = cursor.offset();
            let id = cursor
                .take_tag(b'v')
                .then(|| cursor.count())
                .flatten()
                .filter(|id| (1..=vertices as u64).contains(id));
            let place = [(); 2].map(|()| {
                cursor
                    .number()
                    .ok()
                    .and_then(|number| number.exact_f64())
                    .filter(|value| value.is_finite())
            });
            match (id, place) {
                (Some(id), [Some(x), Some(y)]) => rows.push((id as usize - 1, [x, y])),
                _ => {
                    return Err(Fault::new(
                        start,
                        format!("expected `v ID X Y`, with an id from 1 to {vertices}"),
                    ));
                }
            }
            cursor.skip_line();
        }
        Ok(rows)
    };
    let mut places = vec![[f64::NAN; 2]; vertices];
    for rows in split_at_lines(&text.bytes, 0).into_par_iter().map(parse).collect::<Vec<_>>() {
        rows.map_err(|fault| text.error(fault))?
            .into_iter()
            .for_each(|(vertex, place)| places[vertex] = place);
    }
    match places.iter().position(|place| place[0].is_nan()) {
        Some(vertex) => Err(Error::input(
            source.path(),
            format!("vertex {} of {vertices} has no coordinates", vertex + 1),
        )),
        None => Ok(places),
    }
}

/// The nodes' x and y, and whether those are a longitude and a latitude.
pub fn read_graphml<'a>(
    path: &'a Path,
    options: &ReadOptions,
    progress: &dyn Progress,
) -> Result<(Rows<'a, [f64; 2]>, bool)> {
    const AXES: [[&str; 2]; 4] =
        [["x", "y"], ["lon", "lat"], ["lng", "lat"], ["longitude", "latitude"]];
    let choose = |headings: &[String]| {
        let find = |axes: &[Column]| attributes::find(axes, headings);
        let usual = AXES.iter().find_map(|axes| find(&axes.map(|it| Column(it.into()))).ok());
        let axes = if options.columns.is_empty() { usual } else { Some(find(&options.columns)?) };
        let axes = axes
            .filter(|it| it.len() == 2)
            .ok_or_else(|| "the nodes have no x and y".give("columns", ()))?;
        Ok([find(&[options.name_column.clone().unwrap_or(Column("0".into()))])?, axes].concat())
    };
    let columns = attributes::read(path, options, Content::Points, &choose, progress)?;
    let place = |(row, name): (usize, &String)| {
        let value =
            |axis: usize| columns[axis].cells[row].parse().ok().filter(|it: &f64| it.is_finite());
        let lacks = || Error::input(path, format!("the node {} has no place", quoted(name)));
        value(1).zip(value(2)).map(<[f64; 2]>::from).ok_or_else(lacks)
    };
    let values = columns[0].cells.iter().enumerate().map(place).collect::<Result<Vec<_>>>()?;
    // OSMnx calls degrees x and y. They lie close together, and far from 0.
    let is_near_first =
        |[x, y]: &[f64; 2]| (x - values[0][0]).hypot(y - values[0][1]) < 3.0 && x.hypot(*y) > 10.0;
    let are_degrees = values.iter().all(|[x, y]| x.abs() <= 180.0 && y.abs() <= 90.0)
        && (columns[2].name.to_lowercase().starts_with("lat") || values.iter().all(is_near_first));
    Ok((Rows { path, names: Labels::Names(columns[0].cells.clone()), values }, are_degrees))
}
