//! Sparse rows and packed bits give the answers of their dense forms, on both back ends.

use mst_cluster::{Clustering, Dbscan, Hdbscan, Metric, Points};
use mst_cluster_arrays::mix;
use proptest::prelude::*;

use crate::point_cases::teams;
use crate::ranks::run_ranks;
use crate::support::{Backend, Folder, for_all};

on_cpu_and_gpu!([
    sparse_rows_give_what_dense_ones_do,
    many_sparse_rows_find_the_same_neighbours,
    packed_bits_give_what_their_columns_do,
    a_sparse_file_serves_every_job,
]);

#[derive(Clone, Copy, Debug)]
struct Matrix {
    rows: usize,
    columns: usize,
    /// About how many entries a row has. Low columns have more of them, as common words do.
    length: u64,
    /// The values are small counts, signed fractions, or spread over many magnitudes.
    kind: u64,
    metric: Metric,
    seed: u64,
}

impl Matrix {
    /// With zeros and columns that come twice, in no order.
    fn row(self, row: usize) -> Vec<(u32, f64)> {
        let unit =
            |a: u64| (mix(mix(self.seed ^ row as u64) ^ a) >> 11) as f64 / (1u64 << 53) as f64;
        let entry = |place: u64| {
            let value = match self.kind {
                0 => (3.0 * unit(place + 500)).floor(),
                1 => unit(place + 500) - 0.3,
                _ => 1e-150 * 1e40f64.powf(unit(place + 500) + unit(999)),
            };
            let column = (unit(place).powi(3) * (self.columns - 1) as f64) as u32;
            (column, if self.metric == Metric::Jaccard { value.abs() } else { value })
        };
        let mut entries =
            Vec::from_iter((0..(unit(998) * 2.0 * self.length as f64) as u64).map(entry));
        if self.metric == Metric::Cosine && !entries.iter().any(|it| it.1 > 0.0) {
            entries.push((self.columns as u32 - 1, 1.0));
        }
        entries
    }

    /// Sparse, and then dense.
    fn points(self, rows: std::ops::Range<usize>) -> [Points<'static>; 2] {
        let (mut starts, mut entries) = (vec![0], Vec::new());
        let mut dense = vec![0.0; rows.len() * self.columns];
        for (row, dense) in rows.zip(dense.chunks_mut(self.columns)) {
            self.row(row).into_iter().for_each(|(column, value)| dense[column as usize] += value);
            entries.extend(self.row(row));
            starts.push(entries.len());
        }
        let (columns, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        let sparse = Points::of_sparse(&starts, &columns, values, self.columns, self.metric);
        [sparse.unwrap(), Points::new(dense, self.columns, self.metric).unwrap()]
    }
}

const METRICS: [Metric; 4] =
    [Metric::Euclidean, Metric::Cosine, Metric::Manhattan, Metric::Jaccard];

fn sparse_rows_give_what_dense_ones_do(backend: Backend) {
    let sizes =
        (5..300usize, prop::sample::select(&[3, 40, 150]), prop::sample::select(&[1, 4, 50]));
    let matrices = (sizes, 0..3u64, prop::sample::select(&METRICS), any::<u64>()).prop_map(
        |((rows, columns, length), kind, metric, seed)| Matrix {
            rows,
            columns,
            length,
            kind,
            metric,
            seed,
        },
    );
    for_all(24, (matrices, 1..70usize, teams()), |(matrix, k, (workers, cap))| {
        let ([sparse, dense], k) = (matrix.points(0..matrix.rows), k.min(matrix.rows - 1));
        let (engine, plain) = (backend.workers(workers, 4 * cap), Backend::Cpu.engine());
        let (ours, theirs) = (engine.load(&sparse).unwrap(), plain.load(&dense).unwrap());
        let near = theirs.nearest_neighbours(k).unwrap();
        assert_eq!(ours.nearest_neighbours(k).unwrap(), near);
        let settings = Hdbscan::new(3).min_samples(1 + k as u64 % 5);
        assert!(ours.hdbscan(settings).unwrap() == theirs.hdbscan(settings).unwrap());
        sparse.verify_tree(&ours.minimum_spanning_tree().unwrap()).unwrap();

        let radius = near.distance[k.min(4) - 1];
        assert_eq!(ours.pairs(radius).unwrap(), theirs.pairs(radius).unwrap());
        let dbscan = Clustering::Dbscan(Dbscan::new(radius, 5));
        assert_eq!(ours.labels(dbscan).unwrap(), theirs.labels(dbscan).unwrap());
        let queries = matrix.points(matrix.rows - 3..matrix.rows + 20);
        let near = theirs.nearest_neighbours_of(&queries[1], k).unwrap();
        assert_eq!(ours.nearest_neighbours_of(&queries[k % 2], k).unwrap(), near);
        assert_eq!(theirs.nearest_neighbours_of(&queries[0], k).unwrap(), near);
    });
}

/// They fill several slabs.
fn many_sparse_rows_find_the_same_neighbours(backend: Backend) {
    let (engine, plain) = (backend.engine(), Backend::Cpu.engine());
    for (metric, columns) in METRICS.into_iter().zip([60, 300, 300, 300]) {
        let matrix = Matrix { rows: 9000, columns, length: 3, kind: 1, metric, seed: 1 };
        let ([sparse, dense], queries) = (matrix.points(0..9000), matrix.points(8950..9100));
        assert_eq!(
            engine.load(&sparse).unwrap().nearest_neighbours_of(&queries[0], 9).unwrap(),
            plain.load(&dense).unwrap().nearest_neighbours_of(&queries[1], 9).unwrap()
        );
    }
}

fn packed_bits_give_what_their_columns_do(backend: Backend) {
    let (engine, plain) = (backend.engine(), Backend::Cpu.engine());
    for (count, bits) in [(40, 5), (1300, 166), (300, 1100usize)] {
        let bytes = Vec::from_iter(
            (0..count * bits.div_ceil(8) as u64).map(|it| (mix(it) & mix(!it)) as u8),
        );
        let row = |row: &[u8]| {
            Vec::from_iter((0..bits).map(|it| f32::from(row[it / 8] >> (7 - it % 8) & 1)))
        };
        let columns = Vec::from_iter(bytes.chunks(bits.div_ceil(8)).flat_map(row));
        for metric in [Metric::Jaccard, Metric::Hamming] {
            let (packed, dense) = (
                Points::of_bits(&bytes[..], bits, metric).unwrap(),
                Points::new(&columns, bits, metric).unwrap(),
            );
            let ours = engine.load(&packed).unwrap();
            let near = plain.load(&dense).unwrap().nearest_neighbours_of(&packed, 5).unwrap();
            assert_eq!(ours.nearest_neighbours_of(&dense, 5).unwrap(), near);
            let tree = ours.minimum_spanning_tree().unwrap();
            assert_eq!(tree, plain.load(&dense).unwrap().minimum_spanning_tree().unwrap());
            if count < 1000 {
                packed.verify_tree(&tree).unwrap();
            }
        }
    }
}

fn a_sparse_file_serves_every_job(backend: Backend) {
    let matrix = Matrix {
        rows: 200,
        columns: 2_000_000,
        length: 6,
        kind: 1,
        metric: Metric::Cosine,
        seed: 2,
    };
    let line = |row: usize| {
        let entries = matrix.row(row).into_iter().chain([(row as u32 % 7, 1.0)]);
        entries.map(move |(column, value)| format!("{} {} {value}\n", row + 1, column + 1))
    };
    let lines = Vec::from_iter((0..matrix.rows).flat_map(line));
    let header = "%%MatrixMarket matrix coordinate real general";
    let folder = Folder::with(
        "in.mtx",
        format!("{header}\n200 2000000 {}\n{}", lines.len(), lines.concat()),
    );
    for job in ["knn -k 3", "pairs --radius 0.6", "mst", "cluster", "cluster --method mst-knn"] {
        let command = format!("{job} in.mtx --metric cosine {}", backend.flags());
        assert_eq!(
            folder.summary(&format!("{command} --verify -o one.h5"))["dimensions"],
            2_000_000
        );
        run_ranks(&folder, &format!("{command} -o two.h5"), 2);
        assert!(folder.results("one.h5") == folder.results("two.h5"), "{job}");
    }
    folder.summary("plot one.h5 -o one.svg");
    folder.assert_fails("mst in.mtx --metric pearson --cpu", 1, &["sparse", "--metric"]);
}
