// family SCENE [WORD...]: process trees whose members leave marks. Each prints "<pid> <text> <marks>" for
// those that it left.
#include <fcntl.h>
#include <roctracer/roctx.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include <atomic>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

namespace {

const char* self;

void report(const std::string& text, int marks) { dprintf(1, "%d %s %d\n", getpid(), text.c_str(), marks); }

void mark(const std::string& text, int marks = 1) {
  for (int count = 0; count < marks; count++) roctxMarkA(text.c_str());
  report(text, marks);
}

void in_child(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child == 0) body(), exit(0);
  EXPECT(waitpid(child, nullptr, 0) == child);
}

void end_by(const std::string& way) {
  // More arguments than fit in registers.
  const char* words[] = {self, "after", "1", "2", "3", "4", "5", "6", nullptr};
  const auto argv = const_cast<char**>(words);
  std::vector<char*> variables{const_cast<char*>("GIVEN=+environment")};
  for (char** entry = environ; *entry; entry++) variables.push_back(*entry);
  variables.push_back(nullptr);
  char** envp = variables.data();
  const auto fail_to_exec = [] { EXPECT(execl("/proc/none", "none", nullptr) == -1 && errno == ENOENT); };
  const std::map<std::string, std::function<void()>> ways = {
      {"exit", [] { exit(7); }},
      {"_exit", [] { _exit(7); }},
      {"_Exit", [] { _Exit(7); }},
      {"quick_exit", [] { quick_exit(7); }},
      {"_exit-in-new-thread", [] { std::thread(_exit, 7).join(); }},
      {"kill", [] { raise(SIGKILL); }},
      {"failed-exec-then-kill", [&] { fail_to_exec(), raise(SIGKILL); }},
      {"failed-exec-then-exit", [&] { fail_to_exec(), exit(7); }},
      {"failed-exec-then-execv", [&] { fail_to_exec(), execv(self, argv); }},
      {"execv", [&] { execv(self, argv); }},
      {"execvp", [&] { execvp(self, argv); }},
      {"execl", [&] { execl(self, self, "after", "1", "2", "3", "4", "5", "6", nullptr); }},
      {"execlp", [&] { execlp(self, self, "after", "1", "2", "3", "4", "5", "6", nullptr); }},
      {"execle", [&] { execle(self, self, "after", "1", "2", "3", "4", "5", "6", nullptr, envp); }},
      {"execve", [&] { execve(self, argv, envp); }},
      {"execvpe", [&] { execvpe(self, argv, envp); }},
      {"fexecve", [&] { fexecve(open(self, O_RDONLY), argv, envp); }},
      {"execveat", [&] { execveat(AT_FDCWD, self, argv, envp, 0); }},
  };
  mark(way);
  ways.at(way)();
}

// The children share our memory until they exec or exit, and neither is our ending.
void spawn_and_die() {
  const char* words[] = {self, "after", "spawned", nullptr};
  const auto argv = const_cast<char**>(words);
  mark("spawner");
  if (vfork() == 0) execv(self, argv), _exit(1);
  if (vfork() == 0) execv("/proc/none", argv), _exit(1);
  pid_t child;
  OK(posix_spawn(&child, self, nullptr, nullptr, argv, environ));
  while (wait(nullptr) > 0) continue;
  mark("spawner");
  raise(SIGKILL);
}

void fork_among_threads() {
  std::atomic<bool> stop{false};
  std::vector<std::thread> threads;
  std::atomic<int> marks{0};
  for (int count = 0; count < 3; count++) {
    threads.emplace_back([&] {
      while (!stop) {
        roctxMarkA("shared");
        if (++marks % 20 == 0) usleep(1000);
      }
    });
  }
  mark("parent");
  for (int count = 0; count < 10; count++) {
    in_child([] {
      mark("parent", 2);
      std::thread(mark, "shared", 3).join();
      in_child([] { mark("grandchild", 5); });
    });
  }
  stop = true;
  for (std::thread& thread : threads) thread.join();
  report("shared", marks);
}

void short_threads() {
  for (int round = 0; round < 100; round++) {
    std::thread threads[40];
    for (std::thread& thread : threads) thread = std::thread(mark, "round-" + std::to_string(round), 2);
    for (std::thread& thread : threads) thread.join();
  }
}

// The child stays until `gate` exists, and then removes it.
void leave_child_behind(const char* gate) {
  int ready[2];
  OK(pipe(ready));
  if (fork() == 0) {
    // Its ring goes with the thread, so no ring shows that the process lives.
    std::thread([] { mark("survivor"), execl("/proc/none", "none", nullptr); }).join();
    for (int fd : {0, 1, 2, ready[1]}) close(fd);
    alarm(300);
    while (access(gate, F_OK) != 0) usleep(10'000);
    for (int count = 0; count < 200'000; count++) roctxMarkA("more than a ring holds");
    exit(unlink(gate));
  }
  close(ready[1]);
  char none;
  OK(read(ready[0], &none, 1));
}

}  // namespace

int main(int argc, char** argv) {
  self = argv[0];
  const std::string scene = argv[1];
  const std::vector<std::string> words(argv + 2, argv + argc);
  if (scene == "after") {
    std::string text = "after-";
    for (const std::string& word : words) text += word;
    mark(text + (getenv("GIVEN") ? getenv("GIVEN") : ""));
  }
  if (scene == "endings") {
    for (const std::string& way : words) in_child([&] { end_by(way); });
  }
  if (scene == "spawn") in_child(spawn_and_die);
  if (scene == "forks") fork_among_threads();
  if (scene == "threads") short_threads();
  if (scene == "linger") mark("lingering"), sleep(300);
  if (scene == "outlive") leave_child_behind(argv[2]);
}
