#include "stub/cli_process.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "protocol/variables.h"
#include "stub/ignore_signals.h"

namespace rocprof_ts {
namespace {

// These variables are meant for the program. They would slow Node down, or break it.
constexpr const char* kProgramOnly[] = {
    "LD_PRELOAD",        "LD_AUDIT",        "NODE_OPTIONS",  "NODE_EXTRA_CA_CERTS", "NODE_DEBUG",
    "NODE_DEBUG_NATIVE", "NODE_CHANNEL_FD", "NODE_ICU_DATA", "NODE_V8_COVERAGE",    "OPENSSL_CONF"};

// A soft limit on memory is meant for the program too. Node reserves far more than it uses.
void lift_memory_limits() {
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
  }
}

// The folder above bin/, wherever links to the command lie.
std::string package_root() {
  char self[PATH_MAX] = {};
  if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) {
    fprintf(stderr, "rocprof-ts: cannot read /proc/self/exe: %s. Mount /proc for this PID namespace.\n",
            strerror(errno));
    _exit(1);
  }
  std::string path = self;
  for (int level = 0; level < 2; level++) path = path.substr(0, path.rfind('/'));
  return path;
}

// V8 compiles hot code on four threads by default. On few cores, those take the core of the thread that they
// serve.
std::string compiler_threads_option() {
  cpu_set_t cores;
  const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
  return "--v8-pool-size=" + std::to_string(std::clamp(count - 1, 1, 4));
}

}  // namespace

void become_cli(char** arguments) {
  ignore_signals();
  lift_memory_limits();
  for (const char* name : kProgramOnly) unsetenv(name);
  setenv(kStubVariable, std::to_string(getppid()).c_str(), 1);

  const std::string root = package_root();
  std::string script = root + "/dist/rocprof-ts.cjs";
  std::string node = "node";
  std::string threads = compiler_threads_option();
  std::vector<char*> command{node.data(), threads.data(), script.data()};
  for (char** word = arguments + 1; *word; word++) command.push_back(*word);
  command.push_back(nullptr);

  const std::string bundled_node = root + "/node/bin/node";
  if (access(bundled_node.c_str(), X_OK) == 0) {
    // Node's OpenSSL would look for its configuration where the bundle was made, and give up if it may not
    // enter there.
    setenv("OPENSSL_CONF", "/dev/null", 1);
    execv(bundled_node.c_str(), command.data());
  }
  // Batch jobs often have no Node on PATH. A checkout links to the one that built it, and npm's prefix
  // usually holds the one that installed the package.
  execv((root + "/build/node").c_str(), command.data());
  if (const size_t prefix = root.rfind("/lib/node_modules/"); prefix != std::string::npos) {
    execv((root.substr(0, prefix) + "/bin/node").c_str(), command.data());
  }
  execvp("node", command.data());
  fprintf(stderr, "rocprof-ts: cannot start Node.js: %s. Put version 20.5 or later on PATH.\n",
          strerror(errno));
  _exit(1);
}

}  // namespace rocprof_ts
