#![no_std]

#[inline(never)]
pub fn adler(text: &[u8]) -> u32 {
    let (mut low, mut high) = (1, 0);
    for &byte in text {
        low = (low + u32::from(byte)) % 65521;
        high = (high + low) % 65521;
    }
    high << 16 | low
}
