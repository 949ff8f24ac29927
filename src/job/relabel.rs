//! What follows a job's first labels: further cuts of its tree, spreading, and the names of an earlier result.

use super::Saved;
use super::input::Source;
use super::origin::saved_settings;
use super::state::Job;
use super::summary::{Census, CutSummary};
use crate::cluster;
use crate::config::Relabelling;
use crate::device::Device;
use crate::engine::timed;
use crate::io::join::{first_repeated, rows_by_name};
use crate::io::result::{NamedCut, highest_label};
use crate::io::seeds::{SeedTable, Seeds};
use crate::message::{Advise, quoted};
use crate::{Clustering, Engine, Error, Forest, Labels, NOISE, Result, Results};

/// The files that relabelling takes. They are read before the solve, so that a fault in one costs no time.
pub struct Precedents<'a> {
    seeds: Option<SeedTable<'a>>,
    earlier: Option<Saved>,
}

impl Job<'_> {
    pub(super) fn read_precedents<'p>(
        &self,
        relabelling: &'p Relabelling,
    ) -> Result<Precedents<'p>> {
        let (seeds, earlier) = (relabelling.seeds.as_deref(), relabelling.keep_names.as_deref());
        if relabelling.is_seeded && seeds.is_none() && self.settings.given_seeds.is_none() {
            return Err(Error::Usage("the seeds are missing".give("seeds", ())));
        }
        Ok(Precedents {
            seeds: seeds.map(|it| SeedTable::read(it, &*self.progress)).transpose()?,
            earlier: earlier.map(Saved::read).transpose()?,
        })
    }

    pub(super) fn relabel(
        &mut self,
        engine: &Engine,
        precedents: Precedents,
        source: &Source,
        results: &mut Results,
    ) -> Result<()> {
        let plan = &self.spec.relabelling;
        let is_done = !self.leads()
            || !plan.needs_host() && (!plan.assigns_noise || results.is_assigned.is_some());
        let Some(labels) = results.clusters.take_if(|_| !is_done) else { return Ok(()) };
        let vertices = labels.len();
        let first =
            NamedCut { name: String::new(), labels, is_assigned: results.is_assigned.take() };
        let mut cuts = vec![first];
        if plan.is_seeded {
            let Seeds { labels, names } = self.seeds(&precedents, &results.labels, vertices)?;
            (cuts[0].labels, results.cluster_names) = (labels, names);
        }
        let mut figures = Vec::new();
        let mut work = |device: &Device, forest: &Forest| -> Result<()> {
            for (index, (name, clustering)) in plan.cuts.iter().enumerate() {
                if index > 0 {
                    let found = forest.on_device(device, |it| {
                        it.cut(*clustering, false)?.without_scores().into_host()
                    })?;
                    cuts.push(NamedCut {
                        name: String::new(),
                        labels: found.labels,
                        is_assigned: None,
                    });
                }
                let is_hdbscan = matches!(clustering, Clustering::Hdbscan(_));
                let validity =
                    is_hdbscan.then(|| cluster::validity(forest, &cuts[index].members()));
                figures.push(CutSummary { cut: name.clone(), validity, ..Default::default() });
                cuts[index].name = name.clone();
            }
            for cut in cuts.iter_mut().filter(|it| plan.spreads() && it.is_assigned.is_none()) {
                let (labels, is_assigned) =
                    forest.spread_on(device, std::mem::take(&mut cut.labels))?;
                (cut.labels, cut.is_assigned) = (labels, Some(is_assigned));
            }
            Ok(())
        };
        if let Some(forest) = &results.forest {
            let seconds = self.summary.statistics.seconds.cluster.get_or_insert(0.0);
            timed(seconds, || match source.earlier {
                Some(_) => work(Device::host(), forest),
                None => engine.on_worker(|run| work(run.team.device(), forest)),
            })?;
        }
        figures.resize_with(cuts.len(), Default::default);
        if let Some(earlier) = &precedents.earlier {
            let rows = self.earlier_rows(earlier, source, &results.labels, vertices)?;
            self.keep_names(earlier, &rows, &mut cuts, &mut figures)?;
        }
        self.summary.next_cluster = figures[0].next_cluster;
        self.summary.note_clusters(&cuts[0].labels, cuts[0].is_assigned.as_deref());
        if cuts.len() > 1 {
            for (figures, cut) in figures.iter_mut().zip(&cuts) {
                figures.census = Census::of(&cut.labels, cut.is_assigned.as_deref());
            }
            (self.summary.cuts, results.cuts) = (Some(figures), cuts.clone());
        }
        let NamedCut { labels, is_assigned, .. } = cuts.swap_remove(0);
        (results.clusters, results.is_assigned) = (Some(labels), is_assigned);
        Ok(())
    }

    fn seeds(&self, precedents: &Precedents, names: &Labels, vertices: usize) -> Result<Seeds> {
        let most = highest_label(vertices);
        match (&precedents.seeds, self.settings.given_seeds.as_deref().unwrap_or_default()) {
            (Some(table), _) => table.seeds(names, vertices, most),
            (_, given) if given.len() != vertices => Err(Error::refused(format!(
                "there are {} seeds for {vertices} vertices; give each a label, or -1 for none",
                given.len()
            ))),
            (_, given) if given.iter().any(|it| !(NOISE..=most).contains(it)) => {
                Err(Error::refused(format!("a seed is a label from 0 to {most}, or -1 for none")))
            }
            (_, given) => Ok(Seeds { labels: given.to_vec(), names: None }),
        }
    }

    /// Where each vertex was in the earlier result.
    fn earlier_rows(
        &self,
        earlier: &Saved,
        source: &Source,
        names: &Labels,
        vertices: usize,
    ) -> Result<Vec<Option<usize>>> {
        let (Saved { results, provenance }, count) = (earlier, earlier.provenance.vertices());
        let input = source.earlier.as_ref().map_or(&source.fingerprint, |it| &it.input);
        if input.checksum == provenance.input.checksum
            && count == vertices
            && *names == results.labels
        {
            return Ok((0..vertices).map(Some).collect());
        }
        let may_be_numbered =
            self.summary.metric.is_some() && self.settings.input.options.name_column.is_none();
        if may_be_numbered && (names.are_positions() || results.labels.are_positions()) {
            let cause = "rows without names cannot be found again in an earlier result";
            return Err(Error::Refused(cause.give("name_column", ())));
        }
        let texts = Vec::from_iter((0..count as u32).map(|it| results.labels.of(it).to_string()));
        let rows = rows_by_name(&texts, names, vertices);
        match first_repeated(&texts) {
            Some(name) => {
                let cause = format!("two rows of the earlier result are named {}", quoted(name));
                Err(Error::Refused(cause.give("name_column", ())))
            }
            None if rows.iter().all(Option::is_none) => Err(Error::Refused(
                "the earlier result has none of these rows' names".advise("change", "keep_names"),
            )),
            None => Ok(rows),
        }
    }

    fn keep_names(
        &self,
        Saved { results, provenance }: &Saved,
        rows: &[Option<usize>],
        cuts: &mut [NamedCut],
        figures: &mut [CutSummary],
    ) -> Result<()> {
        let refuse = |cause: &str| Error::Refused(cause.advise("change", "keep_names"));
        let only = results
            .clusters
            .as_ref()
            .ok_or_else(|| refuse("the earlier result has no clusters"))?;
        let own_values = self.spec.relabelling.values.iter();
        let earlier_values = saved_settings(provenance).cluster.unwrap_or_default().cut_values();
        let is_one_to_one = cuts.len() == 1 && results.cuts.is_empty();
        for ((cut, figures), values) in cuts.iter_mut().zip(figures.iter_mut()).zip(own_values) {
            let place = earlier_values.iter().position(|it| it == values);
            let Some(place) = place.or(is_one_to_one.then_some(0)) else { continue };
            let (old, stated) = match results.cuts.get(place) {
                Some(cut) => (&cut.labels, &provenance.summary["cuts"][place]),
                None => (only, &provenance.summary),
            };
            // The numbers of clusters that have merged are never used again.
            let unused = cluster::sizes(old).len() as i64;
            let next = stated["next_cluster"].as_i64().map_or(unused, |it| it.max(unused));
            let earlier = Vec::from_iter(rows.iter().map(|row| row.map_or(NOISE, |it| old[it])));
            if next > highest_label(rows.len()) - rows.len() as i64 {
                return Err(refuse("the earlier result's numbers are too high to keep"));
            }
            figures.next_cluster = Some(cluster::keep_names(&mut cut.labels, &earlier, next));
        }
        if figures.iter().all(|it| it.next_cluster.is_none()) {
            return Err(refuse("the earlier result has none of these cuts"));
        }
        for CutSummary { cut, .. } in figures.iter().filter(|it| it.next_cluster.is_none()) {
            self.progress.say(format!(
                "the earlier result has no cut {cut}, so its clusters get new numbers"
            ));
        }
        Ok(())
    }
}
