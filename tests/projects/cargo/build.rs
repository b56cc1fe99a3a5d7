fn main() {
    println!("cargo::rustc-env=DIGITS=8");
}
