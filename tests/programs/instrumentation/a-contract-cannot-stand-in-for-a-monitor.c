// args: --instrument protocol.json --engine absint
void connect(void), disconnect(void), send(void);
int __VERIFIER_nondet_int(void);

/*@ assigns \nothing; */
void hang_up(void) { disconnect(); }

int main(void) {
    connect();
    hang_up();
    send(); // unknown
}
