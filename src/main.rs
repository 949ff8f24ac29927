use std::process::ExitCode;

use mst_cluster::memory::HugePageAllocator;

#[global_allocator]
static ALLOCATOR: HugePageAllocator = HugePageAllocator;

fn main() -> ExitCode {
    mst_cluster::cli::main(std::env::args_os()).into()
}
