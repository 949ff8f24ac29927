//! The course of a colouring, which every worker follows with its share: build, solve, check, gather.

use super::classes::Colors;
use super::conflicts::{Share, Source};
use super::dealing::{self, Dealer};
use super::footprint::{Footprint, MOST_MEMBERS};
use super::plan::{Owners, Place};
use super::solver::Solver;
use super::{ColorOptions, ColorProblem, Ranking, balance, ghosts, search, star_search};
use crate::device::{Buffer, Device, EdgeView, Held};
use crate::engine::{Member, Run, Seconds, Splitting, Team, median, timed, timed_repeatedly};
use crate::model::Graph;
use crate::progress::{Amount, Progress, Silent};
use crate::{Error, Result, memory};

/// A colour for each vertex that none of those it conflicts with has.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Coloring {
    /// The colour of each vertex, column or row, from 0. For [`ColorProblem::Both`], the columns come
    /// before the rows, and 0 is no colour: it marks those that are in no product.
    pub colors: Vec<u32>,
    /// How many have each colour.
    pub class_sizes: Vec<u64>,
    /// No colouring has fewer colours. Only distance 2, columns and rows have one.
    pub lower_bound: Option<u32>,
    /// How the vertices were put in order.
    pub ranking: Ranking,
}

impl Coloring {
    /// The number of colours.
    pub fn count(&self) -> u64 {
        self.class_sizes.len() as u64
    }
}

/// A colouring whose colours are still on a device.
pub struct DeviceColoring {
    pub device: Device,
    pub colors: Buffer<u32>,
    /// Without its colours.
    pub figures: Coloring,
    /// How many columns come before the rows, if both have colours.
    pub columns: Option<u32>,
}

/// With `is_shard`, each process has only some of the graph's edges, and the options
/// [allow that](ColorOptions::take_shards). Only the process that leads is sure to get the colours.
pub fn color(
    graph: &Graph,
    options: &ColorOptions,
    is_shard: bool,
    splitting: &Splitting,
    run: &mut Run,
) -> Result<Option<DeviceColoring>> {
    let (problem, team) = (options.problem(), run.team);
    let shape = problem.shape_of(graph)?;
    let footprint = Footprint::whole(shape, graph.edge_count(), problem);
    // GPUs spend longer on the messages of each round and wave than one of them does on the whole graph.
    let is_for_one =
        team.device().is_gpu() && footprint.demand().fits(team) && !splitting.is_demanded();
    let is_shared = is_shard || team.size() > 1 && options.take_several_workers() && !is_for_one;
    let owners = match is_shard || problem.is_of_matrix() {
        true => Owners(None),
        false => Owners::choose(&graph.edges, footprint, splitting, run)?,
    };
    color_shares(
        EdgeView::of(&graph.edges),
        shape,
        options,
        is_shared.then_some(owners),
        is_shard,
        run,
    )
}

/// For edges on the only worker's device, which has room for the whole job.
pub fn whole(
    edges: EdgeView,
    shape: [u32; 2],
    options: &ColorOptions,
    run: &mut Run,
) -> Result<Option<DeviceColoring>> {
    color_shares(edges, shape, options, None, false, run)
}

fn color_shares(
    edges: EdgeView,
    shape: [u32; 2],
    options: &ColorOptions,
    owners: Option<Owners>,
    is_shard: bool,
    run: &mut Run,
) -> Result<Option<DeviceColoring>> {
    let (problem, is_shared) = (options.problem(), owners.is_some());
    let Run { team, repeat, progress, .. } = *run;
    let footprint = Footprint::whole(shape, edges.len(), problem);
    if problem != ColorProblem::Vertices && footprint.arcs.max(footprint.vertices) > MOST_MEMBERS {
        return Err(Error::refused(format!("this problem takes at most {MOST_MEMBERS} entries")));
    }
    let job = Job { team, edges: edges.ends(), shape, options, owners, is_shard, repeat, progress };
    progress.begin("Colouring", Amount::Unknown);
    let mut all = match is_shared {
        true => team.each(|member| job.run(member))?,
        false => vec![team.first(|member| job.run(member))?],
    };
    let place = all.iter().map(|done| done.place).max().expect("there is a worker");
    place.announce(if is_shared { team.size() } else { 1 }, footprint, run);
    let Done { coloring, colors, seconds: own, .. } = all.swap_remove(0);
    let seconds = &mut run.statistics.seconds;
    (seconds.build, seconds.priority) = (own.build, own.priority);
    seconds.upload += own.upload;
    seconds.solve += own.solve;
    seconds.verify += own.verify;
    seconds.extract += own.extract;
    seconds.download += own.download;
    let columns = (problem == ColorProblem::Both).then_some(shape[1]);
    Ok(colors.map(|(colors, device)| DeviceColoring { device, colors, figures: coloring, columns }))
}

struct Job<'a> {
    team: &'a Team,
    /// On the host, or on the only worker's device.
    edges: EdgeView<'a>,
    shape: [u32; 2],
    options: &'a ColorOptions,
    /// None if one worker has the whole graph.
    owners: Option<Owners>,
    is_shard: bool,
    repeat: u32,
    progress: &'a dyn Progress,
}

struct Done {
    /// Without its colours.
    coloring: Coloring,
    /// Only the first worker has them.
    colors: Option<(Buffer<u32>, Device)>,
    place: Place,
    seconds: Seconds,
}

impl Job<'_> {
    fn run(&self, member: &Member) -> Result<Done> {
        let (problem, vertices, mut seconds) =
            (self.options.problem(), self.edges.vertices, Seconds::default());
        let start = std::time::Instant::now();
        let shared = |owners| -> Result<_> {
            let share = self.team.share_of(member.rank(), self.edges.len());
            let edges = if self.is_shard { self.edges } else { self.edges.slice(share) };
            let dealer = Dealer::new(member, self.team, owners, edges)?;
            Ok((dealer, owners.own(self.team, member.rank(), vertices as usize)))
        };
        let shared = self.owners.as_ref().map(shared).transpose()?;
        let footprint = match &shared {
            None => Footprint::whole(self.shape, self.edges.len(), problem),
            Some((dealer, own)) => Footprint::share(vertices, own.count(), dealer.own_counts()),
        };
        let place = Place::choose(member, footprint, problem != ColorProblem::Vertices)?;
        let builder = if place == Place::Device { member.device() } else { Device::host() };
        let on_host = if builder.is_gpu() { 4 * footprint.vertices } else { footprint.bytes() };
        memory::ensure_fits("colouring", on_host.into()).map_err(Error::out_of_memory)?;
        let (held, ghosts) = match shared {
            None => (self.edges.held_by(builder)?, None),
            Some((dealer, own)) => {
                // Edges cannot pass between a GPU and the host, and a part of each vertex takes room.
                let room = footprint.bytes()
                    + self
                        .owners
                        .iter()
                        .flat_map(|it| &it.0)
                        .map(|it| 4 * it.runs.part.len() as u64)
                        .sum::<u64>();
                let is_on_device = place == Place::Device && room <= builder.budget().available();
                let are_all_on_devices = !member.share(is_on_device)?.contains(&false);
                let dealt =
                    dealer.deal(if are_all_on_devices { builder } else { Device::host() })?;
                let mut kept = dealt.moved_to(builder)?;
                let ghosts = ghosts::number(&mut kept, own)?;
                (Held::Copied(kept.into()), Some(ghosts))
            }
        };
        builder.synchronize()?;
        seconds.upload = start.elapsed().as_secs_f64();

        let source = Source::new(builder, held.view(), self.shape, problem);
        let share = timed(seconds.build.insert(0.0), || {
            let share = placed(source.build(ghosts)?, problem, place, member.device(), footprint)?;
            share.device.synchronize().map(|()| share)
        })?;
        let solver = Solver::new(&share, member)?;
        let mut ranking_times = Vec::new();
        let (colors, ranking) = timed_repeatedly(&mut seconds.solve, self.repeat, || {
            self.solve(&solver, source)
                .inspect(|_| ranking_times.push(solver.priority_seconds.take()))
        })?;
        seconds.priority = Some(median(ranking_times));
        let are_valid =
            timed(&mut seconds.verify, || source.are_valid(&share, colors.values.view()))?;
        if member.share(are_valid)?.contains(&false) {
            return Err(Error::Verification("two vertices that conflict have one colour".into()));
        }
        let mut class_sizes = timed(&mut seconds.extract, || solver.class_sizes(&colors))?;
        class_sizes.drain(..problem.first_color() as usize);
        let colors = timed(&mut seconds.download, || self.gather(member, &share, colors))?;
        let coloring =
            Coloring { colors: Vec::new(), class_sizes, lower_bound: share.largest_net, ranking };
        Ok(Done { coloring, colors, place, seconds })
    }

    /// All vertices' colours, for the first worker.
    fn gather(
        &self,
        member: &Member,
        share: &Share,
        colors: Colors,
    ) -> Result<Option<(Buffer<u32>, Device)>> {
        let (device, host) = (&share.device, Device::host());
        let Some(owners) = &self.owners else { return Ok(Some((colors.values, device.clone()))) };
        let own = device.read(colors.values.view().slice(0..share.own_count()))?;
        let all = dealing::collect(member, self.team, owners, own, colors.count)?;
        all.map(|all| Ok((host.adopt(all)?, host.clone()))).transpose()
    }

    fn solve<'a>(
        &self,
        solver: &'a Solver<'a, '_>,
        source: Source<'a>,
    ) -> Result<(Colors, Ranking)> {
        let Solver { share, member, .. } = solver;
        let progress = if member.rank() == 0 { self.progress } else { &Silent };
        let (mut colors, ranking) = match source.problem.is_of_stars() {
            true => star_search::search(solver, source, self.options, progress)?,
            false => search::search(solver, self.options, Some(self.edges), progress)?,
        };
        if share.is_streamed {
            colors.values = share.device.copy_of(colors.values.view())?;
        }
        if self.options.balance {
            let mut sizes = solver.class_sizes(&colors)?;
            balance::balance(share, colors.values.view_mut(), &mut sizes, member.progress())?;
        }
        Ok((colors, ranking))
    }
}

/// Moves a share that has been built to where it is solved.
fn placed(
    share: Share,
    problem: ColorProblem,
    place: Place,
    device: &Device,
    footprint: Footprint,
) -> Result<Share> {
    if place == Place::Streamed {
        let with_ends = footprint.streamed_bytes() + 4 * share.lists.ends.len() as u64;
        return share.copied(device, true, with_ends > device.budget().available());
    }
    if problem.is_of_stars() { share.where_stars_are_fastest() } else { share.where_fastest() }
}
