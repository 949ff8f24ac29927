//! Tests of what the public API cannot reach. They are compiled into the library's own tests.

mod communicators;
#[allow(dead_code, reason = "the suite uses the rest")]
#[path = "../stand_ins/mod.rs"]
mod stand_ins;
mod teams;
