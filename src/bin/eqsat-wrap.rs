//! The `eqsat-wrap` program.

fn main() -> std::process::ExitCode {
    eqsat_opt::launcher::main()
}
