//! Reading a graph of any format, whole or a stretch at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::arcs::Arcs;
use super::edge_table::EdgeTable;
use super::shard::Shard;
use super::stretch::{Stretch, Tally};
use super::{dimacs, edge_arrays, egr, frame_edges, graphml_graph, matrix_market, metis, npz};
use crate::io::format::Format;
use crate::io::frame::FrameReader;
use crate::io::npz::Archive;
use crate::io::options::ReadOptions;
use crate::io::source::{Source, in_order};
use crate::io::table::Content;
use crate::io::text::{Fault, Text};
use crate::io::workbook;
use crate::io::{folder, graphml, hdf5, typed};
use crate::message::{Advise, Message};
use crate::model::{Goal, Graph, Labels};
use crate::progress::{Amount, Progress, Silent};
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

    /// `work` also gets the bytes of its text that are from these files of a folder.
    fn with_table<T>(
        &self,
        files: Range<usize>,
        work: impl FnOnce(&EdgeTable, Range<usize>) -> Result<T, Fault>,
    ) -> Result<T> {
        let reading = (self.format, self.options, Content::Edges);
        folder::with_text(self.source, reading, files, self.progress, |text, own| {
            work(&EdgeTable::open(text, self.options, self.goal.is_some())?, own)
        })
    }

    /// Whether each stretch is some whole files of a folder.
    pub fn is_divided_by_files(&self) -> bool {
        !self.source.files().is_empty() && !self.format.is_typed()
    }

    /// As [`Self::read`], for such a stretch.
    fn read_files(&self, stretch: Stretch) -> Result<(Arcs, Tally, String)> {
        let Self { source, format, progress, .. } = *self;
        let own = source.files_in(stretch.of(source.stored_size()));
        let bytes = source.files()[own.clone()].iter().map(Source::stored_size).sum();
        if format.is_table() {
            let (arcs, tally) =
                self.with_table(own, |table, own| table.read_rows(own, progress))?;
            return Ok((arcs, Tally { bytes: bytes as u64, ..tally }, String::new()));
        } else if format != Format::Hdf5 {
            return Err(self.has_no_rows());
        }
        // The first file shows what the columns are.
        let places = Vec::from_iter((own.start > 0).then_some(0).into_iter().chain(own.clone()));
        let mut files = in_order(places.par_iter().map(|&place| {
            let expanded = source.files()[place].expanded(progress)?;
            let source = expanded.as_ref().unwrap_or(&source.files()[place]);
            let stretch = if own.contains(&place) { Stretch::WHOLE } else { Stretch::NOTHING };
            Reader { source, progress: &Silent, ..*self }.read(stretch)
        }))?;
        let read_as = files.first_mut().map(|it| it.2.clone()).unwrap_or_default();
        if let Some((place, (.., other))) = places.iter().zip(&files).find(|it| it.1.2 != read_as) {
            let first = source.files()[0].path().display();
            let cause = format!("it is read as {other}, and {first} as {read_as}");
            return Err(Error::input(source.files()[*place].path(), cause));
        }
        let arcs = Shard::joined(files.into_iter().map(|it| it.0).collect());
        let arcs = arcs.map_err(|cause| self.refuse(cause))?;
        let tally = arcs.tally(bytes);
        Ok((arcs, tally, read_as))
    }

    fn holds_points(&self) -> Error {
        let cause = format!("the {} format holds points, not a graph", self.format);
        let advice = match self.format {
            Format::Fps => cause.give("metric", "tanimoto"),
            Format::Fasta => cause.give("metric", "hamming"),
            _ => cause.give("points", true),
        };
        self.refuse(advice.when("for their spanning tree"))
    }

    fn has_no_rows(&self) -> Error {
        let format = self.format;
        self.refuse(format!("a file in the {format} format is a whole graph, so give one of them"))
    }

    /// The graph without its self-loops and mirror copies, and how it was read.
    pub fn read_whole(&self) -> Result<(Graph<'static>, String)> {
        let (arcs, read_as) = if self.format.is_table() {
            self.options.check_apply_to(self.format, false)?;
            self.with_table(0..self.source.files().len(), |table, all| {
                let (mut arcs, tally) = table.read_rows(all, self.progress)?;
                table
                    .check(&tally)
                    .map(|()| table.settle_names(&mut arcs, self.progress))
                    .map(|read_as| (arcs, read_as))
            })?
        } else {
            let (mut arcs, _, read_as) = self.read(Stretch::WHOLE)?;
            let names = if self.format.is_typed() { arcs.settle_names(self.progress) } else { "" };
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
            Format::Mtx | Format::Npz if self.is_divided_by_files() => {
                return Err(self.has_no_rows());
            }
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
            _ if self.is_divided_by_files() => {
                self.format.is_table() || self.format == Format::Hdf5
            }
            Format::Dimacs => is_utf8() && dimacs::is_divisible(&self.text()?),
            Format::Table | Format::Mtx | Format::Metis => is_utf8(),
            Format::Egr | Format::Parquet | Format::Arrow => true,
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
            _ if self.is_divided_by_files() => Ok(0),
            Format::Table => self.with_table(0..0, |table, _| Ok(table.count_quotes(stretch))),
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
            Format::Npy
            | Format::Safetensors
            | Format::Fvecs
            | Format::Tsplib
            | Format::Arff
            | Format::Fps
            | Format::Fasta => {
                return Err(self.holds_points());
            }
            _ if self.is_divided_by_files() => self.read_files(stretch)?,
            Format::Dimacs => {
                of_each(dimacs::read(&self.text()?, goal.is_some(), stretch, progress)?, "record")
            }
            Format::Egr => {
                of_each(egr::read(source.bytes(), stretch).map_err(|it| self.refuse(it))?, "arc")
            }
            Format::Parquet | Format::Arrow => {
                let (arcs, roles) =
                    typed::with_columns(source, (format, options, false), progress, |it| {
                        frame_edges::read(
                            &FrameReader::open(it, progress)?,
                            options,
                            goal.is_some(),
                            stretch,
                        )
                    })?;
                let tally = arcs.tally(stretch.of(source.stored_size()).len());
                (arcs, tally, format!("{format}: {}", roles.read_as))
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
                of_each(self.with_table(0..0, |table, _| table.read(stretch, progress))?, "row")
            }
            Format::Mtx => {
                matrix_market::read(&self.text()?, goal.unwrap_or_default(), stretch, progress)?
            }
            Format::Metis => of_each(metis::read(&self.text()?, stretch, progress)?, "neighbour"),
            Format::Npz
                if Archive::open(source.bytes()).and_then(|it| it.is_sparse()) == Ok(false) =>
            {
                let cause =
                    "the archive holds dense arrays, and no matrix from scipy.sparse.save_npz";
                return Err(
                    self.refuse(cause.give("points", true).when("if their rows are points"))
                );
            }
            Format::Npz => {
                let arcs = npz::read(source.bytes()).map_err(|it| self.refuse(it))?;
                let tally = arcs.tally(source.bytes().len());
                of_each((arcs, tally), "stored entry")
            }
            Format::Hdf5 => hdf5::read_source(source, |file| {
                edge_arrays::read(file, options, goal.is_some(), stretch)
            })?,
        })
    }

    /// Makes the checks that take all of `count` stretches, and settles the names of arcs that have
    /// all the file's vertices. Returns how the file was read, if only this tells.
    pub fn finish(&self, count: usize, tally: &Tally, arcs: &mut Arcs) -> Result<Option<String>> {
        match self.format {
            Format::Table | Format::Xlsx => self.with_table(0..0, |table, _| {
                table.check(tally).map(|()| Some(table.settle_names(arcs, self.progress)))
            }),
            Format::Parquet | Format::Arrow => {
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
