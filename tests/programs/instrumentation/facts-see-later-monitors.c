// args: --instrument facts-see-later-monitors.json
void use(int), lend(const int *);

int main(void) {
    int cell = 1;
    use(cell);
    lend(&cell);
    use(cell); // violated: monitor
}
