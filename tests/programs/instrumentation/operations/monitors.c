#include <invar/monitor.h>

extern int budget;
static size_t in_use;

void begin(void) { in_use = 1; }
void expect_even(int value) { assert(value % 2 == 0); }
void expect_small(long value) { monitor_assert(value < 10, "this is too large", value); }
void expect_narrow(size_t size) { monitor_assert(size <= 4, "this is too wide", size); }
void refuse(int line) { monitor_fail("the secret is read", line); }

void allocated(void *block, size_t size) {
    assert(monitor_block_size(block) == size);
    in_use += size;
    monitor_assert(in_use <= budget, "this is over the budget", in_use);
}

void freed(void *block) { in_use -= monitor_block_size(block); }
