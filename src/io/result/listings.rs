//! A result's tables, in the input's own names.

use std::borrow::Cow;
use std::ops::Range;

use super::{Results, Table};
use crate::io::attributes::Attribute;
use crate::io::fields::distinct;
use crate::io::listing::Listing;
use crate::model::{Labels, Neighbours, Pairs};
use crate::{Error, Result};

pub struct Listings<'a> {
    results: &'a Results,
    /// For tables of edges.
    distinct: Cow<'a, Labels>,
    of_queries: Option<Cow<'a, Labels>>,
    /// The vertices or queries that the results have values or lists for, unless they have all.
    rows: Option<Range<usize>>,
}

impl<'a> Listings<'a> {
    pub fn new(results: &'a Results, has_edges: bool) -> Self {
        let distinct_if_needed =
            |labels| if has_edges { distinct(labels) } else { Cow::Borrowed(labels) };
        let of_queries = results.query_labels.as_ref().map(distinct_if_needed);
        Self { results, distinct: distinct_if_needed(&results.labels), of_queries, rows: None }
    }

    /// For results that are a rank's own.
    pub fn of_rows(self, rows: Option<Range<usize>>) -> Self {
        Self { rows, ..self }
    }

    fn first_row(&self) -> usize {
        self.rows.as_ref().map_or(0, |rows| rows.start)
    }

    pub fn labels(&self) -> &Labels {
        &self.distinct
    }

    pub fn of(&self, table: Table) -> Result<Listing<'_>> {
        self.with_columns_of_ends(table, &self.results.kept.of_vertices)
    }

    /// A table of edges shows these columns for both ends of each.
    pub fn with_columns_of_ends(
        &self,
        table: Table,
        of_ends: &'a [Attribute],
    ) -> Result<Listing<'_>> {
        let (results, labels) = (self.results, self.labels());
        let listing = match table {
            Table::Forest => results.forest.as_ref().map(|forest| {
                Listing::new(forest.u.len())
                    .names("source", labels, |row| forest.u[row])
                    .names("target", labels, |row| forest.v[row])
                    .weights(&forest.weights)
                    .integers("edge", |row| forest.records[row] as i64)
                    .attributes("", &results.kept.of_edges, |row| row)
                    .attributes("source_", of_ends, |row| forest.u[row] as usize)
                    .attributes("target_", of_ends, |row| forest.v[row] as usize)
            }),
            Table::Neighbours => {
                results.neighbours.as_ref().map(|Neighbours { k, index, distance }| {
                    Listing::new(index.len())
                        .names("source", self.of_queries.as_deref().unwrap_or(labels), move |row| {
                            (self.first_row() + row / k) as u32
                        })
                        .names("target", labels, |row| index[row])
                        .decimals("distance", |row| distance[row])
                        .integers("rank", move |row| (row % k + 1) as i64)
                        .attributes(
                            "source_",
                            if self.of_queries.is_some() { &[] } else { of_ends },
                            move |row| row / k,
                        )
                        .attributes("target_", of_ends, |row| index[row] as usize)
                })
            }
            Table::Pairs => results.pairs.as_ref().map(|Pairs { u, v, distance, .. }| {
                Listing::new(u.len())
                    .names("source", labels, |row| u[row])
                    .names("target", labels, |row| v[row])
                    .decimals("distance", |row| distance[row])
                    .attributes("source_", of_ends, |row| u[row] as usize)
                    .attributes("target_", of_ends, |row| v[row] as usize)
            }),
            _ => Some(self.of_vertices(table))
                .filter(|it| it.columns.len() > 1 + results.kept.of_vertices.len()),
        };
        listing.ok_or_else(|| Error::refused(format!("this result has no {}", table.noun())))
    }

    /// The names, and the columns of this table that the result has.
    pub fn of_vertices(&self, table: Table) -> Listing<'_> {
        let results = self.results;
        let is_wanted = |own: Table| table == own || table == Table::Vertices;
        let mut listing =
            Listing::new(self.rows.as_ref().map_or_else(|| results.vertex_count(), Range::len))
                .names("vertex", self.labels(), |row| (self.first_row() + row) as u32);
        let numbers = [
            ("component", results.forest.as_ref().map(|it| &it.components), Table::Vertices),
            ("color", results.colors.as_ref(), Table::Coloring),
            ("part", results.partition.as_ref().map(|it| &it.part), Table::Partition),
        ];
        for (name, values, own) in numbers {
            if let Some(values) = values.filter(|_| is_wanted(own)) {
                listing = listing.integers(name, |row| values[row].into());
            }
        }
        let only = results.clusters.as_ref().filter(|_| results.cuts.is_empty());
        let only = only.map(|labels| (String::new(), labels, &results.is_assigned));
        let several =
            results.cuts.iter().map(|it| (format!("_{}", it.name), &it.labels, &it.is_assigned));
        for (suffix, labels, is_assigned) in
            several.chain(only).filter(|_| is_wanted(Table::Clusters))
        {
            let names = results.cluster_names.as_deref();
            listing = listing.clusters(&format!("cluster{suffix}"), names, |row| labels[row]);
            if let Some(flags) = is_assigned {
                listing =
                    listing.integers(&format!("is_assigned{suffix}"), |row| flags[row].into());
            }
        }
        if let Some(is_core) = results.is_core.as_ref().filter(|_| table == Table::Vertices) {
            listing = listing.integers("is_core", |row| is_core[row].into());
        }
        let scores = [
            ("probability", &results.probabilities),
            ("outlier_score", &results.outlier_scores),
            ("core_distance", &results.cores),
        ];
        for (name, values) in scores {
            if let Some(values) = values.as_ref().filter(|_| table == Table::Vertices) {
                listing = listing.decimals(name, |row| values[row]);
            }
        }
        listing.attributes("", &results.kept.of_vertices, |row| row)
    }
}
