//! Points that are split into domains give the answer of one device, and little passes between them.

use mst_cluster::{Clustering, Dbscan, Engine, Hdbscan, Metric, Points};
use mst_cluster_arrays::mix;

use crate::ranks::{outputs_of_ranks, run_ranks};
use crate::support::{Backend, Folder, assert_failed};

on_cpu_and_gpu!([
    every_split_gives_the_answer_of_one_device,
    ranks_give_the_answer_of_one_device,
    ranks_read_and_hold_shards,
    what_workers_send_follows_the_surface,
]);

fn unit(point: usize, axis: usize) -> f32 {
    (mix(mix(point as u64) ^ axis as u64) >> 40) as f32 / (1 << 24) as f32
}

fn points_of(
    count: usize,
    dimensions: usize,
    metric: Metric,
    value: impl Fn(usize, usize) -> f32,
) -> Points<'static> {
    let values = (0..count * dimensions).map(|at| value(at / dimensions, at % dimensions));
    Points::new(Vec::from_iter(values), dimensions, metric).unwrap()
}

/// Sets that put a border where it does most harm.
fn awkward_sets() -> Vec<(&'static str, Points<'static>)> {
    let plain = |count, dimensions, value: fn(usize, usize) -> f32| {
        points_of(count, dimensions, Metric::Euclidean, value)
    };
    let on_sides = |value| plain(1500, 2, value).in_box(&[1.0]);
    vec![
        ("a periodic box", plain(3000, 3, unit).in_box(&[1.0, 1.0, 0.0])),
        ("copies on every border", plain(2000, 2, |point, axis| (unit(point, axis) * 5.0).floor())),
        ("only copies", plain(700, 2, |point, _| if point % 2 == 0 { 0.0 } else { -0.0 })),
        (
            "one group through all domains",
            plain(2500, 2, |point, axis| {
                let turn = point as f32 / 100.0;
                turn * [turn.cos(), turn.sin()][axis]
            }),
        ),
        (
            "far clumps",
            plain(2500, 3, |point, axis| 1e3 * unit(point % 6, axis + 9) + unit(point, axis)),
        ),
        (
            "heavy tails",
            plain(2000, 5, |point, axis| {
                (unit(point, axis) - 0.5) / (unit(point, 99) + 1e-4).powi(2)
            }),
        ),
        ("fewer points than domains", plain(5, 2, unit)),
        ("many dimensions", plain(500, 24, unit)),
        (
            "bits",
            points_of(400, 70, Metric::Jaccard, |point, axis| (unit(point, axis) * 1.2).floor()),
        ),
        ("most on a box's low sides", on_sides(|point, axis| (unit(point, axis) - 0.6).max(0.0))),
        ("most on its high sides", on_sides(|point, axis| (unit(point, axis) + 0.6).min(1.0))),
        (
            "a cut at 0 on an axis that does not wrap",
            plain(1500, 3, |point, axis| {
                [unit(point, axis), (unit(point, axis) * 30.0 - 15.0).round() / 5.0][axis / 2]
            })
            .in_box(&[1.0, 1.0, 0.0]),
        ),
        ("all in a box's corner", on_sides(|point, axis| f32::from((point, axis) == (0, 0)) / 2.0)),
    ]
}

fn every_split_gives_the_answer_of_one_device(backend: Backend) {
    for (number, (name, input)) in awkward_sets().into_iter().enumerate() {
        let answers = |engine: &Engine| {
            let (points, most) = (engine.load(&input).unwrap(), input.count() as usize - 1);
            // The cores of the last lie beyond the lists that a tree keeps.
            let clusters = [1, 6, 70].map(|it| {
                points.hdbscan(Hdbscan::new(5).min_samples(it.min(most as u64))).unwrap()
            });
            let lists =
                [points.nearest_neighbours(9.min(most)), points.nearest_neighbours_of(&input, 3)];
            let lists = lists.map(Result::unwrap);
            // About half of the points have their third neighbour within this.
            let mut thirds =
                Vec::from_iter(lists[0].distance.iter().skip(2).step_by(lists[0].k).copied());
            thirds.sort_by(f64::total_cmp);
            let radius = thirds[thirds.len() / 2];
            let methods = [
                Clustering::FriendsOfFriends { height: radius, min_cluster_size: 3 },
                Clustering::Dbscan(Dbscan::new(radius, 5)),
            ];
            (
                clusters,
                lists,
                methods.map(|it| points.labels(it).unwrap()),
                points.pairs(radius).unwrap(),
            )
        };
        let whole = answers(&Backend::Cpu.engine());
        for (workers, cap) in [(1, 96 << 10), (2 + number % 6, 128 << 10), (8, u64::MAX)] {
            let engine = backend.workers(workers, cap);
            assert!(answers(&engine) == whole, "{name}, on {workers} workers of {cap} bytes");
            // One GPU works alone on points that fit it.
            let is_split =
                if backend == Backend::Gpu { cap < u64::MAX } else { true } && input.count() > 2000;
            assert!(!is_split || engine.take_statistics().unwrap().parts > 1, "{name}");
        }
    }
}

fn ranks_give_the_answer_of_one_device(backend: Backend) {
    for (ranks, dimensions, cap) in [(2, 3, "256KiB"), (4, 2, "512KiB"), (4, 20, "1GiB")] {
        let recipe = format!(
            "[input.generate]\nkind = 'blobs'\npoints = {}\ndimensions = {dimensions}\n",
            15_003 / dimensions
        );
        let folder = Folder::with(
            "job.toml",
            format!("{recipe}[points]\nk = 3\n[knn]\n[cluster]\nmin_samples = 8\n"),
        );
        folder.summary("run job.toml --cpu -o whole.h5");
        let command = format!("run job.toml {} --device-memory {cap} -o split.h5", backend.flags());
        assert!(run_ranks(&folder, &command, ranks)["parts"].as_u64() >= Some(ranks as u64));
        assert!(folder.results("split.h5") == folder.results("whole.h5"), "{ranks} ranks");
    }
}

/// Uniform points in space as `in.npy`, which ends in these values.
fn with_array(count: usize, last_values: &[f32]) -> Folder {
    let folder = Folder::new();
    folder.summary(&format!("generate uniform --points {count} --dimensions 3 -o in.npy"));
    let mut bytes = std::fs::read(folder.path("in.npy")).unwrap();
    bytes.truncate(bytes.len() - 4 * last_values.len());
    bytes.extend(last_values.iter().flat_map(|it| it.to_le_bytes()));
    folder.write("in.npy", bytes);
    folder
}

fn ranks_read_and_hold_shards(backend: Backend) {
    let check = |folder: &Folder, job: &str, output: &str, ranks: usize| {
        folder.summary(&format!("{job} --cpu -o whole.{output}"));
        let flags = format!("{} --device-memory 256KiB -o split.{output}", backend.flags());
        let summary = run_ranks(folder, &format!("{job} {flags}"), ranks);
        match output {
            "h5" => assert!(folder.results("split.h5") == folder.results("whole.h5"), "{job}"),
            _ => assert!(folder.text("split.csv") == folder.text("whole.csv"), "{job}"),
        }
        let workers = summary["workers"].as_array().unwrap();
        Vec::from_iter(workers.iter().map(|it| it["bytes_read"].as_u64().unwrap()))
    };
    // Only the last rank has a point that must be wrapped into the box.
    let folder = with_array(3001, &[1.0, 1.25, 0.5]);
    for (job, output, ranks) in [
        ("knn in.npy -k 4 --box 1", "h5", 4),
        ("cluster in.npy --min-cluster-size 70", "h5", 2),
        ("cluster in.npy --clusters 5 --metric cosine", "h5", 3),
        ("cluster in.npy --height 0.05 --min-cluster-size 3 --box 1", "csv", 4),
        ("cluster in.npy --method dbscan --epsilon 0.07 --min-samples 5", "csv", 4),
        ("pairs in.npy --radius 0.04", "csv", 2),
    ] {
        let read = check(&folder, job, output, ranks);
        assert!(read.iter().all(|&bytes| bytes <= 37_000 / ranks as u64), "{job}: {read:?}");
    }
    // Only the last rank would let an axis of the box be endless.
    check(&with_array(1000, &[-0.25]), "knn in.npy -k 2 --box 100", "h5", 2);

    let file = hdf5::File::create(folder.path("in.hdf5")).unwrap();
    let values = Vec::from_iter((0..2000).map(|at| unit(at / 2, at % 2)));
    file.new_dataset::<f32>().shape([1000, 2]).create("x").unwrap().write_raw(&values).unwrap();
    file.close().unwrap();
    assert!(check(&folder, "mst in.hdf5 --points", "h5", 3)[2] > 0);

    let rows = (0..1000).map(|it| format!("p{it},{},{}\n", unit(it, 0), unit(it, 1)));
    folder.write("in.csv", format!("name,x,y\n{}", String::from_iter(rows)));
    assert_eq!(
        check(&folder, "cluster in.csv --min-cluster-size 5 --verify", "h5", 3)[1..],
        [0, 0]
    );
}

#[test]
fn a_refusal_of_a_shard_names_the_row_of_the_file() {
    for (values, metric) in [([0.0; 3], "cosine"), ([0.0, f32::NAN, 0.0], "euclidean")] {
        let job = format!("knn in.npy -k 2 --cpu --metric {metric}");
        for output in outputs_of_ranks(&with_array(1000, &values), &[&job, &job]) {
            assert_failed(&output, 1, &["row 999"]);
        }
    }
}

/// In the plane, 16 times the points have 4 times the surface.
fn what_workers_send_follows_the_surface(backend: Backend) {
    let sent = |count: usize| {
        let (input, engine) =
            (points_of(count, 2, Metric::Euclidean, unit), backend.workers(4, 80 * count as u64));
        let (points, mut sent) = (engine.load(&input).unwrap(), Vec::new());
        let radius = (count as f64).sqrt().recip();
        let jobs: [&dyn Fn(); 5] = [
            &|| drop(points.nearest_neighbours(8).unwrap()),
            &|| drop(points.minimum_spanning_tree().unwrap()),
            &|| drop(points.hdbscan(Hdbscan::new(10)).unwrap()),
            &|| drop(points.labels(Clustering::Dbscan(Dbscan::new(radius, 4))).unwrap()),
            &|| drop(points.pairs(radius).unwrap()),
        ];
        for job in jobs {
            job();
            let statistics = engine.take_statistics().unwrap();
            assert!(statistics.parts >= 4);
            sent.push(
                statistics.workers.iter().map(|it| it.bytes_sent - it.bytes_dealt).sum::<u64>(),
            );
        }
        sent
    };
    for (few, many) in sent(8000).into_iter().zip(sent(128_000)) {
        assert!(few > 0 && many < 6 * few, "{few} and {many} bytes");
    }
}

#[test]
fn a_cap_on_host_memory_holds_or_refuses_at_once() {
    const CAP: u64 = 128 << 20;
    let folder = Folder::new();
    folder.summary("generate uniform --points 30000 --dimensions 3 -o in.npy");
    let capped = |job: &str| format!("{job} in.npy --cpu --host-memory {CAP} -o out.h5");
    for job in [
        "knn -k 20",
        "mst --points",
        "cluster --min-cluster-size 15 --workers 2",
        "pairs --radius 0.03",
    ] {
        let peak = folder.summary(&capped(job))["workers"][0]["peak_host_bytes"].as_u64().unwrap();
        assert!(peak <= CAP, "{job} took {peak} bytes");
    }
    let job = "knn copies.csv --columns x,y -k 24 --cpu --workers 2 --host-memory 416MiB";
    folder.write("copies.csv", format!("x,y\n{}", "0.5,0.5\n".repeat(400_000)));
    assert!(folder.summary(job)["workers"][0]["peak_host_bytes"].as_u64().unwrap() <= 416 << 20);
    // These copies are too few to be merged. A border cannot tell them apart, so each would search abroad.
    let others = String::from_iter((0..210_000).map(|it| format!("{},0.25\n", it - 105_000)));
    folder.write("copies.csv", format!("x,y\n{others}{}", "0.5,0.5\n".repeat(190_000)));
    folder.assert_fails(job, 1, &["borders", "--host-memory"]);
    folder.assert_fails(&capped("knn -k 300"), 1, &["30000 points", "--host-memory"]);
    folder.assert_fails(&capped("pairs --radius 0.2"), 1, &["more pairs", "--radius"]);
}
