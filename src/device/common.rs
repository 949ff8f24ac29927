//! The bindings of kernels/common.

include!(concat!(env!("OUT_DIR"), "/common.rs"));
