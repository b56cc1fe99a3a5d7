// Loops as programs have them. With sanitizers they are full of checks, some of which cannot fail.
typedef __SIZE_TYPE__ size_t;

int table[256];

void insertion_sort(int n) {
    if (n > 256) return;
    for (int i = 1; i < n; i++) {
        int item = table[i], j = i;
        while (j > 0 && table[j - 1] > item) {
            table[j] = table[j - 1];
            j--;
        }
        table[j] = item;
    }
}

int binary_search(int wanted, unsigned count) {
    if (count > 256) return -1;
    unsigned low = 0, high = count;
    while (low < high) {
        unsigned middle = low + (high - low) / 2;
        if (table[middle] == wanted) return middle;
        if (table[middle] < wanted) low = middle + 1;
        else high = middle;
    }
    return -1;
}

int keep_positive(const int *values, int count) {
    int kept = 0;
    if (count > 256) return 0;
    for (int i = 0; i < count; i++)
        if (values[i] > 0) table[kept++] = values[i];
    return kept;
}

int count_lines(const char *text, int length) {
    int lines = 0;
    for (int i = 0; i < length; i++)
        if (text[i] == '\n') lines++;
    return lines;
}

int run_lengths(const unsigned char *in, int length, unsigned char *out) {
    int written = 0;
    for (int at = 0; at < length;) {
        int run = 1;
        while (run < 255 && run < length - at && in[at + run] == in[at]) run++;
        out[written++] = run;
        out[written++] = in[at];
        at += run;
    }
    return written;
}

void reverse(int count) {
    if (count < 1 || count > 256) return;
    for (int low = 0, high = count - 1; low < high; low++, high--) {
        int item = table[low];
        table[low] = table[high];
        table[high] = item;
    }
}

void sift_down(int at, int count) {
    if (at < 0 || count > 256) return;
    while (at < count / 2) {
        int child = 2 * at + 1;
        if (child + 1 < count && table[child + 1] > table[child]) child++;
        if (table[at] >= table[child]) return;
        int item = table[at];
        table[at] = table[child];
        table[child] = item;
        at = child;
    }
}

int sum_of_block(const unsigned char *block) {
    int sum = 0;
    for (int row = 0; row < 64; row++) sum += block[row];
    return sum;
}

size_t trimmed_length(const char *text, size_t length) {
    size_t end = length;
    while (end > 0 && text[end - 1] == ' ') end--;
    if (end > length) __builtin_trap();
    return end;
}

int *find(int *first, unsigned count, int wanted) {
    int *last = first + count;
    for (int *at = first; at != last; at++) {
        if (at < first || at >= last) __builtin_trap();
        if (*at == wanted) return at;
    }
    return last;
}

int read_digits(const char *text) {
    int value = 0;
    for (int digits = 0; *text >= '0' && *text <= '9'; text++) {
        if (++digits == 9) break;
        value = value * 10 + (*text - '0');
    }
    return value;
}
