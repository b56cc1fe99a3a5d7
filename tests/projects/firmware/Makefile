# For the Cortex-M4 of QEMU's board mps2-an386. The library has a member in C and one in assembly.
TARGET = --target=thumbv7em-none-eabi -mcpu=cortex-m4 -mfloat-abi=soft
CFLAGS = $(TARGET) -Oz -g -Wall -ffreestanding -ffunction-sections $(LTO)
LDFLAGS = $(TARGET) $(LTO) -fuse-ld=lld -nostdlib -T link.ld -Wl,--gc-sections,-Map=firmware.map,--dependency-file=firmware.d
VPATH = ../c

firmware.elf: start.o libboard.a link.ld
	$(CC) $(LDFLAGS) start.o -L. -lboard -o $@

libboard.a: adler.o host.o
	llvm-ar rc $@ $^

host.o: host.s
	$(CC) $(TARGET) -c $< -o $@
