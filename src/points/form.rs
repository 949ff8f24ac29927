//! Giving the shards of all ranks one form, so that their rows can be compared.

use serde::{Deserialize, Serialize};

use super::Space;
use super::array::Encoding;
use super::kernels::MOST_TREE_DIMENSIONS;
use crate::Result;

/// What a rank has made of its own rows.
#[derive(Clone, Serialize, Deserialize)]
pub struct Form {
    is_f64: bool,
    /// The power of two that they were multiplied by, and the bits of the sides of their box.
    scaling: (i32, Vec<u64>),
}

impl Space<'_> {
    /// Whether points with so many coordinates are split into domains.
    pub fn has_domains(dimensions: usize) -> bool {
        dimensions <= MOST_TREE_DIMENSIONS
    }

    pub fn form(&self) -> Form {
        Form { is_f64: self.array.encoding == Encoding::F64, scaling: self.scaling() }
    }

    /// In the form that all these can take, unless they were scaled or wrapped in different ways.
    pub fn in_common_form(self, forms: &[Form]) -> Result<Option<Self>> {
        if forms.iter().any(|it| it.scaling != forms[0].scaling) {
            return Ok(None);
        }
        let is_too_narrow = !self.form().is_f64 && forms.iter().any(|it| it.is_f64);
        Ok(Some(if is_too_narrow { self.with(self.array.scaled(0)?) } else { self }))
    }
}
