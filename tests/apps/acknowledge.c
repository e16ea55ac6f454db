// acknowledge FILE: makes numbered marks until it is killed or FILE is removed, and keeps in FILE its pid and
// how many of them have returned.
#include <fcntl.h>
#include <roctracer/roctx.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char** words) {
  const int file = open(words[count - 1], O_WRONLY);
  for (int state[2] = {getpid(), 1}; access(words[count - 1], F_OK) == 0; state[1]++) {
    char message[16];
    snprintf(message, sizeof message, "%d", state[1]);
    roctxMarkA(message);
    if (pwrite(file, state, sizeof state, 0) < 0) return 1;
    if (state[1] == 1) (void)!write(STDOUT_FILENO, "ready\n", 6);
    if (state[1] % 16 == 0) usleep(100);
  }
  return 0;
}
