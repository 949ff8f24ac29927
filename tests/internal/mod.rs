//! Tests of what the public API cannot reach. They are compiled into the library's own tests.

mod teams;
