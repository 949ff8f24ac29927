//! Giving each rank its own rows of a result.

use std::ops::Range;

use bytemuck::Pod;

use crate::engine::Link;
use crate::io::graph::{Stretch, Vertices};
use crate::io::result::NamedCut;
use crate::model::{Weight, starts, with_weights};
use crate::{Forest, Goal, Labels, Neighbours, Pairs, Result, Results, Weights};

/// Who gets what. Each list has every rank's first item, and then their number.
#[derive(Clone)]
pub enum Layout {
    /// The ranks have these of the points. An edge or a pair goes with its first end.
    Points(Vec<usize>),
    /// The ranks have these of a graph's records.
    Records(Vec<usize>),
    /// The ranks are to have about as many rows each.
    Even,
}

/// A rank's rows of a result. The names are those of all vertices, and a forest has no components.
pub struct Dealt {
    pub results: Results,
    /// The vertices, points or queries whose values and lists it has.
    pub rows: Range<usize>,
    components: Vec<u32>,
}

struct Dealer<'a>(&'a Link);

fn bytes_of(flags: Vec<bool>) -> Vec<u8> {
    flags.into_iter().map(u8::from).collect()
}

fn flags_of(bytes: Vec<u8>) -> Vec<bool> {
    bytes.into_iter().map(|it| it > 0).collect()
}

/// `results` are complete on rank 0, but for lists and labels that are with their rows' ranks already.
/// They are of so many `rows`: vertices, points or queries.
pub fn deal(link: &Link, results: Results, rows: usize, layout: &Layout) -> Result<Dealt> {
    let (dealer, rows) = (Dealer(link), link.broadcast_value(&rows)?);
    let starts = match layout {
        Layout::Points(starts) => starts.clone(),
        _ => dealer.starts_of(&results, rows)?,
    };
    let Results {
        labels,
        forest,
        colors,
        partition,
        neighbours,
        pairs,
        cores,
        linkage,
        clusters,
        is_assigned,
        cluster_names,
        cuts,
        kept: _,
        is_core,
        probabilities,
        outlier_scores,
        query_labels,
    } = results;
    drop(linkage);
    let mut own = Results::new(labels);
    own.query_labels = query_labels;
    let (forest, components) = dealer.forest(forest, layout)?.unzip();
    (own.forest, own.pairs) = (forest, dealer.pairs(pairs, layout)?);
    if let Some(k) = link.broadcast_value(&neighbours.as_ref().map(|it| it.k))? {
        let (index, distance) = neighbours.map(|it| (it.index, it.distance)).unzip();
        let starts = Vec::from_iter(starts.iter().map(|it| it * k));
        let lists = dealer.column(index, &starts)?.zip(dealer.column(distance, &starts)?);
        own.neighbours = lists.map(|(index, distance)| Neighbours { k, index, distance });
    }
    let (count, part) = partition.map(|it| (it.count, it.part)).unzip();
    own.partition = (link.broadcast_value(&count)?.zip(dealer.column(part, &starts)?))
        .map(|(count, part)| crate::Partition { count, part });
    (own.colors, own.clusters) =
        (dealer.column(colors, &starts)?, dealer.column(clusters, &starts)?);
    (own.cores, own.probabilities) =
        (dealer.column(cores, &starts)?, dealer.column(probabilities, &starts)?);
    own.outlier_scores = dealer.column(outlier_scores, &starts)?;
    (own.is_core, own.is_assigned) =
        (dealer.flags(is_core, &starts)?, dealer.flags(is_assigned, &starts)?);
    own.cluster_names = link.broadcast_value(&cluster_names)?;
    let names = link.broadcast_value(&Vec::from_iter(cuts.iter().map(|it| it.name.clone())))?;
    let mut cuts = cuts.into_iter();
    for name in names {
        let (labels, flags) = cuts.next().map(|it| (it.labels, it.is_assigned)).unzip();
        let labels = dealer.column(labels, &starts)?.unwrap_or_default();
        own.cuts.push(NamedCut {
            name,
            labels,
            is_assigned: dealer.flags(flags.flatten(), &starts)?,
        });
    }
    let rows = starts[link.rank()]..starts[link.rank() + 1];
    Ok(Dealt { results: own, rows, components: components.unwrap_or_default() })
}

impl Dealt {
    /// With what a caller needs to use its rows: every component and, of a graph, every vertex's value.
    pub fn for_caller(mut self, link: &Link, layout: &Layout) -> Result<Results> {
        match layout {
            Layout::Points(_) if self.results.clusters.is_none() => self.share_names(link)?,
            Layout::Points(_) => self.results.labels = Labels::Consecutive { first_id: 0 },
            _ => {}
        }
        let Self { mut results, rows, components } = self;
        if let Some(forest) = &mut results.forest {
            let is_tree = components.iter().all(|&it| it == 0);
            forest.components = match link.broadcast_value(&is_tree.then_some(components.len()))? {
                Some(vertices) => vec![0; vertices],
                None => {
                    link.all_gather_rows(if link.rank() == 0 { &components[..] } else { &[] })?
                }
            };
        }
        if let Layout::Points(_) = layout {
            // The rank's own points are the queries among all.
            results.query_labels = Some(results.labels.of_range(rows));
            return Ok(results);
        }
        results.colors = results.colors.map(|it| link.all_gather_rows(&it)).transpose()?;
        results.clusters = results.clusters.map(|it| link.all_gather_rows(&it)).transpose()?;
        let all_flags = |own: Option<Vec<bool>>| {
            own.map(|it| link.all_gather_rows(&bytes_of(it)).map(flags_of)).transpose()
        };
        results.is_assigned = all_flags(results.is_assigned)?;
        for cut in &mut results.cuts {
            (cut.labels, cut.is_assigned) =
                (link.all_gather_rows(&cut.labels)?, all_flags(cut.is_assigned.take())?);
        }
        if let Some(Neighbours { index, distance, .. }) = &mut results.neighbours {
            (*index, *distance) = (link.all_gather_rows(index)?, link.all_gather_rows(distance)?);
        }
        // A caller of many ranks is given only the labels of a graph's clusters.
        (
            results.cores,
            results.probabilities,
            results.outlier_scores,
            results.is_core,
            results.partition,
        ) = Default::default();
        Ok(results)
    }

    /// Gives every rank the names that rank 0 has.
    pub fn share_names(&mut self, link: &Link) -> Result<()> {
        let share = |labels: &mut Labels| -> Result<()> {
            let own = Vertices {
                count: 0,
                labels: std::mem::replace(labels, Labels::Consecutive { first_id: 0 }),
            };
            let bytes = if link.rank() == 0 { own.to_bytes() } else { Vec::new() };
            *labels = Vertices::of_bytes(&link.all_gather(bytes)?[0]).labels;
            Ok(())
        };
        share(&mut self.results.labels)?;
        if link.broadcast_value(&self.results.query_labels.is_some())? {
            share(self.results.query_labels.get_or_insert(Labels::Consecutive { first_id: 0 }))?;
        }
        Ok(())
    }
}

impl Dealer<'_> {
    fn even(&self, count: usize) -> Vec<usize> {
        let size = self.0.size();
        (0..size).map(|rank| Stretch::new(rank, size).of(count).start).chain([count]).collect()
    }

    /// Those of the rows that the ranks have lists or labels for, unless rank 0 has all so many `rows`.
    fn starts_of(&self, results: &Results, rows: usize) -> Result<Vec<usize>> {
        let lists = results.neighbours.as_ref().map(|it| it.index.len() / it.k);
        let held = self.0.all_gather_values(&lists.or(results.clusters.as_ref().map(Vec::len)))?;
        Ok(match held[0].is_none_or(|it| it == rows) {
            true => self.even(rows),
            false => starts(held.into_iter().map(Option::unwrap_or_default).collect()),
        })
    }

    /// None if rank 0 has none. If it has not all, each rank has its own already.
    fn column<T: Pod>(&self, held: Option<Vec<T>>, starts: &[usize]) -> Result<Option<Vec<T>>> {
        let (link, total) = (self.0, starts[self.0.size()]);
        let lengths = link.all_gather_values(&held.as_ref().map(Vec::len))?;
        let (held, rank) = (held.unwrap_or_default(), link.rank());
        Ok(match lengths[0] {
            None => None,
            Some(length) if length != total => Some(held),
            _ if lengths.iter().all(|&it| it == Some(total)) => {
                Some(held[starts[rank]..starts[rank + 1]].into())
            }
            _ => Some(link.scatter(&held, starts)?),
        })
    }

    fn flags(&self, held: Option<Vec<bool>>, starts: &[usize]) -> Result<Option<Vec<bool>>> {
        Ok(self.column(held.map(bytes_of), starts)?.map(flags_of))
    }

    /// Where each rank's rows start, by rank 0's sorted `first_ends` and `records`. None if it has none.
    fn cuts(&self, edges: Option<(&[u32], &[u64])>, layout: &Layout) -> Result<Option<Vec<usize>>> {
        let cuts = edges.filter(|_| self.0.rank() == 0).map(|(first_ends, records)| match layout {
            Layout::Points(starts) => starts
                .iter()
                .map(|&start| first_ends.partition_point(|&it| (it as usize) < start))
                .collect(),
            Layout::Records(starts) if records.len() == first_ends.len() => starts
                .iter()
                .map(|&start| records.partition_point(|&it| it < start as u64))
                .collect(),
            _ => self.even(first_ends.len()),
        });
        self.0.broadcast_value(&cuts)
    }

    /// Also its components, on rank 0.
    fn forest(
        &self,
        forest: Option<Forest>,
        layout: &Layout,
    ) -> Result<Option<(Forest, Vec<u32>)>> {
        let Some(cuts) =
            self.cuts(forest.as_ref().map(|it| (&it.u[..], &it.records[..])), layout)?
        else {
            return Ok(None);
        };
        let kind = forest.as_ref().map(|it| (it.goal == Goal::Maximum, it.weights.width()));
        let (is_maximum, width) = self.0.broadcast_value(&kind)?.unwrap_or_default();
        let Forest { u, v, weights, records, components, .. } = forest.unwrap_or_else(|| Forest {
            goal: Goal::Minimum,
            u: Vec::new(),
            v: Vec::new(),
            weights: Weights::none_of_width(width),
            records: Vec::new(),
            components: Vec::new(),
        });
        let own = Forest {
            goal: if is_maximum { Goal::Maximum } else { Goal::Minimum },
            u: self.0.scatter(&u, &cuts)?,
            v: self.0.scatter(&v, &cuts)?,
            weights: with_weights!(&weights, all => Weight::wrap(self.0.scatter(all, &cuts)?)),
            records: self.0.scatter(&records, &cuts)?,
            components: Vec::new(),
        };
        Ok(Some((own, components)))
    }

    fn pairs(&self, pairs: Option<Pairs>, layout: &Layout) -> Result<Option<Pairs>> {
        let Some(cuts) = self.cuts(pairs.as_ref().map(|it| (&it.u[..], &[][..])), layout)? else {
            return Ok(None);
        };
        let points = self.0.broadcast_value(&pairs.as_ref().map_or(0, |it| it.points))?;
        let (u, v, distance) = pairs.map(|it| (it.u, it.v, it.distance)).unwrap_or_default();
        Ok(Some(Pairs {
            points,
            u: self.0.scatter(&u, &cuts)?,
            v: self.0.scatter(&v, &cuts)?,
            distance: self.0.scatter(&distance, &cuts)?,
        }))
    }
}
