//! Prints this crate's partitions of an `.egr` graph beside plain METIS's.

use std::alloc::{GlobalAlloc, Layout, System};
use std::error::Error;
use std::time::Instant;

use mst_cluster_partition::{Cost, EdgeList, metis, quality, ranges};

const USAGE: &str = "usage: compare GRAPH.egr [--parts K] [--cost PER_VERTEX,PER_EDGE] \
                     [--shuffle] [--repeat N] [--no-plain]";

type Outcome<T> = Result<T, Box<dyn Error>>;

struct Options {
    path: String,
    parts: u32,
    cost: Cost,
    shuffle: bool,
    repeat: usize,
    plain: bool,
}

fn main() -> Outcome<()> {
    let options = parse_options()?;
    let (vertex_count, mut edges) = read_egr(&options.path)?;
    if options.shuffle {
        shuffle(vertex_count, &mut edges);
    }
    let (u, v): (Vec<u32>, Vec<u32>) = edges.into_iter().unzip();
    let graph = EdgeList { vertex_count, u: &u, v: &v };
    let Options { parts, cost, .. } = options;
    let threads = rayon::current_num_threads();
    println!("{vertex_count} vertices, {} edges, {parts} parts, {threads} threads", u.len());
    println!("method       seconds  CPU seconds   cut edges  imbalance: load  vertices");

    let report = |name: &str, method: &dyn Fn() -> Outcome<Vec<u32>>| -> Outcome<()> {
        let (started, cpu_before) = (Instant::now(), cpu_seconds());
        let part = method()?;
        let (wall, cpu) = (started.elapsed().as_secs_f64(), cpu_seconds() - cpu_before);
        let by_load = quality(graph, &part, parts, cost);
        let by_count = quality(graph, &part, parts, Cost { per_vertex: 1, per_edge: 0 });
        let (cut, load, count) =
            (by_load.cut_edges, 100.0 * by_load.imbalance, 100.0 * by_count.imbalance);
        println!("{name:<11} {wall:>8.3} {cpu:>12.3} {cut:>11} {load:>15.2}% {count:>8.2}%");
        Ok(())
    };
    for _ in 0..options.repeat {
        report("multilevel", &|| Ok(metis(graph, parts, cost)?))?;
    }
    report("ranges", &|| Ok(ranges(graph, parts, cost)?))?;
    if options.plain {
        let (offsets, targets) = adjacency_lists(graph);
        report("plain METIS", &|| {
            let mut part = vec![0; vertex_count as usize];
            ::metis::Graph::new(1, parts as i32, &offsets, &targets)?.part_kway(&mut part)?;
            Ok(part.into_iter().map(i32::cast_unsigned).collect())
        })?;
    }
    Ok(())
}

fn parse_options() -> Outcome<Options> {
    let mut words = std::env::args().skip(1);
    let path = words.next().filter(|word| !word.starts_with('-')).ok_or(USAGE)?;
    let cost = Cost { per_vertex: 24, per_edge: 24 };
    let mut options = Options { path, parts: 8, cost, shuffle: false, repeat: 1, plain: true };
    while let Some(flag) = words.next() {
        let mut value = || words.next().ok_or(USAGE);
        match flag.as_str() {
            "--parts" => options.parts = value()?.parse()?,
            "--repeat" => options.repeat = value()?.parse()?,
            "--shuffle" => options.shuffle = true,
            "--no-plain" => options.plain = false,
            "--cost" => {
                let pair = value()?;
                let (vertex, edge) = pair.split_once(',').ok_or(USAGE)?;
                options.cost = Cost { per_vertex: vertex.parse()?, per_edge: edge.parse()? };
            }
            _ => return Err(USAGE.into()),
        }
    }
    Ok(options)
}

/// The file holds 32-bit words: vertex count, arc count, offsets, targets and perhaps weights.
fn read_egr(path: &str) -> Outcome<(u32, Vec<(u32, u32)>)> {
    let bytes = std::fs::read(path).map_err(|error| format!("{path}: {error}"))?;
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let truncated = || format!("{path} is not a whole .egr file");
    let (&[vertex_count, _], rest) = words.split_first_chunk().ok_or_else(truncated)?;
    let (offsets, targets) =
        rest.split_at_checked(vertex_count as usize + 1).ok_or_else(truncated)?;
    let mut edges = Vec::new();
    for (u, list) in (0..).zip(offsets.windows(2)) {
        let list = targets.get(list[0] as usize..list[1] as usize).ok_or_else(truncated)?;
        edges.extend(list.iter().filter(|&&v| u < v).map(|&v| (u, v)));
    }
    Ok((vertex_count, edges))
}

/// Renumbers the vertices and reorders the edges to match, so that neither has any locality.
fn shuffle(vertex_count: u32, edges: &mut [(u32, u32)]) {
    let mut number: Vec<u32> = (0..vertex_count).collect();
    let mut state = 1u64;
    for last in 1..number.len() {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        number.swap(last, (((state >> 32) * (last as u64 + 1)) >> 32) as usize);
    }
    for edge in edges.iter_mut() {
        let (u, v) = (number[edge.0 as usize], number[edge.1 as usize]);
        *edge = (u.min(v), u.max(v));
    }
    edges.sort_unstable();
}

fn adjacency_lists(graph: EdgeList) -> (Vec<i32>, Vec<i32>) {
    let mut offsets = vec![0; graph.vertex_count as usize + 1];
    graph.u.iter().chain(graph.v).for_each(|&end| offsets[end as usize] += 1);
    (1..offsets.len()).for_each(|vertex| offsets[vertex] += offsets[vertex - 1]);
    let mut targets = vec![0; 2 * graph.u.len()];
    for (&u, &v) in graph.u.iter().zip(graph.v).rev() {
        for (from, to) in [(u, v), (v, u)] {
            offsets[from as usize] -= 1;
            targets[offsets[from as usize] as usize] = to as i32;
        }
    }
    (offsets, targets)
}

fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live timespec.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

/// Asks for huge pages for large blocks, as mst-cluster's own allocator does.
struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

fn advise(block: *mut u8, size: usize) -> *mut u8 {
    if size >= 4 << 20 && !block.is_null() {
        let lead = block.addr() % 4096;
        // SAFETY: the pages are mapped, and this advice changes no contents.
        unsafe { libc::madvise(block.wrapping_sub(lead).cast(), size + lead, libc::MADV_HUGEPAGE) };
    }
    block
}

// SAFETY: every call is passed on to the system allocator unchanged.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advise(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advise(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        advise(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
