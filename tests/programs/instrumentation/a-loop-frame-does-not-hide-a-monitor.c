// args: --instrument protocol.json --engine absint
void connect(void), disconnect(void), send(void);

int main(void) {
    connect();
    /*@ loop invariant 0 <= i <= 10; loop assigns i; */
    for (int i = 0; i < 10; i++)
        if (i == 7) disconnect();
    send(); // unknown
}
