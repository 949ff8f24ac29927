//! From a saved result to a picture of it.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::origin::saved_settings;
use super::{grouping, places};
use crate::cluster;
use crate::io::guard;
use crate::io::listing::Listing;
use crate::io::result::{self, Provenance, Results, TableFormat};
use crate::message::{Advise, Message};
use crate::plot::{self, Map, Page, Projection, Stacks};
use crate::progress::{Amount, Progress};
use crate::{Column, CondensedTree, Error, ReadOptions, Result};

#[derive(Args)]
pub struct PlotSettings {
    /// An .h5 result
    pub result: PathBuf,

    /// The picture: .png or .svg; or the places of a map or a tree: .csv, .tsv or .parquet
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,

    /// What to draw [default: the first of these that the result allows]
    #[arg(long)]
    pub kind: Option<Picture>,

    /// The vertices' places: a DIMACS .co file, GraphML, or a point a vertex [default: the result's input, if that gives them]
    #[arg(long, value_name = "FILE")]
    pub coordinates: Option<PathBuf>,

    /// The columns of those places that hold x and y [default: as their headings tell]
    #[arg(long, value_name = "X,Y", value_delimiter = ',', requires = "coordinates")]
    pub columns: Vec<Column>,

    /// The column of those places, or of the metadata, that holds the vertices' names
    #[arg(long, value_name = "C")]
    pub name_column: Option<Column>,

    /// A column of the metadata, a kept column, or one of cluster, part, color and component [default: the first of those four that the result has]
    #[arg(long, value_name = "COLUMN")]
    pub color_by: Option<String>,

    /// A table with a row for each vertex, and a column of their names
    #[arg(long, value_name = "FILE", requires = "color_by")]
    pub metadata: Option<PathBuf>,
}

impl PlotSettings {
    fn read_options(&self) -> ReadOptions {
        ReadOptions {
            columns: self.columns.clone(),
            name_column: self.name_column.clone(),
            ..Default::default()
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Picture {
    /// Vertices and forest at their places
    Map,
    /// The forest alone, for vertices that have no places
    Tree,
    /// The sizes of the colour classes, clusters or parts
    Classes,
    /// The single linkage, or its top if there are many points
    Dendrogram,
    /// HDBSCAN's condensed tree
    Condensed,
    /// Where the time went
    Time,
}

/// Returns what was drawn.
pub fn plot(settings: &PlotSettings, progress: &dyn Progress) -> Result<Picture> {
    let (path, output) = (&settings.result, &settings.output);
    let is_named =
        |wanted: &str| output.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
    let table = TableFormat::of(output).ok();
    if !is_named("png") && !is_named("svg") && table.is_none() {
        return Err(Error::usage(format!(
            "a picture is a .png or an .svg, and {} is neither",
            output.display()
        )));
    }
    let inputs = [path].into_iter().chain(&settings.coordinates).chain(&settings.metadata);
    let destination = guard::destination(output, inputs.map(PathBuf::as_path))?;
    progress.begin("Drawing", Amount::Unknown);
    let (results, provenance) = result::read_consistent(path)?;
    let subject = Subject { settings, results: &results, provenance: &provenance, progress };

    let needs_places = settings.color_by.is_some() || table.is_some();
    let kinds = match &settings.kind {
        Some(kind) => std::slice::from_ref(kind),
        None if settings.coordinates.is_some() || needs_places && results.forest.is_none() => {
            &[Picture::Map]
        }
        None if needs_places => &[Picture::Map, Picture::Tree],
        None => Picture::value_variants(),
    };
    let takes = |allowed: &[Picture]| kinds.iter().any(|it| allowed.contains(it));
    if settings.metadata.is_some() && !takes(&[Picture::Map, Picture::Tree]) {
        return Err(Error::Usage("only a map or a tree shows metadata".advise("change", "kind")));
    } else if settings.color_by.is_some()
        && !takes(&[Picture::Map, Picture::Tree, Picture::Classes])
    {
        return Err(Error::Usage(
            "this picture has colours of its own".advise("leave out", "color_by"),
        ));
    }
    if let Some(format) = table {
        let (kind, (Projection { places, .. }, _)) =
            first_of(kinds, path, |kind| subject.places(kind))?;
        let listing = Listing::new(places.len()).names("vertex", &results.labels, |row| row as u32);
        let listing =
            listing.decimals("x", |row| places[row][0]).decimals("y", |row| places[row][1]);
        return format.write(&listing, &destination, progress).map(|()| kind);
    }
    let (kind, page) = first_of(kinds, path, |kind| subject.draw(kind))?;
    let bytes = if is_named("png") {
        page.to_png().map_err(|error| Error::refused(format!("cannot draw: {error}")))?
    } else {
        page.to_svg()
    };
    destination
        .write(progress, |file, _| file.write_all(&bytes).map_err(Error::io("write", output)))?;
    Ok(kind)
}

/// What `make` gives for the first kind that the result at this path allows.
fn first_of<T>(
    kinds: &[Picture],
    path: &Path,
    make: impl Fn(Picture) -> Result<Result<T, Message>>,
) -> Result<(Picture, T)> {
    let mut lack = Message::default();
    for &kind in kinds {
        match make(kind)? {
            Ok(made) => return Ok((kind, made)),
            Err(why) => lack = why,
        }
    }
    Err(Error::input(path, lack))
}

/// A hierarchy shows the clusters as they were found, without the points that were assigned to them.
fn members(results: &Results) -> Option<Vec<i64>> {
    results.all_cuts().first().map(|it| it.members().into_owned())
}

struct Subject<'a> {
    settings: &'a PlotSettings,
    results: &'a Results,
    provenance: &'a Provenance,
    progress: &'a dyn Progress,
}

impl Subject<'_> {
    /// The page, or what the result lacks for it.
    fn draw(&self, kind: Picture) -> Result<Result<Page, Message>> {
        let (results, name) = (self.results, &self.provenance.input.name);
        let title = if self.provenance.configuration["input"]["generate"].is_null() {
            name
        } else {
            "Generated input"
        };
        Ok(match kind {
            Picture::Map | Picture::Tree => self.map(title, kind)?,
            Picture::Condensed => self.condensed(title)?,
            Picture::Classes => self.classes(title),
            Picture::Dendrogram => {
                match results.forest.as_ref().filter(|forest| !forest.components.is_empty()) {
                    Some(forest) => {
                        let linkage = forest.linkage()?;
                        Ok(plot::dendrogram(
                            title,
                            &linkage,
                            forest.goal,
                            &results.labels,
                            members(results).as_deref(),
                        ))
                    }
                    None => Err("this result has no forest".into()),
                }
            }
            Picture::Time => {
                let seconds = &self.provenance.summary["seconds"];
                // The time for priorities is part of the solve's.
                let steps = seconds
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(step, _)| !["total", "priority"].contains(&step.as_str()));
                let steps: Vec<_> = steps
                    .filter_map(|(step, time)| Some((step.as_str(), time.as_f64()?)))
                    .collect();
                Ok(plot::time_spent(title, &steps, seconds["total"].as_f64().unwrap_or(0.0)))
            }
        })
    }

    fn classes(&self, title: &str) -> Result<Page, Message> {
        let (all, usual) = (grouping::groupings(self.results), ["color", "cluster", "part"]);
        let asked = self.settings.color_by.as_deref().map_or(usual.to_vec(), |it| vec![it]);
        let classes = asked.iter().find_map(|&key| all.iter().find(|it| it.key == key));
        let classes = classes.ok_or("this result has no such colours, clusters or parts")?;
        let names = self.results.cluster_names.as_ref().filter(|_| classes.noun == "cluster");
        let name = |class: usize| names.map_or_else(|| class.to_string(), |it| it[class].clone());
        let sizes = cluster::sizes(&(classes.numbers)()).into_iter().enumerate();
        let (used, sizes): (Vec<_>, Vec<_>) = sizes.filter(|&(_, size)| size > 0).unzip();
        let vertices = self.provenance.vertices() as u64;
        Ok(plot::class_sizes(title, classes.noun, (&sizes, &|place| name(used[place])), vertices))
    }

    fn condensed(&self, title: &str) -> Result<Result<Page, Message>> {
        let Results { forest, cores, .. } = self.results;
        let (Some(forest), Some(labels), Ok(Some(settings))) =
            (forest, members(self.results), saved_settings(self.provenance).hdbscan())
        else {
            return Ok(Err("this is no result of HDBSCAN".into()));
        };
        let rows = CondensedTree::new(forest, cores.as_deref(), settings)?.rows();
        Ok(Ok(plot::condensed_tree(title, &rows, &labels)))
    }

    fn map(&self, title: &str, kind: Picture) -> Result<Result<Page, Message>> {
        let &Self { settings, results, provenance, progress } = self;
        let groups = match (&settings.metadata, settings.color_by.as_deref()) {
            (Some(path), Some(key)) => {
                let (columns, vertices) =
                    ((settings.name_column.as_ref(), key), (results, provenance.vertices()));
                Some(grouping::of_metadata(path, columns, vertices, progress)?)
            }
            (_, key) => grouping::of_result(results, key)?,
        };
        Ok(self.places(kind)?.map(|(projection, stacks)| {
            let map = Map {
                projection: &projection,
                labels: &results.labels,
                forest: results.forest.as_ref(),
                stacks: stacks.as_ref(),
                groups: groups.as_ref(),
                shows_weights: kind == Picture::Tree,
            };
            map.draw(title)
        }))
    }

    fn places(&self, kind: Picture) -> Result<Result<(Projection, Option<Stacks>), Message>> {
        let &Self { settings, results, provenance, progress } = self;
        Ok(match (kind, &results.forest) {
            (Picture::Tree, Some(forest)) => {
                // In a graph, 0 is a weight like any other.
                let stacks = provenance.metric().and_then(|_| Stacks::of(forest));
                Ok((plot::tree_layout(forest, stacks.as_ref()), stacks))
            }
            (Picture::Tree, None) => Err("this result has no forest".into()),
            (Picture::Map, _) => {
                let given =
                    settings.coordinates.as_deref().map(|path| (path, settings.read_options()));
                let places =
                    places::find(&settings.result, given, provenance, &results.labels, progress)?;
                places
                    .map(|it| (it, None))
                    .ok_or("the places of its vertices are unknown".give("coordinates", ()))
            }
            _ => Err("only a map or a tree has places".advise("change", "kind")),
        })
    }
}
