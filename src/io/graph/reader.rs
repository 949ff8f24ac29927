//! Reading a graph of any format, whole or a stretch at a time.

use super::arcs::Arcs;
use super::edge_table::EdgeTable;
use super::stretch::{Stretch, Tally};
use super::{dimacs, edge_arrays, egr, frame_edges, graphml_graph, matrix_market, metis, npz};
use crate::io::format::Format;
use crate::io::frame::FrameReader;
use crate::io::options::ReadOptions;
use crate::io::parquet::Parquet;
use crate::io::source::Source;
use crate::io::text::{Fault, Text};
use crate::io::workbook;
use crate::io::{graphml, hdf5};
use crate::message::{Advise, Message};
use crate::model::{Goal, Graph, Labels};
use crate::progress::{Amount, Progress};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub source: &'a Source,
    pub format: Format,
    pub options: &'a ReadOptions,
    /// It chooses where one record stands for two weights. Without one, the weights are not needed.
    pub goal: Option<Goal>,
    pub progress: &'a dyn Progress,
}

impl Reader<'_> {
    pub fn refuse(&self, cause: impl Into<Message>) -> Error {
        Error::input(self.source.path(), cause)
    }

    fn text(&self) -> Result<Text<'_>> {
        workbook::text_of(self.source, self.format, self.options)
    }

    fn with_table<T>(&self, work: impl FnOnce(&EdgeTable) -> Result<T, Fault>) -> Result<T> {
        let text = self.text()?;
        EdgeTable::open(&text, self.options, self.goal.is_some())
            .and_then(|table| work(&table))
            .map_err(|fault| text.error(fault))
    }

    /// The graph without its self-loops and mirror copies, and how it was read.
    pub fn read_whole(&self) -> Result<(Graph<'static>, String)> {
        let (arcs, read_as) = if self.format.is_table() {
            self.options.check_apply_to(self.format, false)?;
            self.with_table(|table| {
                let (mut arcs, tally) = table.read(Stretch::WHOLE, self.progress)?;
                table
                    .check(&tally)
                    .map(|()| table.settle_names(&mut arcs, self.progress))
                    .map(|read_as| (arcs, read_as))
            })?
        } else {
            let (mut arcs, _, read_as) = self.read(Stretch::WHOLE)?;
            let names =
                if self.format == Format::Parquet { arcs.settle_names(self.progress) } else { "" };
            (arcs, read_as + names)
        };
        self.progress.check()?;
        Ok((arcs.into_graph(self.progress).map_err(|cause| self.refuse(cause))?, read_as))
    }

    /// Every entry of a sparse matrix, whatever its value, and how it was read.
    pub fn read_matrix(&self) -> Result<(Graph<'static>, String)> {
        let format = self.format;
        self.options.check_apply_to(format, false)?;
        self.progress.begin("Reading", Amount::Unknown);
        let ((shape, u, v), first_id) = match format {
            Format::Mtx => (matrix_market::read_entries(&self.text()?, self.progress)?, 1),
            Format::Npz => {
                (npz::read_entries(self.source.bytes()).map_err(|it| self.refuse(it))?, 0)
            }
            _ => {
                return Err(self.refuse(format!(
                    "columns and rows are those of a sparse matrix, from Matrix Market or .npz, and this is the {format} format"
                )));
            }
        };
        let matrix = Graph::from_matrix(shape, u, v).map_err(|it| self.refuse(it.to_string()))?;
        let how = format!(
            "{format}: a matrix of {} rows and {} columns; every stored entry counts",
            shape[0], shape[1]
        );
        Ok((Graph { labels: Labels::Consecutive { first_id }.into(), ..matrix }, how))
    }

    /// Whether a stretch can be read without the rest. Text in another encoding is converted whole.
    pub fn is_divisible(&self) -> Result<bool> {
        let is_utf8 = || {
            self.options.encoding.is_none()
                && encoding_rs::Encoding::for_bom(self.source.bytes())
                    .is_none_or(|(it, _)| it == encoding_rs::UTF_8)
        };
        Ok(match self.format {
            Format::Dimacs => is_utf8() && dimacs::is_divisible(&self.text()?),
            Format::Table | Format::Mtx | Format::Metis => is_utf8(),
            Format::Egr | Format::Parquet => true,
            Format::Hdf5 => {
                self.source.is_plain_file()
                    && hdf5::read_source(self.source, |file| {
                        edge_arrays::is_divisible(file, self.options)
                    })?
            }
            _ => false,
        })
    }

    /// The stretch's [`Tally::marks`], without reading its records.
    pub fn count_marks(&self, stretch: Stretch) -> Result<u64> {
        match self.format {
            Format::Table => self.with_table(|table| Ok(table.count_quotes(stretch))),
            Format::Metis => metis::count_lines(&self.text()?, stretch),
            _ => Ok(0),
        }
    }

    /// The stretch's records, and how they were read. A table or HDF5 may number only the vertices
    /// that the stretch has. [`Self::finish`] must follow the last stretch.
    pub fn read(&self, stretch: Stretch) -> Result<(Arcs, Tally, String)> {
        let Self { source, format, options, goal, progress } = *self;
        options.check_apply_to(format, false)?;
        progress.begin("Reading", Amount::Unknown);
        let of_each = |(arcs, tally), record: &str| {
            (arcs, tally, format!("{format}: an edge for each {record}"))
        };
        Ok(match format {
            Format::Dimacs => {
                of_each(dimacs::read(&self.text()?, goal.is_some(), stretch, progress)?, "record")
            }
            Format::Egr => {
                of_each(egr::read(source.bytes(), stretch).map_err(|it| self.refuse(it))?, "arc")
            }
            Format::Parquet => {
                let read = Parquet::open(source.bytes()).and_then(|file| {
                    frame_edges::read(
                        &FrameReader::open(&file, progress)?,
                        options,
                        goal.is_some(),
                        stretch,
                    )
                });
                let (arcs, roles) = progress.check().and(read.map_err(|it| self.refuse(it)))?;
                let tally = arcs.tally(stretch.of(source.bytes().len()).len());
                (arcs, tally, format!("parquet: {}", roles.read_as))
            }
            Format::Graphml => {
                let declared = graphml::declared_encoding(source.bytes());
                let text = Text::of(source, options.encoding.as_deref().or(declared))?;
                let read = graphml_graph::read(&text, options, goal.is_some(), progress);
                let (arcs, read_as) = progress.check().and(read.map_err(|it| text.error(it)))?;
                let tally = arcs.tally(source.bytes().len());
                (arcs, tally, read_as)
            }
            Format::Table | Format::Xlsx => {
                of_each(self.with_table(|table| table.read(stretch, progress))?, "row")
            }
            Format::Mtx => {
                matrix_market::read(&self.text()?, goal.unwrap_or_default(), stretch, progress)?
            }
            Format::Metis => of_each(metis::read(&self.text()?, stretch, progress)?, "neighbour"),
            Format::Npz => {
                let arcs = npz::read(source.bytes()).map_err(|it| self.refuse(it))?;
                let tally = arcs.tally(source.bytes().len());
                of_each((arcs, tally), "stored entry")
            }
            Format::Hdf5 => hdf5::read_source(source, |file| {
                edge_arrays::read(file, options, goal.is_some(), stretch)
            })?,
            Format::Npy | Format::Fvecs | Format::Tsplib | Format::Arff => {
                let cause = format!("the {format} format holds points, not a graph");
                return Err(self.refuse(cause.give("points", true).when("for their spanning tree")));
            }
        })
    }

    /// Makes the checks that take all of `count` stretches, and settles the names of arcs that have
    /// all the file's vertices. Returns how the file was read, if only this tells.
    pub fn finish(&self, count: usize, tally: &Tally, arcs: &mut Arcs) -> Result<Option<String>> {
        match self.format {
            Format::Table | Format::Xlsx => self.with_table(|table| {
                table.check(tally).map(|()| Some(table.settle_names(arcs, self.progress)))
            }),
            Format::Parquet => {
                arcs.settle_names(self.progress);
                Ok(None)
            }
            Format::Dimacs if count > 1 => dimacs::check(&self.text()?, tally).map(|()| None),
            Format::Mtx if count > 1 => matrix_market::check(&self.text()?, tally).map(|()| None),
            Format::Metis if count > 1 => metis::check(&self.text()?, tally).map(|()| None),
            _ => Ok(None),
        }
    }
}
