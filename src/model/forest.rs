//! A spanning forest, in the input's terms.

use super::{Total, Weight, Weights};

/// Which forest is wanted. Either way, ties go to the earlier edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// The least total weight.
    #[default]
    Minimum,
    /// The greatest.
    Maximum,
}

impl Goal {
    /// An integer that is less for the preferred weight.
    #[inline]
    pub(crate) fn key(self, weight: impl Weight) -> u64 {
        match self {
            Self::Minimum => weight.order_key(),
            Self::Maximum => !weight.order_key(),
        }
    }
}

/// A spanning forest, as a column for each property of its edges.
#[derive(Clone, Debug, PartialEq)]
pub struct Forest {
    /// Whether it is the lightest or the heaviest.
    pub goal: Goal,
    /// Each edge's first end.
    pub u: Vec<u32>,
    /// Each edge's second end.
    pub v: Vec<u32>,
    /// Each edge's weight, or the distance between its points.
    pub weights: Weights<'static>,
    /// The position of each edge in the input, ascending. For points it is the pair's position
    /// in SciPy's condensed distance matrix.
    pub records: Vec<u64>,
    /// The component of each vertex, numbered in order of lowest vertex.
    pub components: Vec<u32>,
}

impl Forest {
    /// The sum of the weights.
    pub fn total_weight(&self) -> Total {
        self.weights.total()
    }

    /// The vertices as leaves are plucked, so that each tree's centre comes last, and each one's parent and edge.
    pub(crate) fn order_from_leaves(&self) -> (Vec<usize>, Vec<Option<(usize, usize)>>) {
        let (count, ends) =
            (self.components.len(), |edge: usize| [self.u[edge] as usize, self.v[edge] as usize]);
        // Once a vertex has one edge left, the XOR of its edges is that one.
        let (mut degrees, mut edges) = (vec![0u32; count], vec![0; count]);
        for (edge, end) in (0..self.u.len()).flat_map(|edge| ends(edge).map(|end| (edge, end))) {
            (degrees[end], edges[end]) = (degrees[end] + 1, edges[end] ^ edge);
        }
        let (mut order, mut parents) =
            (Vec::from_iter((0..count).filter(|&it| degrees[it] <= 1)), vec![None; count]);
        for place in 0..count {
            let (vertex, edge) = (order[place], edges[order[place]]);
            if degrees[vertex] == 1 {
                let parent = ends(edge)[0] + ends(edge)[1] - vertex;
                parents[vertex] = Some((parent, edge));
                (degrees[parent], edges[parent]) = (degrees[parent] - 1, edges[parent] ^ edge);
                order.extend((degrees[parent] == 1).then_some(parent));
            }
        }
        (order, parents)
    }
}
