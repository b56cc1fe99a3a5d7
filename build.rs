//! The files in `rules/` are embedded in the program, so a change to them calls for a new build.

fn main() {
    println!("cargo::rerun-if-changed=rules");
}
