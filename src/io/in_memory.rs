//! A caller's frames and arrays, read by the rules and with the options of a file.

use super::format::Format;
use super::frame::{Frame, FrameReader};
use super::graph::{
    Stretch,
    frame_edges::{self, NameEdge},
};
use super::options::ReadOptions;
use super::points::{self, Matrix};
use super::read::Data;
use super::wanted::Wanted;
use crate::message::Message;
use crate::model::{Coordinates, Metric, Points, Texts, Weights};
use crate::progress::{Progress, Silent};
use crate::{Error, Result};

/// What a frame holds.
pub struct FrameInput {
    /// Points have no names here, unless a notice or a matrix needs them.
    pub data: Data<'static>,
    /// The role of each column.
    pub read_as: String,
    /// The frame's columns that name the vertices: an edge's two ends, or the points' names.
    pub naming_columns: Vec<usize>,
}

impl Frame {
    /// Its edges or its points. The cells of a frame that only stands for a bare array are all values.
    pub fn read(
        &self,
        options: &ReadOptions,
        wanted: Wanted,
        is_bare: bool,
        progress: &dyn Progress,
    ) -> Result<FrameInput> {
        let refuse = |cause: Message| progress.check().err().unwrap_or(Error::Refused(cause));
        let frame = FrameReader::open(self, progress).map_err(refuse)?;
        let are_edges = match wanted {
            Wanted::Matrix => {
                return Err(refuse("only a sparse matrix has columns and rows to colour".into()));
            }
            Wanted::Graph(_) => true,
            Wanted::Either => {
                options.mean_graph().unwrap_or_else(|| frame.columns(options).holds_edges())
            }
            _ => wanted.takes_pairs() && options.mean_graph() == Some(true),
        };
        options.check_apply_to(Format::Parquet, !are_edges)?;
        let (data, read_as, columns) = if are_edges {
            let needs_weight = !matches!(wanted, Wanted::Graph(None));
            let (mut arcs, roles) =
                frame_edges::read(&frame, options, needs_weight, Stretch::WHOLE).map_err(refuse)?;
            let read_as = roles.read_as + arcs.settle_names(progress);
            (
                Data::Graph(arcs.into_graph(progress).map_err(Error::refused)?),
                read_as,
                roles.ends.into(),
            )
        } else {
            options.check_suit(wanted.metric())?;
            let (mut matrix, name) =
                points::frame_points::read(&frame, options, wanted).map_err(refuse)?;
            if is_bare {
                (matrix.may_have_marks, matrix.column_names) = Default::default();
            }
            let (points, read_as) =
                matrix.into_points(options, wanted, progress).map_err(refuse)?;
            (Data::Points(points), read_as, Vec::from_iter(name))
        };
        let naming_columns = columns.into_iter().map(|it| frame.field_of(it)).collect();
        Ok(FrameInput {
            data,
            read_as: format!("{}: {read_as}", if is_bare { "array" } else { "data frame" }),
            naming_columns,
        })
    }

    /// For the attributes of a graph's edges: the weights among them, and how they were read.
    pub fn weights(
        &self,
        options: &ReadOptions,
        name_edge: &NameEdge,
        progress: &dyn Progress,
    ) -> Result<(Weights<'static>, String)> {
        let read = FrameReader::open(self, progress)
            .and_then(|it| frame_edges::weights_among(&it, options, name_edge));
        progress.check().and(read.map_err(Error::Refused))
    }
}

/// Points from a bare array, under the options that say what its values mean.
pub fn read_array(
    (values, dimensions): (Coordinates<'static>, usize),
    are_bytes: bool,
    options: &ReadOptions,
    metric: Option<Metric>,
    progress: &dyn Progress,
) -> Result<FrameInput> {
    options.check_suit(metric)?;
    let matrix = Matrix { are_bytes, ..Matrix::new(values, dimensions, "arrays".into()) };
    let (points, read_as) =
        matrix.into_points(options, Wanted::Points(metric), progress).map_err(Error::Refused)?;
    Ok(FrameInput { data: Data::Points(points), read_as, naming_columns: Vec::new() })
}

impl Points<'static> {
    /// Points under [`Metric::Hamming`], read as a table's cells are. A value is a whole number, NaN,
    /// or `-0.5 - i` for `texts[i]`. Cells that have one of the `missing` marks count as missing.
    pub fn of_categories(
        mut values: Vec<f64>,
        dimensions: usize,
        texts: &[String],
        missing: &[String],
    ) -> Result<Self> {
        let mut known = Texts::default();
        let own =
            Vec::from_iter(texts.iter().map(|it| points::category_of(it.as_bytes(), &mut known)));
        if values.iter().any(|&value| Texts::number_of(value).is_some_and(|it| it >= own.len())) {
            return Err(Error::refused("a cell stands for no text"));
        }
        Texts::replace(&mut values, &own);
        let options = ReadOptions { missing: missing.into(), ..ReadOptions::default() };
        let matrix =
            Matrix { texts: known, ..Matrix::new(values.into(), dimensions, String::new()) };
        Ok(matrix
            .into_points(&options, Wanted::Points(Some(Metric::Hamming)), &Silent)
            .map_err(Error::Refused)?
            .0)
    }
}
