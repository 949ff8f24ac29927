//! Records of several stretches, brought to one numbering of vertices and one type of weight.

use rayon::prelude::*;

use super::arcs::Arcs;
use super::numbering::{rank_ids, rank_names};
use crate::io::limits;
use crate::io::text::Number;
use crate::model::{Label, Labels, Weights};

/// The vertices that some records have.
#[derive(Clone, PartialEq)]
pub struct Vertices {
    pub count: u32,
    pub labels: Labels,
}

/// For each vertex of a set. None if they stay as they are.
type NewNumbers = Option<Vec<u32>>;

impl Vertices {
    /// All of them in order, and for each of `sets` its vertices' new numbers.
    pub fn unite(mut sets: Vec<Self>) -> Result<(Self, Vec<NewNumbers>), String> {
        let largest = (0..sets.len()).max_by_key(|&it| sets[it].count).expect("there is a set");
        // Consecutive labels are equal whatever their count, and the longest has the others.
        if sets.iter().all(|set| set.count == 0 || set.labels == sets[largest].labels) {
            let numbers = vec![None; sets.len()];
            return Ok((sets.swap_remove(largest), numbers));
        }
        let (count, labels, numbers) = match Self::ids(&sets).map(|ids| rank_ids(&ids)) {
            Some((ids, numbers)) => (ids.len(), Labels::of_ids(ids), numbers),
            None => {
                let (names, numbers) =
                    rank_names(Self::each(&sets).map(|label| label.to_string()).collect());
                (names.len(), Labels::Names(names), numbers)
            }
        };
        limits::check_sizes(count as u64, 0)?;
        let mut rest = &numbers[..];
        let numbers =
            sets.iter().map(|set| rest.split_off(..set.count as usize).map(<[_]>::to_vec));
        Ok((Self { count: count as u32, labels }, numbers.collect()))
    }

    /// The names of all the sets, one after another.
    pub fn labels_in_turn(sets: &[Self]) -> Labels {
        match Self::ids(sets) {
            Some(ids) => Labels::of_ids(ids),
            None => Labels::Names(Self::each(sets).map(|label| label.to_string()).collect()),
        }
    }

    fn each(sets: &[Self]) -> impl Iterator<Item = Label<'_>> {
        sets.iter().flat_map(|set| (0..set.count).map(|vertex| set.labels.of(vertex)))
    }

    /// None if any has a name.
    fn ids(sets: &[Self]) -> Option<Vec<i64>> {
        Self::each(sets)
            .map(|it| if let Label::Integer(id) = it { Some(id) } else { None })
            .collect()
    }

    /// For another process. No name has a NUL byte.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (kind, body): (u32, Vec<u8>) = match &self.labels {
            Labels::Consecutive { first_id } => (0, first_id.to_ne_bytes().into()),
            Labels::Integers(ids) => (1, bytemuck::pod_collect_to_vec(ids)),
            Labels::Names(names) => (2, names.join("\0").into()),
        };
        [bytemuck::cast_slice(&[kind, self.count]), &body[..]].concat()
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        let ([kind, count], body) =
            (bytemuck::pod_read_unaligned::<[u32; 2]>(&bytes[..8]), &bytes[8..]);
        let labels = match kind {
            0 => Labels::Consecutive { first_id: bytemuck::pod_read_unaligned(body) },
            1 => Labels::Integers(bytemuck::pod_collect_to_vec(body)),
            _ => Labels::Names(
                String::from_utf8_lossy(body).split('\0').map(str::to_owned).collect(),
            ),
        };
        Self { count, labels }
    }
}

/// Some of a file's records, in order.
pub struct Shard {
    pub arcs: Arcs,
    pub first_record: u64,
    /// Each arc's record. Without these, they count from `first_record`.
    pub records: Vec<u64>,
}

impl Shard {
    pub fn new(arcs: Arcs, first_record: u64) -> Self {
        Self { arcs, first_record, records: Vec::new() }
    }

    pub fn empty() -> Self {
        Self::new(
            Arcs::between_ids(Vec::new(), Vec::new(), Vec::new(), Weights::U32(Vec::new().into())),
            0,
        )
    }

    /// Leaves the arcs without their labels, until [`Self::put_vertices`].
    pub fn take_vertices(&mut self) -> Vertices {
        let labels = std::mem::replace(&mut self.arcs.labels, Labels::Consecutive { first_id: 0 });
        Vertices { count: self.arcs.vertex_count, labels }
    }

    pub fn put_vertices(&mut self, Vertices { count, labels }: Vertices, numbers: Option<&[u32]>) {
        match numbers {
            Some(numbers) => self.arcs.renumber(numbers, count, labels),
            None => (self.arcs.vertex_count, self.arcs.labels) = (count, labels),
        }
    }

    pub fn list_records(&mut self) {
        if self.records.is_empty() {
            self.records = (0..self.arcs.u.len())
                .into_par_iter()
                .map(|arc| self.first_record + arc as u64)
                .collect();
        }
    }

    pub fn weight_width(&self) -> u8 {
        self.arcs.weights.width()
    }

    pub fn widen_weights(&mut self, width: u8) -> Result<(), String> {
        let exact = |&weight: &i64| {
            Number::Integer(weight)
                .exact_f64()
                .ok_or_else(|| super::fill::inexact(weight, 0).cause.text)
        };
        self.arcs.weights = match (&self.arcs.weights, width) {
            (Weights::U32(all), 1) => {
                Weights::I64(all.par_iter().map(|&it| it.into()).collect::<Vec<_>>().into())
            }
            (Weights::U32(all), 2) => {
                Weights::F64(all.par_iter().map(|&it| it.into()).collect::<Vec<_>>().into())
            }
            (Weights::I64(all), 2) => {
                Weights::F64(all.iter().map(exact).collect::<Result<Vec<_>, _>>()?.into())
            }
            _ => return Ok(()),
        };
        Ok(())
    }

    /// The arcs of several files in turn.
    pub fn joined(files: Vec<Arcs>) -> Result<Arcs, String> {
        let mut files = Vec::from_iter(files.into_iter().map(|arcs| Self::new(arcs, 0)));
        files.push(Self::empty());
        let (vertices, numbers) =
            Vertices::unite(files.iter_mut().map(Self::take_vertices).collect())?;
        let (mut all, width) =
            (Self::empty(), files.iter().map(Self::weight_width).max().unwrap_or(0));
        all.widen_weights(width)?;
        for (mut file, numbers) in files.into_iter().zip(numbers) {
            file.put_vertices(
                Vertices { labels: all.arcs.labels.clone(), ..vertices },
                numbers.as_deref(),
            );
            file.widen_weights(width)?;
            all.extend_arcs(file.arcs);
        }
        all.put_vertices(vertices, None);
        Ok(all.arcs)
    }

    /// `later` has later records.
    pub fn append(mut self, mut later: Self) -> Result<Self, String> {
        let (vertices, numbers) =
            Vertices::unite(vec![self.take_vertices(), later.take_vertices()])?;
        later.put_vertices(
            Vertices { labels: later.arcs.labels.clone(), ..vertices },
            numbers[1].as_deref(),
        );
        self.put_vertices(vertices, numbers[0].as_deref());
        let width = self.weight_width().max(later.weight_width());
        self.widen_weights(width).and(later.widen_weights(width))?;
        if self.arcs.u.is_empty() {
            later.arcs.labels = self.arcs.labels;
            return Ok(later);
        }
        self.list_records();
        later.list_records();
        extend(&mut self.records, later.records);
        self.extend_arcs(later.arcs);
        Ok(self)
    }

    fn extend_arcs(&mut self, later: Arcs) {
        extend(&mut self.arcs.u, later.u);
        extend(&mut self.arcs.v, later.v);
        match (&mut self.arcs.weights, later.weights) {
            (Weights::U32(own), Weights::U32(more)) => extend(own.to_mut(), more.into_owned()),
            (Weights::I64(own), Weights::I64(more)) => extend(own.to_mut(), more.into_owned()),
            (Weights::F64(own), Weights::F64(more)) => extend(own.to_mut(), more.into_owned()),
            _ => unreachable!("both have the wider type"),
        }
    }
}

fn extend<T: Send>(values: &mut Vec<T>, more: Vec<T>) {
    values.reserve_exact(more.len());
    values.par_extend(more);
}
