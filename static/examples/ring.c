// A ring buffer that runs for ever. No test
// can cover that, but an invariant does.
int sensor(void);

int main(void) {
    int samples[16] = {0};
    int next = 0;
    while (1) {
        samples[next] = sensor();
        next++;
        if (next == 16)
            next = 0;
    }
}
