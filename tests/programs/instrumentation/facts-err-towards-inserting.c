// args: --instrument ranges
int unknown_source(void);
#define SET_TWICE(n) (percent = 1, percent = (n))

int percent;

static void set(int value) {
    percent = value; // violated: monitor
}

int main(void) {
    set(5);
    int way = unknown_source();
    if (way == 1) set(-1);
    if (way == 2) SET_TWICE(101); // violated: monitor
    if (way == 3)
        for (percent = 0; unknown_source();) percent += 7; // violated: monitor
    if (way == 4) {
        int local_percent = way * way * way * way; // violated: monitor
    }
}
