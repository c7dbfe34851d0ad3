// args: --instrument shared-state.json --modular
void connect(void), disconnect(void), send(void);
//@ ghost int is_connected, visits;

/*@ assigns is_connected; ensures is_connected; */
void dial(void) { connect(); }

/*@ requires is_connected; assigns \nothing; */
void greet(void) { send(); }

int main(void) {
    dial();
    greet();
    send();
    disconnect();
}
