#include <stdio.h>
#include <stdlib.h>

#define MOST_MARKS 100

static void sort(int marks[], int count) {
  for (int i = 1; i < count; i++) {
    int mark = marks[i];
    int j = i;
    while (j > 0 && marks[j - 1] > mark) {
      marks[j] = marks[j - 1];
      j--;
    }
    marks[j] = mark;
  }
}

static double average(const int marks[], int count) {
  long sum = 0;
  for (int i = 0; i < count; i++)
    sum += marks[i];
  return (double)sum / count;
}

static char grade(int mark) {
  if (mark >= 70)
    return 'A';
  if (mark >= 50)
    return 'B';
  return 'F';
}

int main(void) {
  int count;
  printf("How many marks? ");
  if (scanf("%d", &count) != 1 || count < 1 || count > MOST_MARKS)
    return EXIT_FAILURE;
  int *marks = malloc(count * sizeof *marks);
  if (marks == NULL)
    return EXIT_FAILURE;
  for (int i = 0; i < count; i++)
    scanf("%d", &marks[i]);
  sort(marks, count);

  printf("average: %.1f\n", average(marks, count));
  printf("median: %d\n", marks[count / 2]);
  printf("best grade: %c\n", grade(marks[count - 1]));
  free(marks);
  return 0;
}
