// Nested loops, with bounds that depend on
// the input and on each other.
int table[20][20];

void fill_triangle(int n) {
    if (n > 20)
        n = 20;
    for (int row = 0; row < n; row++) {
        for (int col = 0; col <= row; col++)
            table[row][col] = row * col;
    }
}
