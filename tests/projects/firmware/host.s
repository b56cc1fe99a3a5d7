@ Asks the debugger, or QEMU, for the service in r0.
    .syntax unified
    .globl call_host
    .thumb_func
call_host:
    bkpt 0xab
    bx lr
