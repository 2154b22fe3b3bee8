//! The `vulsmith` command.

// Rows, tokens and trees are many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    vulsmith::cli::main(std::env::args_os()).into()
}
