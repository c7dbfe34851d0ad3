int main(void) {
    uint8_t byte = 0; // error: #include <stdint.h>
}
