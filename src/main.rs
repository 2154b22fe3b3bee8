//! The `vulsmith` command.

// The parser makes many small allocations. This also serves its C code, and is a third faster.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    vulsmith::cli::main()
}
