//! The `eqsat-opt` program.

fn main() -> std::process::ExitCode {
    eqsat_opt::cli::main()
}
