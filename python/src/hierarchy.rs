//! HDBSCAN's condensed tree, for the estimator.

use std::sync::Arc;

use mst_cluster::{CondensedTree, Hdbscan, Neighbours};
use pyo3::prelude::*;

use crate::arrays::{ForestColumns, Lent};
use crate::background;
use crate::outputs::{Memory, vector};

#[pyclass(frozen)]
pub struct Hierarchy(Arc<CondensedTree>);

impl Hierarchy {
    pub fn new(
        py: Python,
        columns: ForestColumns,
        cores: Option<Lent<f64>>,
        settings: Hdbscan,
    ) -> PyResult<Self> {
        let work = move |_| CondensedTree::new(&columns.forest()?, cores.as_deref(), settings);
        Ok(Self(background::run(py, None, work)?.into()))
    }

    fn neighbours(&self, (index, distance): (Lent<u32>, Lent<f64>)) -> Neighbours {
        let k = self.0.neighbours_needed();
        Neighbours { k, index: index.to_vec(), distance: distance.to_vec() }
    }
}

#[pymethods]
impl Hierarchy {
    fn neighbours_needed(&self) -> usize {
        self.0.neighbours_needed()
    }

    /// The parents, children, densities and sizes.
    fn columns(&self) -> [Memory; 4] {
        let rows = self.0.rows().into_iter().map(|it| (it.parent, it.child, it.density, it.size));
        let (parents, children, densities, sizes) = rows.collect();
        [vector(parents), vector(children), vector(densities), vector(sizes)]
    }

    fn selected(&self) -> Memory {
        vector(self.0.selected())
    }

    fn exemplars(&self) -> Vec<Memory> {
        self.0.exemplars().into_iter().map(vector).collect()
    }

    fn predict(&self, py: Python, near: (Lent<u32>, Lent<f64>)) -> PyResult<[Memory; 2]> {
        let (near, tree) = (self.neighbours(near), self.0.clone());
        let (labels, probabilities) = background::run(py, None, move |_| tree.predict(&near))?;
        Ok([vector(labels), vector(probabilities)])
    }

    fn memberships(
        &self,
        py: Python,
        near: (Lent<u32>, Lent<f64>),
        distances: Lent<f64>,
    ) -> PyResult<Memory> {
        let (near, tree, mut values) = (self.neighbours(near), self.0.clone(), distances.to_vec());
        background::run(py, None, move |_| {
            tree.memberships(&near, &mut values).map(|()| vector(values))
        })
    }
}
