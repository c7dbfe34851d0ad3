#include <assert.h>

static int is_connected;

void set(int state) { is_connected = state; }
void expect_connection(void) { assert(is_connected); }
