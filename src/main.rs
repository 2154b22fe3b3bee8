//! The `vulsmith` command.

// The parser makes many small allocations. This allocator serves its C code too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    vulsmith::cli::main()
}
