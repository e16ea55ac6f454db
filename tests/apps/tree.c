// tree NODE: does the steps on that line of the file "plan", which tests/support/programs/random-trees.ts
// writes. Each mark goes to the file "log" once its call has returned.
#define _GNU_SOURCE
#include <fcntl.h>
#include <roctracer/roctx.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(word) (strcmp(verb, word) == 0)

static char* self;
static char* no_variables[] = {NULL};
static char* own_preload[] = {"LD_PRELOAD=libm.so.6", "A=b", "LD_PRELOAD=libdl.so.2", NULL};

static void play(int node);

static void mark(int node, int count) {
  static int marks;
  const int log = open("log", O_WRONLY | O_APPEND | O_CREAT, 0666);
  for (char text[32]; count--;) {
    sprintf(text, "%d.%d", node, marks++);
    roctxMarkA(text);
    dprintf(log, "%s\n", text);
  }
  close(log);
}

static void become(const char* verb, char** argv) {
  if (IS("execv")) execv(self, argv);
  if (IS("execvp")) execvp(self, argv);
  if (IS("execl")) execl(self, self, argv[1], NULL);
  if (IS("execlp")) execlp(self, self, argv[1], NULL);
  if (IS("execle")) execle(self, self, argv[1], NULL, own_preload);
  if (IS("execve")) execve(self, argv, no_variables);
  if (IS("execvpe")) execvpe(self, argv, own_preload);
  if (IS("fexecve")) fexecve(open(self, O_RDONLY | O_CLOEXEC), argv, no_variables);
  if (IS("execveat")) execveat(AT_FDCWD, self, argv, own_preload, 0);
  if (IS("SYS_execve")) syscall(SYS_execve, self, argv, no_variables);
  if (IS("SYS_execveat")) syscall(SYS_execveat, AT_FDCWD, self, argv, own_preload, 0);
  if (IS("env")) execlp("env", "env", "-i", self, argv[1], NULL);
  if (IS("unshare")) execlp("unshare", "unshare", "--map-current-user", "--ipc", self, argv[1], NULL);
  dprintf(2, "tree: %s failed: %m\n", verb);
  _exit(127);
}

static pid_t start(const char* verb, int node, char** argv) {
  pid_t pid = 0;
  char command[32 + strlen(self)];
  sprintf(command, "'%s' %d", self, node);
  if (IS("fork") && !(pid = fork())) play(node);
  if (IS("_Fork") && !(pid = _Fork())) play(node);
  if (IS("SYS_fork") && !(pid = syscall(SYS_fork))) play(node);
  if (IS("posix_spawn")) posix_spawn(&pid, self, NULL, NULL, argv, no_variables);
  if (IS("posix_spawnp")) posix_spawnp(&pid, self, NULL, NULL, argv, environ);
  if (IS("system") && system(command) < 0) abort();
  if (IS("popen")) pclose(popen(command, "w"));
  if (!IS("vfork")) return pid;
  const pid_t child = vfork();
  if (!child) execve(self, argv, own_preload), _exit(127);
  return child;
}

static void play(int node) {
  char line[1024], verb[16], way[32], number[16];
  FILE* plan = fopen("plan", "re");
  for (int index = 0; index <= node; index++)
    if (!fgets(line, sizeof line, plan)) abort();
  fclose(plan);
  pid_t child = 0;
  int value, length;
  for (char* at = line; sscanf(at, "%15s %31s %d%n", verb, way, &value, &length) == 3; at += length) {
    sprintf(number, "%d", value);
    char* argv[] = {self, number, NULL};
    if (IS("mark")) mark(node, value);
    if (IS("clearenv")) clearenv();
    if (IS("unsetenv")) unsetenv(way);
    if (IS("preload")) setenv("LD_PRELOAD", way, 1);
    if (IS("miss")) execve("/missing", argv, no_variables);
    if (IS("start")) child = start(way, value, argv);
    if (IS("become")) become(way, argv);
    if (IS("nap")) usleep(value);
    // An idle process makes a file, so that it is not stopped between a call and its line in the log.
    if (IS("idle")) close(creat(way, 0666)), pause();
    while (IS("stop") && access(way, F_OK) != 0) usleep(200);
    if (IS("stop")) kill(child, value);
    while (IS("wait") && wait(NULL) > 0) continue;
    if (IS("raise")) raise(value);
    if (IS("_exit")) _exit(value);
    if (IS("quick_exit")) quick_exit(value);
    if (IS("exit")) exit(value);
  }
  exit(0);
}

int main(int count, char** argv) {
  self = argv[0];
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(SIGINT, SIG_DFL), signal(SIGHUP, SIG_DFL);
  play(atoi(argv[count - 1]));
}
