// args: --instrument interrupts.json --property unreach-call -DNDEBUG
void interrupts_off(void), doze(void);

int main(void) {
    interrupts_off();
    doze(); // violated: monitor
}
