//! One test of the collectives, which every transport must pass.

use std::sync::Arc;
use std::time::Duration;

use super::stand_ins::{self, Machine};
use crate::device::{Device, DeviceEdges, EdgeView, Reduction, View};
use crate::engine::{Alarm, Link, Member, Rank, Team};
use crate::progress::Silent;
use crate::{Devices, Engine, Error, Graph, Result, Transport};

/// What worker `from` has for worker `to`. Some have nothing.
fn message(from: usize, to: usize, scale: usize) -> Vec<u32> {
    (0..(from + 2 * to + 1) % 4 * scale).map(|at| (at * 97 + from * 11 + to) as u32).collect()
}

fn check_collectives(member: &Member, device: &Device, scale: usize) -> Result<()> {
    let (rank, ranks) = (member.rank(), 0..member.size());
    let upload = |values: &[u32]| device.copy_of(View::of(values));

    let (all, notes) = member.all_gather(device, upload(&message(rank, 1, scale))?.view(), rank)?;
    let expected = Vec::from_iter(ranks.clone().flat_map(|from| message(from, 1, scale)));
    assert!(device.release(all)? == expected && notes.into_iter().eq(ranks.clone()));

    let sent = Vec::from_iter(ranks.clone().map(|to| message(rank, to, scale)));
    let counts = Vec::from_iter(sent.iter().map(Vec::len));
    let (all, counts) = member.all_to_all(device, upload(&sent.concat())?.view(), &counts)?;
    let expected = Vec::from_iter(ranks.clone().map(|from| message(from, rank, scale)));
    assert!(device.release(all)? == expected.concat());
    assert!(counts.into_iter().eq(expected.iter().map(Vec::len)));

    let word = |rank: usize, at: usize| crate::model::mix((at * 256 + rank) as u64);
    type Fold = fn(u64, u64) -> u64;
    let reductions: [(_, Fold); 2] =
        [(Reduction::Sum, u64::wrapping_add), (Reduction::Minimum, u64::min)];
    for (reduction, fold) in reductions {
        let len = scale.min(1000);
        let mut words = device.adopt((0..len).map(|at| word(rank, at)).collect())?;
        member.all_reduce(device, words.view_mut(), reduction)?;
        let expected = (0..len).flat_map(|at| ranks.clone().map(|it| word(it, at)).reduce(fold));
        assert!(device.release(words)?.into_iter().eq(expected), "{reduction:?}");
    }

    let edges = Vec::from_iter((0..11).map(|weight| (0, 1, weight as u32)));
    let graph = Graph::from_edges(2, &edges)?;
    let share =
        EdgeView::of(&graph.edges).slice(11 * rank / ranks.end..11 * (rank + 1) / ranks.end);
    let mut own = DeviceEdges::new(device, 2, share.shape, share.len())?;
    own.load(device, share)?;
    for receivers in [1, ranks.end] {
        let all = member.gather(device, own.view(), receivers)?;
        let weights = all.map(|all| device.read(all.view().narrow)).transpose()?;
        assert_eq!(weights, (rank < receivers).then(|| Vec::from_iter(0..11)));
    }
    let weights = member.reduce(own, Ok)?.map(|all| device.read(all.view().narrow)).transpose()?;
    assert_eq!(weights, (rank == 0).then(|| Vec::from_iter(0..11)));
    Ok(())
}

fn check(team: &Team, transport: Transport, largest_scale: usize) {
    assert_eq!(team.transport(), if team.size() > 1 { transport } else { Transport::None });
    let check_all = |member: &Member| {
        [0, 1, largest_scale].into_iter().try_for_each(|scale| {
            check_collectives(member, member.device(), scale)?;
            check_collectives(member, Device::host(), scale)
        })
    };
    team.each(check_all).unwrap();
}

/// The longest messages of this scale take two pieces on their way through NCCL.
const LARGE: usize = 400_000;

fn team_of_threads(devices: Devices, transport: Transport) -> Team {
    Engine::builder().devices(devices).transport(transport).selector.team().unwrap()
}

/// Each rank is a thread here, but they meet and talk as processes do.
fn check_ranks(size: usize, devices: &Devices, transport: Transport, largest_scale: usize) {
    let folder = tempfile::tempdir().unwrap();
    let run_rank = |index: usize| {
        let rank =
            Rank { index, size, local_index: index, local_size: Some(1), is_on_loopback: true };
        let (file, alarm) = (folder.path().join("meet"), Alarm::new(Arc::new(Silent)));
        let link = Link::open(rank, &file, Duration::from_secs(60), alarm).unwrap();
        let mut selector = Engine::builder().devices(devices.clone()).transport(transport).selector;
        selector.link = Some(link.clone());
        check(&selector.team().unwrap(), transport, largest_scale);
        link.finish().unwrap();
    };
    std::thread::scope(|scope| {
        (0..size).for_each(|index| _ = scope.spawn(move || run_rank(index)))
    });
}

#[test]
fn threads_conform() {
    for workers in [1, 2, 3, 4, 7, 9] {
        let team = team_of_threads(Devices::CpuWorkers(workers), Transport::Channel);
        check(&team, Transport::Channel, 1000);
        check(&team.in_turn(true), Transport::Channel, 2);
    }
}

#[test]
fn sockets_conform() {
    for (size, scale) in [(2, LARGE), (3, 1000), (6, 1000)] {
        check_ranks(size, &Devices::cpu(), Transport::Channel, scale);
    }
}

/// Runs `test` on the stand-ins' three GPUs, with a version of NCCL that writes into its peers.
fn on_stand_ins(quirks: &str, starts: usize, test: impl FnOnce()) {
    if stand_ins::is_inside() {
        return test();
    }
    let driver = tempfile::tempdir().unwrap();
    stand_ins::build_driver(driver.path(), &[]);
    let machine = Machine::new(driver.path(), if quirks == "ranks" { 22809 } else { 22203 });
    machine.rerun_this_test(quirks);
    assert_eq!(machine.calls().iter().filter(|call| call.words[0] == "init").count(), starts);
}

#[test]
fn threads_on_several_gpus_conform_with_and_without_nccl() {
    on_stand_ins("", 3, || {
        for (gpus, transport, scale) in [
            ([0, 1, 2], Transport::Nccl, LARGE),
            ([0, 1, 2], Transport::Channel, 1000),
            ([1, 1, 1], Transport::Channel, 1000),
        ] {
            check(&team_of_threads(Devices::gpus(gpus), transport), transport, scale);
        }
    });
}

#[test]
fn ranks_on_several_gpus_conform_with_and_without_nccl() {
    on_stand_ins("ranks", 3, || {
        check_ranks(3, &Devices::AllGpus, Transport::Nccl, LARGE);
        check_ranks(3, &Devices::AllGpus, Transport::Channel, 1000);
    });
}

/// Worker 1 has room for its own values, and not for all.
fn fail_to_allocate(team: &Team) {
    let outcome = team.each(|member| {
        let (device, budget) = (member.device(), member.device().budget());
        let own = device.zeros::<u8>(1 << 20)?;
        let _taken = budget.reserve(if member.rank() == 1 { budget.available() } else { 0 })?;
        member.all_gather(device, own.view(), ()).map(drop)
    });
    let Err(Error::Worker { rank: 1, source, .. }) = outcome else { panic!("{outcome:?}") };
    assert!(matches!(*source, Error::OutOfDeviceMemory(_)));
}

#[test]
fn a_failed_allocation_stops_the_peers_and_does_not_restart_nccl() {
    on_stand_ins("", 3, || {
        fail_to_allocate(&team_of_threads(Devices::CpuWorkers(3), Transport::Channel));
        fail_to_allocate(&team_of_threads(Devices::gpus([0, 0, 0]), Transport::Channel));
        let team = team_of_threads(Devices::AllGpus, Transport::Nccl);
        fail_to_allocate(&team);
        check(&team.after_call().unwrap(), Transport::Nccl, 10);
    });
}

mod gpu {
    use super::*;

    #[test]
    #[ignore = "needs a GPU"]
    fn threads_and_sockets_conform() {
        check(
            &team_of_threads(Devices::gpus([0; 3]), Transport::Channel),
            Transport::Channel,
            LARGE,
        );
        check_ranks(3, &Devices::gpus([0]), Transport::Channel, LARGE);
    }

    /// Each process poses as a host of its own, so that one GPU is enough.
    #[test]
    #[ignore = "needs a GPU"]
    fn processes_conform_over_nccl() {
        const SIZE: usize = 3;
        if let Some((rank, file)) = Rank::from_environment().zip(std::env::var_os("MEET")) {
            let alarm = Alarm::new(Arc::new(Silent));
            let link =
                Link::open(rank, &std::path::PathBuf::from(file), Duration::from_secs(60), alarm)
                    .unwrap();
            let mut selector = Engine::builder().devices(Devices::gpus([0])).selector;
            selector.link = Some(link.clone());
            check(&selector.team().unwrap(), Transport::Nccl, LARGE);
            return link.finish().unwrap();
        }
        let folder = tempfile::tempdir().unwrap();
        let spawn = |rank: usize| {
            std::process::Command::new(std::env::current_exe().unwrap())
                .args(["--exact", std::thread::current().name().unwrap(), "--ignored"])
                .envs(["RANK", "NCCL_HOSTID"].map(|name| (name, rank.to_string())))
                .envs(["WORLD_SIZE", "LOCAL_WORLD_SIZE"].map(|name| (name, SIZE.to_string())))
                .envs([("NCCL_IB_DISABLE", "1"), ("NCCL_NET", "Socket")])
                .env("MEET", folder.path().join("meet"))
                .spawn()
                .unwrap()
        };
        for mut rank in Vec::from_iter((0..SIZE).map(spawn)) {
            assert!(rank.wait().unwrap().success());
        }
    }
}
