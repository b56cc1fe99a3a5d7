CFLAGS = -O2 -g -Wall -MMD -MP

checksum: main.o adler.o
	$(CC) $(LDFLAGS) $^ -o $@

-include main.d adler.d
