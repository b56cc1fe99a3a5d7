fn main() {
    let text = std::io::read_to_string(std::io::stdin()).unwrap();
    let sum: u32 = itoa::Buffer::new().format(adler::adler(text.as_bytes())).parse().unwrap();
    println!("{sum:0width$x}", width = env!("DIGITS").parse().unwrap());
}
