//! The types of the bindings that build/bindings.rs writes: a step or a kernel, tied to its arguments.
//!
//! A step takes the struct that its header names, with arrays of the types that it names:
//!
//! ```
//! # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/internal/bindings.rs"));
//! # fn main() {
//! let mut values = [0u32; 4];
//! let indices = ViewMut::of_mut(&mut values);
//! count_up.parameter(4, &ListIndicesArgs { indices, ..Default::default() }, false);
//! # }
//! ```
//!
//! Another step's struct does not compile:
//!
//! ```compile_fail,E0308
//! # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/internal/bindings.rs"));
//! # fn main() {
//! let mut values = [0u32; 4];
//! let links = ViewMut::of_mut(&mut values);
//! count_up.parameter(4, &ClimbArgs { links, ..Default::default() }, false);
//! # }
//! ```
//!
//! Nor does a read-only array where the step writes:
//!
//! ```compile_fail,E0308
//! # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/internal/bindings.rs"));
//! # fn main() {
//! let indices = View::of(&[0u32; 4]);
//! count_up.parameter(4, &ListIndicesArgs { indices, ..Default::default() }, false);
//! # }
//! ```
//!
//! Nor does an array that has been freed:
//!
//! ```compile_fail,E0505
//! # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/internal/bindings.rs"));
//! # fn main() {
//! let mut values = vec![0u32; 4];
//! let indices = ViewMut::of_mut(&mut values);
//! drop(values);
//! count_up.parameter(4, &ListIndicesArgs { indices, ..Default::default() }, false);
//! # }
//! ```

use std::marker::PhantomData;

use super::view::Span;

/// A file of kernels/ptx, and its variants.
pub struct Variants {
    pub ptx: &'static str,
    /// The same kernels for compute capability 8.0 and later, where its instructions pay.
    pub ptx_80: Option<&'static str>,
    /// And with the instructions that only 9.0 has.
    pub ptx_90a: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub struct Module {
    pub(super) name: &'static str,
    /// A `static`, since the text of a constant is copied into each unit of code that uses it.
    pub(super) variants: &'static Variants,
}

impl Module {
    /// # Safety
    /// No other PTX has this name, and the callers of its steps and kernels keep their headers' conditions.
    pub const unsafe fn new(name: &'static str, variants: &'static Variants) -> Self {
        Self { name, variants }
    }
}

/// The struct that a step or a kernel takes, apart from the lifetime of its arrays.
pub trait Arguments {
    type Borrowing<'a>: Pack;
}

pub type CpuFunction = unsafe extern "C" fn(a: *const u64, first: u64, end: u64, flags: *mut u64);

/// A step of kernels/common/steps.h, which either back end runs.
pub struct Step<A: Arguments, const RETURNS_FLAGS: bool = false> {
    pub(super) module: Module,
    pub(super) name: &'static str,
    /// For any processor, and for one with AVX2.
    pub(super) on_cpu: [CpuFunction; 2],
    /// Panics if an array that the step indexes by its item is too short for so many items.
    check: fn(&A::Borrowing<'_>, usize),
}

impl<A: Arguments, const RETURNS_FLAGS: bool> Clone for Step<A, RETURNS_FLAGS> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: Arguments, const RETURNS_FLAGS: bool> Copy for Step<A, RETURNS_FLAGS> {}

pub type FlagStep<A> = Step<A, true>;

impl<A: Arguments, const RETURNS_FLAGS: bool> Step<A, RETURNS_FLAGS> {
    /// # Safety
    /// The kernel of this name and both functions take an `A`, and return flags if this type says so.
    /// Whoever can name the step keeps the conditions of its header.
    pub const unsafe fn new(
        module: Module,
        name: &'static str,
        on_cpu: [CpuFunction; 2],
        check: fn(&A::Borrowing<'_>, usize),
    ) -> Self {
        Self { module, name, on_cpu, check }
    }

    /// Checks the arguments, and lays them out for the step.
    pub fn parameter(
        &self,
        items: usize,
        arguments: &A::Borrowing<'_>,
        for_gpu: bool,
    ) -> Parameter {
        (self.check)(arguments, items);
        Parameter::of(arguments, for_gpu)
    }
}

/// A kernel that is written for a GPU alone.
pub struct Kernel<A> {
    pub(super) module: Module,
    pub(super) name: &'static str,
    /// The threads of a block, from its launch bounds.
    pub(super) block: u32,
    arguments: PhantomData<fn(A)>,
}

impl<A> Kernel<A> {
    /// # Safety
    /// The kernel of this name takes an `A`. Whoever can name it keeps the conditions of its header.
    pub const unsafe fn new(module: Module, name: &'static str, block: u32) -> Self {
        Self { module, name, block, arguments: PhantomData }
    }
}

/// Arguments as C lays them out.
#[repr(C)]
pub struct Parameter {
    pub(super) words: [u64; 64],
    bytes: usize,
    for_gpu: bool,
}

impl Parameter {
    pub(super) fn of(arguments: &impl Pack, for_gpu: bool) -> Self {
        let mut parameter = Self { words: [0; 64], bytes: 0, for_gpu };
        arguments.pack(&mut parameter);
        parameter
    }

    /// A struct with a pointer starts and ends at a whole word.
    pub fn align(&mut self) {
        self.bytes = self.bytes.next_multiple_of(size_of::<u64>());
    }

    fn push(&mut self, number: &[u8]) {
        let start = self.bytes.next_multiple_of(number.len());
        self.bytes = start + number.len();
        bytemuck::bytes_of_mut(&mut self.words)[start..self.bytes].copy_from_slice(number);
    }
}

/// What can be a field of a step's arguments.
pub trait Pack {
    fn pack(&self, to: &mut Parameter);
}

macro_rules! pack_numbers {
    ($($type:ty),*) => {
        $(impl Pack for $type {
            fn pack(&self, to: &mut Parameter) {
                to.push(&self.to_ne_bytes());
            }
        })*
    };
}
pack_numbers!(u32, i32, u64, i64, f32, f64);

impl<T: Pack, const COUNT: usize> Pack for [T; COUNT] {
    fn pack(&self, to: &mut Parameter) {
        self.iter().for_each(|it| it.pack(to));
    }
}

impl<T, Access> Pack for Span<'_, T, Access> {
    fn pack(&self, to: &mut Parameter) {
        assert!(self.len() == 0 || self.is_on_gpu() == to.for_gpu, "an array is on another device");
        self.address().pack(to);
    }
}
