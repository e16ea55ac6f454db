// bin/rocprof-ts. Node changes much of the state that a program inherits (descriptors, limits, signal
// dispositions, bytes that are not UTF-8) before any JavaScript runs. So this stub keeps that state,
// starts the CLI beside itself, and forks the program when the CLI says so:
//
//   stub ─┬─ program    the stub's own process group, terminal and state
//         ├─ probe      tells signals sent to the group from those sent to the stub alone
//         └─ node       a session of its own, so that Ctrl-C and Ctrl-Z do not stop the collector
#include "stub/supervisor.h"

int main(int count, char** arguments) { rocprof_ts::Supervisor(count, arguments).run(); }
