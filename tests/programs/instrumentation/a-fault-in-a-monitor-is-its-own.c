// args: --instrument faulty.json
void tick(void);

int main(void) {
    tick();
    tick();
    tick(); // violated: monitor // says: in the monitor `note`
}
