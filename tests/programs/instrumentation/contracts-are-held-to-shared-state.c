// args: --instrument shared-state.json
void disconnect(void), send(void);
//@ ghost int is_connected, visits;

/*@ assigns \nothing; */
void hang_up(void) {
    disconnect(); // violated: assigns
}

void greet(void) {
    send(); // violated: monitor
}

/*@ ensures visits == \old(visits); */ // violated: postcondition
void idle(void) {}
