//! The texts among a point set's cells. Hamming's distance only compares cells, so a number of its
//! own stands for each text. It lies halfway between two negative integers.

use std::collections::HashMap;

use rayon::prelude::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Texts(HashMap<Box<[u8]>, usize>);

impl Texts {
    pub fn value_of(&mut self, text: &[u8]) -> f64 {
        let next = self.0.len();
        let known = self.0.get(text).copied();
        -0.5 - known.unwrap_or_else(|| *self.0.entry(text.into()).or_insert(next)) as f64
    }

    /// The number of the text that a cell stands for, from 0, unless it is an integer or missing.
    #[inline]
    pub fn number_of(value: f64) -> Option<usize> {
        (value < 0.0 && value != value as i64 as f64).then_some(-value as usize)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In the order of their numbers.
    pub fn listed(&self) -> Vec<&[u8]> {
        let mut texts = vec![&[][..]; self.0.len()];
        self.0.iter().for_each(|(text, &number)| texts[number] = text);
        texts
    }

    /// Makes `values`, which stand for the `other` texts, stand for these.
    pub fn absorb(&mut self, other: &Self, values: &mut [f64]) {
        let ours = Vec::from_iter(other.listed().into_iter().map(|text| self.value_of(text)));
        Self::replace(values, &ours);
    }

    /// Gives each cell that stands for a text that text's entry of `new`.
    pub fn replace(values: &mut [f64], new: &[f64]) {
        let replace = |value: &mut f64| {
            *value = Self::number_of(*value).and_then(|it| new.get(it)).copied().unwrap_or(*value)
        };
        if !new.is_empty() {
            values.par_chunks_mut(1 << 16).for_each(|values| values.iter_mut().for_each(replace));
        }
    }
}
