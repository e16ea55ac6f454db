#include "stub/supervisor.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "protocol/clock.h"
#include "stub/cli_process.h"
#include "stub/descriptors.h"

namespace rocprof_ts {
namespace {

// `timeout` and mpirun send their signal twice. The second must not cut the export short.
constexpr uint64_t kEchoNs = 100'000'000;

// The program succeeded, but its results were not written.
constexpr int kUnwrittenStatus = 3;

bool is_stop_request(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

bool is_end_request(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

bool is_ignored(int signal) {
  struct sigaction action;
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

// Takes the signal's default action, and returns if that was to stop and we have been continued.
void suffer(int signal) {
  struct sigaction by_default{}, before;
  by_default.sa_handler = SIG_DFL;
  sigaction(signal, &by_default, &before);
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  raise(signal);
  sigprocmask(SIG_UNBLOCK, &one, nullptr);
  sigprocmask(SIG_BLOCK, &one, nullptr);
  sigaction(signal, &before, nullptr);
}

[[noreturn]] void fail(const char* action) {
  fprintf(stderr, "rocprof-ts: cannot %s: %s. Check the limits that `ulimit -a` shows.\n", action,
          strerror(errno));
  _exit(1);
}

}  // namespace

Supervisor::Supervisor(int count, char** arguments) : count_(count), arguments_(arguments) {
  hold_standard_streams();
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &inherited_.blocked);
  // With SIGCHLD ignored, no exit status would be kept for us.
  struct sigaction by_default{};
  by_default.sa_handler = SIG_DFL;
  sigaction(SIGCHLD, &by_default, &inherited_.on_child);
  signals_ = signalfd(-1, &all, SFD_CLOEXEC);
  if (signals_ < 0) fail("watch for signals");
  start_cli();
}

void Supervisor::start_cli() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) fail("make a socket");
  cli_ = fork();
  if (cli_ < 0) fail("fork");
  if (cli_ == 0) {
    setsid();
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(ends[1], kChannelFd);
    fcntl(kChannelFd, F_SETFD, 0);
    close_from(kChannelFd + 1);
    become_cli(arguments_);
  }
  close(ends[1]);
  channel_ = ends[0];
}

void Supervisor::run() {
  for (;;) {
    pollfd watched[] = {{signals_, POLLIN, 0}, {channel_, POLLIN, 0}};
    poll(watched, 2, -1);
    signalfd_siginfo signal;
    if (watched[0].revents && read(signals_, &signal, sizeof signal) > 0)
      on_signal(signal);
    else if (watched[1].revents)
      read_channel();
  }
}

void Supervisor::read_channel() {
  char bytes[4096];
  const ssize_t size = read(channel_, bytes, sizeof bytes);
  if (size <= 0) channel_ = -1;
  for (ssize_t index = 0; index < size; index++) {
    if (bytes[index]) {
      field_ += bytes[index];
    } else if (!field_.empty()) {
      request_.push_back(std::move(field_));
      field_.clear();
    } else {
      obey(request_);
      request_.clear();
    }
  }
}

void Supervisor::obey(const std::vector<std::string>& request) {
  if (request.size() < 2)
    cleanup_plan_ = {};
  else if (request[0] != "launch" && request[0] != "pass")
    cleanup_plan_ = {request[1], {request.begin() + 2, request.end()}};
  else if (!interruption_ && cli_)
    launch(std::stoi(request[1]), {request.begin() + 2, request.end()}, request[0] == "launch");
}

void Supervisor::launch(int words, const std::vector<std::string>& edits, bool is_last) {
  if (asked_to_end_) return tell_cli("cancelled", asked_to_end_);
  // An earlier pass's probe may hold signals that came between the two.
  group_signal_probe_.stop();
  group_signal_probe_.start(arguments_);
  const pid_t pid = start_program(arguments_ + count_ - words, edits, inherited_);
  if (pid < 0) return tell_cli("failed", -pid);
  program_ = pid;
  tell_cli("started", pid);
  for (const signalfd_siginfo& signal : held_) pass_on(signal);
  held_.clear();
  // When the program closes a pipe, its other end must notice.
  if (!is_last) return;
  launcher_socket_ = keep_launcher_socket();
  release_inherited_descriptors();
}

void Supervisor::tell_cli(const char* event, long number) const {
  const std::string line = event + (" " + std::to_string(number)) + "\n";
  send(channel_, line.data(), line.size(), MSG_NOSIGNAL);
}

void Supervisor::on_signal(const signalfd_siginfo& info) {
  const int signal = int(info.ssi_signo);
  if (signal == SIGCHLD) return reap();
  if (!program_ && sigismember(&inherited_.blocked, signal)) return held_.push_back(info);
  if (is_end_request(signal) && !is_ignored(signal)) asked_to_end_ = signal;
  if (!program_) return on_signal_without_program(signal);
  if (!group_signal_probe_.saw(signal)) {
    // What the program sends to its parent must not come back to it.
    if (pid_t(info.ssi_pid) != program_) pass_on(info);
  } else if (const pid_t group = getpgid(program_); group != getpgrp()) {
    // The program has left our group. Without us it would have led this one, with its children, so they get
    // the signal too.
    kill(group == program_ ? -group : program_, signal);
  }
  if (is_stop_request(signal) || signal == SIGCONT) asked_to_stop_ = signal != SIGCONT;
}

void Supervisor::pass_on(const signalfd_siginfo& info) const {
  sigval value;
  value.sival_ptr = reinterpret_cast<void*>(info.ssi_ptr);
  if (info.ssi_code == SI_QUEUE)
    sigqueue(program_, int(info.ssi_signo), value);
  else
    kill(program_, int(info.ssi_signo));
}

// The CLI ignores signals, since a batch system sends them to every process of a job. We act for it.
void Supervisor::on_signal_without_program(int signal) {
  if (is_ignored(signal)) return;
  if (is_stop_request(signal)) {
    kill(cli_, SIGSTOP);
    suffer(signal);
    kill(cli_, SIGCONT);
  } else if (is_end_request(signal) && boottime_ns() - program_ended_ns_ > kEchoNs) {
    interruption_ = signal;
    kill(cli_, SIGKILL);
  }
}

void Supervisor::reap() {
  int status;
  if (program_ && waitpid(program_, &status, WNOHANG | WUNTRACED) == program_) {
    if (!WIFSTOPPED(status)) {
      program_ = 0;
      program_status_ = status;
      program_ended_ns_ = boottime_ns();
      if (WIFSIGNALED(status))
        tell_cli("killed", WTERMSIG(status));
      else
        tell_cli("exited", WEXITSTATUS(status));
      if (launcher_socket_ >= 0) close(std::exchange(launcher_socket_, -1));
    } else if (asked_to_stop_ || is_stop_request(WSTOPSIG(status))) {
      // The shell waits for us, not for the program. A SIGSTOP aimed at the program alone is left
      // to its sender, who will not continue us.
      group_signal_probe_.forget_pending(WSTOPSIG(status));
      suffer(WSTOPSIG(status));
    }
  }
  // If the CLI dies first, the program runs on, and we with it.
  if (!program_ && waitpid(cli_, &status, WNOHANG) == cli_) finish(status);
}

void Supervisor::finish(int cli_status) {
  cli_ = 0;
  group_signal_probe_.stop();
  pollfd unread{channel_, POLLIN, 0};
  while (channel_ >= 0 && poll(&unread, 1, 0) > 0) read_channel();
  cleanup_plan_.execute();

  const bool ran = program_status_ >= 0;
  int signal = WIFSIGNALED(cli_status) ? (interruption_ || ran ? interruption_ : WTERMSIG(cli_status)) : 0;
  if (ran && WIFSIGNALED(program_status_)) signal = WTERMSIG(program_status_);
  if (!signal && ran && WEXITSTATUS(program_status_)) _exit(WEXITSTATUS(program_status_));
  if (!signal) _exit(ran && cli_status != 0 ? kUnwrittenStatus : WEXITSTATUS(cli_status));
  const rlimit no_core{0, 0};  // ours would replace the program's
  setrlimit(RLIMIT_CORE, &no_core);
  suffer(signal);
  _exit(128 + signal);
}

}  // namespace rocprof_ts
