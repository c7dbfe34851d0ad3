// args: --instrument interrupts.json --engine absint
void interrupts_off(void), doze(void);

/*@ assigns \nothing; */
void wait(void) {
    doze(); // unknown
}

int main(void) {
    interrupts_off();
    wait();
}
