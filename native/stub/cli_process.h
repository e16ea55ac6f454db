// Starting the TypeScript CLI.
#pragma once

namespace rocprof_ts {

// Where the CLI finds its socket to the stub. src/record/launch/stub.ts describes what is said on it.
constexpr int kChannelFd = 3;

// Replaces this process with Node running the CLI.
[[noreturn]] void become_cli(char** arguments);

}  // namespace rocprof_ts
