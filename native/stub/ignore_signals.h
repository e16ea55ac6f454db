// A batch system sends its signals to every process of a job. They are for the program, and the stub decides
// what they mean for the CLI. Node would die of most, and open its debugger port on SIGUSR1.
#pragma once

namespace rocprof_ts {

// Ignores those signals for good, also after exec, and leaves none blocked.
void ignore_signals();

}  // namespace rocprof_ts
