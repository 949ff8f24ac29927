//! From a saved result to a picture of it.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::origin::saved_settings;
use super::places;
use crate::cluster;
use crate::io::guard;
use crate::io::result::{self, Provenance, Results};
use crate::message::{Advise, Message};
use crate::plot::{self, Groups, Page};
use crate::progress::{Amount, Progress};
use crate::{Column, CondensedTree, Error, ReadOptions, Result, color};

#[derive(Args)]
pub struct PlotSettings {
    /// An .h5 result
    pub result: PathBuf,

    /// The picture: .png or .svg
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,

    /// What to draw [default: the first of these that the result allows]
    #[arg(long)]
    pub kind: Option<Picture>,

    /// The vertices' places: a DIMACS .co file, or a point a vertex [default: the result's input, if that gives them]
    #[arg(long, value_name = "FILE")]
    pub coordinates: Option<PathBuf>,

    /// The columns of those places that hold x and y [default: as their headings tell]
    #[arg(long, value_name = "X,Y", value_delimiter = ',', requires = "coordinates")]
    pub columns: Vec<Column>,

    /// The column of those places that holds the vertices' names
    #[arg(long, value_name = "C", requires = "coordinates")]
    pub name_column: Option<Column>,

    /// The groups that a map, a tree or the classes show [default: the first of these that the result has]
    #[arg(long, value_name = "WHAT")]
    pub color_by: Option<Grouping>,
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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Grouping {
    Cluster,
    Part,
    Color,
    Component,
}

/// Returns what was drawn.
pub fn plot(settings: &PlotSettings, progress: &dyn Progress) -> Result<Picture> {
    let (path, output) = (&settings.result, &settings.output);
    let is_png = match output.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "png" || extension == "svg" => extension == "png",
        _ => {
            return Err(Error::usage(format!(
                "a picture is a .png or an .svg, and {} is neither",
                output.display()
            )));
        }
    };
    let destination = guard::destination(
        output,
        [path.as_path()].into_iter().chain(settings.coordinates.as_deref()),
    )?;
    progress.begin("Drawing", Amount::Unknown);
    let (results, provenance) = result::read_consistent(path)?;
    let subject = Subject { settings, results: &results, provenance: &provenance, progress };

    let kinds = match &settings.kind {
        Some(kind) => std::slice::from_ref(kind),
        None if settings.coordinates.is_some() => &[Picture::Map],
        None if settings.color_by.is_some() && results.forest.is_none() => &[Picture::Map],
        None if settings.color_by.is_some() => &[Picture::Map, Picture::Tree],
        None => Picture::value_variants(),
    };
    let mut drawn = Err(Message::default());
    for &kind in kinds {
        drawn = subject.draw(kind)?.map(|page| (kind, page));
        if drawn.is_ok() {
            break;
        }
    }
    let (kind, page) = drawn.map_err(|lack| Error::input(path, lack))?;
    let bytes = if is_png {
        page.to_png().map_err(|error| Error::refused(format!("cannot draw: {error}")))?
    } else {
        page.to_svg()
    };
    destination
        .write(progress, |file, _| file.write_all(&bytes).map_err(Error::io("write", output)))?;
    Ok(kind)
}

struct Subject<'a> {
    settings: &'a PlotSettings,
    results: &'a Results,
    provenance: &'a Provenance,
    progress: &'a dyn Progress,
}

type Lookup<'a> = Box<dyn Fn(u32) -> i64 + Sync + 'a>;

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
            Picture::Classes => {
                let usual = [Grouping::Color, Grouping::Cluster, Grouping::Part];
                let asked =
                    self.settings.color_by.as_ref().map_or(&usual[..], std::slice::from_ref);
                let classes = asked.iter().find_map(|&it| self.grouping(it));
                classes
                    .map(|(noun, sizes, _)| {
                        plot::class_sizes(title, noun, &sizes, self.provenance.vertices() as u64)
                    })
                    .ok_or("this result has no colours, clusters or parts".into())
            }
            Picture::Dendrogram => {
                match results.forest.as_ref().filter(|forest| !forest.components.is_empty()) {
                    Some(forest) => {
                        let linkage = forest.linkage()?;
                        Ok(plot::dendrogram(
                            title,
                            &linkage,
                            forest.goal,
                            &results.labels,
                            results.clusters.as_deref(),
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

    fn condensed(&self, title: &str) -> Result<Result<Page, Message>> {
        let Results { forest, clusters, cores, .. } = self.results;
        let (Some(forest), Some(labels), Ok(Some(settings))) =
            (forest, clusters, saved_settings(self.provenance).hdbscan())
        else {
            return Ok(Err("this is no result of HDBSCAN".into()));
        };
        let rows = CondensedTree::new(forest, cores.as_deref(), settings)?.rows();
        Ok(Ok(plot::condensed_tree(title, &rows, labels)))
    }

    fn map(&self, title: &str, kind: Picture) -> Result<Result<Page, Message>> {
        let grouping = match self.settings.color_by {
            Some(asked) => match self.grouping(asked) {
                None => {
                    return Ok(Err("this result has no such groups".advise("change", "color_by")));
                }
                found => found,
            },
            None => Grouping::value_variants()
                .iter()
                .find_map(|&it| self.grouping(it).filter(|(_, sizes, _)| sizes.len() > 1)),
        };
        let &Self { settings, results, provenance, progress } = self;
        let forest = results.forest.as_ref();
        let places = match kind {
            Picture::Tree => {
                forest.map(plot::tree_layout).ok_or("this result has no forest".into())
            }
            _ => places::find(
                &settings.result,
                settings.coordinates.as_deref().map(|path| (path, settings.read_options())),
                provenance,
                &results.labels,
                progress,
            )?
            .ok_or("the places of its vertices are unknown".give("coordinates", ())),
        };
        let groups = grouping.as_ref().map(|(noun, sizes, of)| Groups {
            noun,
            count: sizes.len() as u64,
            of,
        });
        Ok(places.map(|places| plot::map(title, &places, &results.labels, forest, groups.as_ref())))
    }

    /// What one group is called, the groups' sizes, and each vertex's.
    fn grouping(&self, grouping: Grouping) -> Option<(&'static str, Vec<u64>, Lookup<'_>)> {
        let (noun, numbers) = match grouping {
            Grouping::Cluster => {
                let labels = self.results.clusters.as_ref()?;
                return Some((
                    "cluster",
                    cluster::sizes(labels),
                    Box::new(|vertex| labels[vertex as usize]),
                ));
            }
            Grouping::Part => ("part", &self.results.partition.as_ref()?.part),
            Grouping::Color => ("colour", self.results.colors.as_ref()?),
            Grouping::Component => ("component", &self.results.forest.as_ref()?.components),
        };
        Some((
            noun,
            color::class_sizes(numbers),
            Box::new(|vertex| numbers[vertex as usize].into()),
        ))
    }
}
