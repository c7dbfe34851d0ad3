// A snippet's variable that is assigned and never declared is an int.
i = 0;
while (i < 100)
  i++;
assert(i == 100);
