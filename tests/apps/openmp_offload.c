// Three target regions, each of which moves 4,000 bytes there and back.
#include <omp.h>
#include <stdio.h>

int main(void) {
  int values[1000] = {0};
  for (int round = 0; round < 3; round++) {
#pragma omp target teams distribute parallel for map(tofrom : values) num_teams(1) thread_limit(2)
    for (int index = 0; index < 1000; index++) values[index]++;
  }
  printf("%d\n", values[999]);
}
