#define N 10;
int a[N]; // error: the macro `N` puts a `;` here
