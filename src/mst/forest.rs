//! A graph's forest, by the plan that suits its size, its workers and a sample of its edges.

use super::parts::Schedule;
use super::reducer::Reducer;
use super::shares::Sharer;
use super::{Footprint, Solver, columns, tuning};
use crate::Result;
use crate::device::{DeviceEdges, EdgeView};
use crate::engine::{
    Demand, Plan, Request, Run, Splitting, Team, has_local_numbers, timed, timed_repeatedly,
};
use crate::model::{Edges, Goal};
use crate::progress::Amount;

/// What a process has of a graph.
#[derive(Clone, Copy, Default)]
pub enum Holding<'a> {
    /// Every process has all of it.
    #[default]
    Whole,
    /// The ranks have consecutive ranges of its edges, with these ids, or with ids from the first.
    Shard { first_id: u64, ids: &'a [u64] },
    /// These edges, which the other ranks know nothing of.
    Own,
}

/// The forest's edges, in the input's order. Only the process that leads gets them, unless the edges
/// are its own.
pub fn spanning_forest(
    graph: &Edges,
    holding: Holding,
    goal: Goal,
    splitting: &Splitting,
    run: &mut Run,
) -> Result<Option<DeviceEdges>> {
    let (team, edges) = (run.team, EdgeView::of(graph));
    let (footprint, demand) = (Footprint(edges.shape), Footprint::demand(edges));
    let (vertices, count) = (u64::from(edges.vertices), edges.len() as u64);
    match holding {
        Holding::Shard { first_id, ids } => {
            let edges =
                if ids.is_empty() { EdgeView { first_id, ..edges } } else { edges.with_ids(ids) };
            run.announce(format!("{} shards: each rank sifts its own edges", team.size()), false);
            return merge_shares(run, goal, &|_| edges);
        }
        Holding::Own if !team.is_one_process() => {
            return timed(&mut run.statistics.seconds.solve, || {
                team.first(|member| Reducer::new(member, goal).reduce(edges).map(Some))
            });
        }
        _ => {}
    }
    if team.size() == 1 && demand.fits(team) && splitting.count.is_none_or(|count| count == 1) {
        run.announce(splitting.plan(demand, team).reason, true);
        return whole(edges, goal, run).map(Some);
    }

    let can_share = team.size() > 1 && footprint.sharing(vertices, count) <= team.memory();
    let can_stream = can_share || footprint.chunk(vertices, count, team.memory()).is_some();
    // A part is solved beside what is kept between turns.
    let plan = splitting.plan(Demand { bytes: demand.bytes / 2 * 3, ..demand }, team);
    let do_parts_pay = || {
        let window = footprint.subgraph_capacity(vertices, team.memory()) as u64;
        (!can_stream && vertices > tuning::FEW_WINDOWS * window
            || count <= tuning::PARTS_UP_TO_EDGES_PER_VERTEX * vertices)
            && has_local_numbers(edges, plan.parts)
    };
    if splitting.is_demanded() || do_parts_pay() {
        run.announce(plan.reason, false);
        let request = Request {
            graph,
            count: plan.parts,
            cost: demand.cost,
            may_be_rough: !splitting.is_demanded(),
        };
        let (parts, survey) =
            splitting.make(request, true, Some(team), run.statistics, run.progress)?;
        if let Some(schedule) = timed(&mut run.statistics.seconds.partition, || {
            Schedule::new(edges, &parts, &survey?, team.memory())
        }) {
            let seconds = &mut run.statistics.seconds;
            let settled = timed_repeatedly(&mut seconds.solve, run.repeat, || {
                schedule.solve(team, goal, run.progress)
            })?;
            run.statistics.merged_edges = Some(settled.merged_edges as u64);
            return team
                .leads()
                .then(|| {
                    timed(&mut seconds.extract, || columns::select(team, edges, settled.chosen))
                })
                .transpose();
        }
    } else {
        let how = match (can_share, can_stream) {
            (true, _) => format!("{} shares of the edges, sifted side by side", team.size()),
            (_, true) => "chunks of edges, streamed in one pass".into(),
            _ => "windows of edges, the lightest first".into(),
        };
        run.announce(format!("{how}: {}", Plan::sizes(demand.bytes, team.memory())), false);
    }
    if can_share {
        return merge_shares(run, goal, &|rank| edges.slice(team.share_of(rank, edges.len())));
    }
    run.progress.begin("Solving", if can_stream { Amount::Items(count) } else { Amount::Unknown });
    let reduce = || {
        team.first(|member| {
            let reducer = Reducer::new(member, goal);
            Ok((reducer.reduce(edges)?, reducer.solves.get()))
        })
    };
    let found = team
        .leads()
        .then(|| timed_repeatedly(&mut run.statistics.seconds.solve, run.repeat, reduce))
        .transpose()?;
    Ok(found.map(|(forest, solves)| {
        note_subgraphs(run, solves);
        forest
    }))
}

/// Subgraphs stand for parts in the summary, unless the vertices were partitioned.
fn note_subgraphs(run: &mut Run, count: u32) {
    if run.statistics.imbalance.is_none() {
        run.statistics.parts = count;
    }
}

/// On one worker that has room for it.
pub fn whole(edges: EdgeView, goal: Goal, run: &mut Run) -> Result<DeviceEdges> {
    run.progress.begin("Solving", Amount::Unknown);
    let seconds = &mut run.statistics.seconds;
    run.team.first(|member| {
        let device = member.device();
        let held = timed(&mut seconds.upload, || edges.held_by(device))?;
        let mut solver = timed(&mut seconds.upload, || {
            Solver::new(device, held.view(), goal).and_then(|it| device.synchronize().map(|()| it))
        })?;
        timed_repeatedly(&mut seconds.solve, run.repeat, || {
            member.progress().check().and_then(|()| solver.solve())
        })?;
        timed(&mut seconds.extract, || {
            held.view().selected(device, &solver.into_answer()?.chosen, true)
        })
    })
}

/// Each worker finds the forest's edges in its share, and the process that leads gets them all.
fn merge_shares<'a>(
    run: &mut Run,
    goal: Goal,
    share: &(dyn Fn(usize) -> EdgeView<'a> + Sync),
) -> Result<Option<DeviceEdges>> {
    let team = run.team;
    run.progress.begin("Solving", Amount::Unknown);
    note_subgraphs(run, team.size() as u32);
    let seconds = &mut run.statistics.seconds;
    let pieces = timed_repeatedly(&mut seconds.solve, run.repeat, || {
        team.each(|member| Sharer::new(member, goal, team.memory()).reduce(share(member.rank())))
    })?;
    timed(&mut seconds.extract, || columns::join(team, pieces))
}

/// The positions of a minimum forest's edges, found by each process for itself.
pub fn positions(graph: &Edges, team: &Team) -> Result<Vec<u64>> {
    team.first(|member| {
        Ok(Reducer::new(member, Goal::Minimum).reduce(EdgeView::of(graph))?.into_columns()?.2)
    })
}
