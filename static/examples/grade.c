// A letter grade from two marks out of 100.
char grade(int exam, int homework) {
    char letters[10] = {'F','F','F','F','F',
                        'F','D','C','B','A'};
    if (exam < 0 || exam > 100)
        return '?';
    if (homework < 0 || homework > 100)
        return '?';
    int score = (3 * exam + homework) / 4;
    int band = score / 10;
    return letters[band];
}
