int main(void) {
    int x = 1 // error: missing `;`
    return x;
}
