//! Mutated and cut-off files give a result or an error: no panic, hang or large allocation.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::cast_slice;
use mst_cluster::Error;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::edge_tables::CITIES;
use crate::formats::{MATRIX, METIS, npz};
use crate::point_files::{ARFF, NAMED, TSPLIB};
use crate::reading::{hdf5_file, npy, put, read_graph, read_points};
use crate::support::for_all;

const MEMORY_CAP: usize = 16 << 20;

thread_local!(static IS_WATCHED: Cell<bool> = const { Cell::new(false) });
static LARGEST_BLOCK: AtomicUsize = AtomicUsize::new(0);

struct Watcher;

#[global_allocator]
static ALLOCATOR: Watcher = Watcher;

// SAFETY: every call is passed on to the system allocator unchanged.
unsafe impl GlobalAlloc for Watcher {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if IS_WATCHED.get() {
            LARGEST_BLOCK.fetch_max(layout.size(), Relaxed);
        }
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

/// Where, how many bytes go, and what comes in their place.
type Edit = (Index, usize, Vec<u8>);

fn edits() -> impl Strategy<Value = (Vec<Edit>, Option<Index>)> {
    let words =
        "\n|\r|\t| |,|;|\"|'|#|%|-|.|0|1|e|nan|99999999|4294967295|9223372036854775807|\u{feff}";
    let inserted = prop_oneof![
        select(words.split('|').map(Vec::from).collect::<Vec<_>>()),
        prop::collection::vec(any::<u8>(), 0..2),
    ];
    let cut = prop::option::weighted(0.2, any::<Index>());
    (prop::collection::vec((any::<Index>(), 0..3usize, inserted), 0..4), cut)
}

fn survives(cases: u32, files: &[(&str, Vec<u8>)], read: fn(&str, &[u8]) -> Option<Error>) {
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(1).start_handler(|_| IS_WATCHED.set(true));
    let pool = pool.build().unwrap();
    for (name, whole) in files {
        assert!(read(name, whole).is_none(), "{name}");
        let is_text = str::from_utf8(whole).is_ok_and(|text| !text.contains('\0'));
        for_all(cases, edits(), |(edits, cut)| {
            let mut bytes = whole.clone();
            for (at, removed, inserted) in edits {
                let at = at.index(bytes.len());
                // A binary file whose length changed would be refused at once.
                let removed = if is_text { removed } else { inserted.len() };
                bytes.splice(at..bytes.len().min(at + removed), inserted);
            }
            bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
            let error = pool.install(|| read(name, &bytes));
            assert!(matches!(error, None | Some(Error::Input { .. })), "{name}: {error:?}");
            assert!(LARGEST_BLOCK.swap(0, Relaxed) < MEMORY_CAP, "{name}");
        });
    }
}

#[test]
fn graphs_and_points() {
    let graphs = [
        ("g.csv", CITIES.into()),
        ("g.csv", "Title;;\n\"from\";to;cost\n\"a\";b;1,5\n7;b;2\n".into()),
        ("g.txt", "# Nodes: 3 Edges: 2\n1\t20\t3\n20\t300\t-4.5\n".into()),
        ("g.txt", "% bip unweighted\n% 2 1 2\n1 1\n1 2\n".into()),
        ("g.gr", "c x\np sp 3 2\na 1 2 7\na 3 2 5\n".into()),
        ("g.egr", cast_slice(&[3, 2, 0, 1, 2, 2, 1, 2, 7, 5]).into()),
        ("g.mtx", MATRIX.into()),
        ("g.graph", METIS.into()),
        ("g.npz", npz(&[])),
        ("g.csv.gz", crate::reading::gzip(CITIES.as_bytes())),
    ];
    survives(1000, &graphs, |name, bytes| read_graph(name, bytes).err());

    let points = [
        ("p.csv", NAMED.into()),
        ("p.txt --transpose --ignore-columns 1", "1 2 3\n4 5 6\n".into()),
        ("p.arff", ARFF.into()),
        ("p.tsp", TSPLIB.into()),
        ("p.npy", npy("<i2", "(2, 2)", true, &[1; 8])),
        ("p.fvecs", cast_slice(&[2, 0, 0, 2, 0, 0]).into()),
    ];
    survives(1000, &points, |name, bytes| read_points(name, bytes).err());

    let arrays = hdf5_file(|file| ["u", "v"].iter().for_each(|it| put(file, it, &[2], &[0, 1])));
    survives(500, &[("g.h5", arrays)], |name, bytes| read_graph(name, bytes).err());
}
