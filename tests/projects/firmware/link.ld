/* The board has RAM at 0, and QEMU loads the data in place. */
MEMORY { RAM (rwx) : ORIGIN = 0, LENGTH = 64K }
ENTRY(reset)
SECTIONS {
    .vectors : { KEEP(*(.vectors)) } >RAM
    .host : { ./libboard.a:host.o(.text) } >RAM
    .text : { *(.text .text.*) } >RAM
    .rodata : { *(.rodata .rodata.*) } >RAM
    .init_array : { constructors = .; KEEP(*(.init_array)) constructors_end = .; } >RAM
    .data : { *(.data .data.* .bss .bss.*) } >RAM
    /DISCARD/ : { *(.ARM.exidx*) }
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
