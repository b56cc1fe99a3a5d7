#![no_std]
#![no_main]

const RECEIVED: *const [u8; 32] = 0x4000_0000 as _;
const SEND: *mut u32 = 0x4000_0020 as _;

#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    loop {
        unsafe { SEND.write_volatile(adler::adler(&RECEIVED.read_volatile())) }
    }
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
