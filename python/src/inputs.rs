//! The kinds of input that a job is given.

use std::path::PathBuf;

use mst_cluster::internal::{
    self, Data, EdgeArrays, ForeignArray, Given, Saved, Settings, Wanted, is_small_graph,
    is_small_set,
};
use mst_cluster::{Labels, Result};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arrays::{Array, ForestColumns, Lent};
use crate::outputs::Provenance;
use crate::table::Table;
use crate::wording;

/// More coordinates than this may take long, however few the points.
const MOST_SMALL_VALUES: usize = 100_000;

#[derive(FromPyObject)]
enum Names {
    From(i64),
    Integers(Lent<i64>),
    Texts(Vec<String>),
}

#[derive(FromPyObject)]
struct Edges {
    u: Array,
    v: Array,
    weight: Option<Array>,
    vertices: Option<u32>,
    /// That of the job which found them, if they are a forest on a device to cut again.
    provenance: Option<Py<Provenance>>,
}

#[derive(FromPyObject)]
struct Entries {
    row: Array,
    column: Array,
    shape: [u32; 2],
}

#[derive(FromPyObject)]
struct SparseRows {
    indptr: Array,
    indices: Array,
    data: Array,
    columns: usize,
}

#[derive(FromPyObject)]
struct Earlier {
    columns: ForestColumns,
    cores: Option<Lent<f64>>,
    provenance: Py<Provenance>,
}

enum Input {
    File(PathBuf),
    Edges(Edges),
    Entries(Entries),
    Rows(Array),
    SparseRows(SparseRows),
    Read(Py<Table>),
    Earlier(Earlier),
}

impl FromPyObject<'_, '_> for Input {
    type Error = PyErr;

    /// A path, a table, or one of the classes of python/mst_cluster/_arrays.py.
    fn extract(input: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if input.is_instance_of::<PyString>() {
            return input.extract().map(Self::File);
        }
        match &*input.get_type().name()?.to_cow()? {
            "Edges" => input.extract::<Edges>()?.with_integer_ends().map(Self::Edges),
            "Entries" => input.extract().map(Self::Entries),
            "Points" => input.getattr("rows")?.extract().map(Self::Rows),
            "SparseRows" => input.extract().map(Self::SparseRows),
            "Earlier" => input.extract().map(Self::Earlier),
            _ => Ok(Self::Read(input.extract()?)),
        }
    }
}

/// An input, the names for a file of its results, and the summary's `read_as`.
pub struct NamedInput(Input, Option<Names>, String);

impl FromPyObject<'_, '_> for NamedInput {
    type Error = PyErr;

    fn extract(all: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        all.extract().map(|(input, names, read_as)| Self(input, names, read_as))
    }
}

impl Edges {
    fn with_integer_ends(self) -> PyResult<Self> {
        let ends = self.lend(false).map_err(wording::exception)?.ends;
        match ends.iter().all(|it| it.are_integers() || it.shape()[0] == 0) {
            true => Ok(self),
            false => Err(PyTypeError::new_err("vertex indices must be integers")),
        }
    }

    fn lend(&self, is_weighted: bool) -> Result<EdgeArrays<'_>> {
        let (ends, weights) =
            ([self.u.lend()?, self.v.lend()?], self.weight.as_ref().map(Array::lend));
        Ok(EdgeArrays { ends, weights: weights.transpose()?, is_weighted, vertices: self.vertices })
    }
}

impl NamedInput {
    pub fn path(&self) -> Option<PathBuf> {
        if let Input::File(path) = &self.0 { Some(path.clone()) } else { None }
    }

    /// Whether it is in the host's memory, and so small that the CPU is quickest for it.
    pub fn is_small(&self, queries: Option<&Self>) -> bool {
        match &self.0 {
            Input::Edges(edges) if !edges.u.has_place() => {
                // Only then is it quick to look for the greatest end.
                let are_few =
                    |it: &EdgeArrays| it.ends.iter().all(|ends| is_small_graph(0, ends.shape()[0]));
                let graph = edges.lend(false).ok().filter(are_few).and_then(|it| it.on_host().ok());
                graph.is_some_and(|it| is_small_graph(it.vertex_count(), it.edge_count()))
            }
            Input::Read(table) if let Data::Graph(graph) = &table.get().0.data => {
                is_small_graph(graph.vertex_count(), graph.edge_count())
            }
            Input::Earlier(earlier) => is_small_graph(0, earlier.columns.vertex_count()),
            _ => {
                let shapes =
                    self.shape_on_host().zip(queries.map_or(Some([0, 0]), Self::shape_on_host));
                shapes.is_some_and(|([count, width], [queries, _])| {
                    is_small_set(count + queries, width)
                        && (count + queries) * width <= MOST_SMALL_VALUES
                })
            }
        }
    }

    /// Of points.
    fn shape_on_host(&self) -> Option<[usize; 2]> {
        match &self.0 {
            Input::Rows(rows) if !rows.has_place() => {
                rows.lend().ok().as_ref().map(ForeignArray::shape)
            }
            Input::Read(table) if let Data::Points(points) = &table.get().0.data => {
                Some([points.count() as usize, points.dimensions()])
            }
            _ => None,
        }
    }

    pub fn lend(&self, settings: &Settings) -> Result<Given<'_>> {
        let Self(input, names, read_as) = self;
        let labels = names.as_ref().map(|names| match names {
            Names::From(first_id) => Labels::Consecutive { first_id: *first_id },
            Names::Integers(ids) => Labels::Integers(ids.to_vec()),
            Names::Texts(names) => Labels::Names(names.clone()),
        });
        let data = match input {
            Input::File(_) => return Ok(Given::Named),
            Input::Rows(rows) => {
                return Ok(Given::Rows { rows: rows.lend()?, has_place: rows.has_place() });
            }
            Input::Edges(edges) => {
                let arrays = edges.lend(!matches!(settings.wanted(), Wanted::Graph(None)))?;
                match &edges.provenance {
                    Some(earlier) => {
                        return Ok(Given::DeviceForest(arrays, earlier.get().0.clone().into()));
                    }
                    None if edges.u.has_place() => return Ok(Given::DeviceEdges(arrays)),
                    None => Data::Graph(arrays.on_host()?),
                }
            }
            Input::Entries(Entries { row, column, shape }) => {
                Data::Graph(internal::matrix_on_host(*shape, [row.lend()?, column.lend()?])?)
            }
            Input::SparseRows(SparseRows { indptr, indices, data, columns }) => {
                let arrays = [indptr.lend()?, indices.lend()?, data.lend()?];
                Data::Points(internal::sparse_points_on_host(
                    arrays,
                    *columns,
                    settings.wanted().metric(),
                )?)
            }
            Input::Read(table) => table.get().0.data.clone(),
            Input::Earlier(Earlier { columns, cores, provenance }) => {
                let labels = labels.unwrap_or(Labels::Consecutive { first_id: 0 });
                let (cores, provenance) =
                    (cores.as_deref().map(<[f64]>::to_vec), provenance.get().0.clone());
                return Ok(Given::Saved(
                    Saved::of_forest(columns.forest()?, cores, labels, provenance).into(),
                ));
            }
        };
        let data = if let Some(labels) = labels { data.named(labels)? } else { data };
        Ok(Given::Data(data, read_as.clone()))
    }
}
