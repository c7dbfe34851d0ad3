// args: --instrument protocol.json --modular
void connect(void), disconnect(void), send(void);
int __VERIFIER_nondet_int(void);

/*@ assigns \nothing; */
void hang_up(void) { disconnect(); } // unknown

int main(void) {
    connect();
    hang_up();
    send(); // violated: monitor // says: finds `is_connected` false
}
