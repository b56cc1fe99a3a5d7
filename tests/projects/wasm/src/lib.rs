#![no_std]

static mut TEXT: [u8; 100] = [0; 100];

#[unsafe(no_mangle)]
extern "C" fn buffer() -> *mut u8 {
    (&raw mut TEXT).cast()
}

#[unsafe(no_mangle)]
extern "C" fn checksum(length: usize) -> u32 {
    adler::adler(unsafe { core::slice::from_raw_parts(buffer(), length) })
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
