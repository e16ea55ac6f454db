// Recording marks and ranges, by whichever way they reach us.
#pragma once

#include "protocol/records.h"

namespace rocprof_ts::markers {

void mark(const char* message);

// These two return what roctx does: the depth of the range, from 0, or -1 if there is none to pop.
int push(const char* message);
int pop();

// `key` pairs a start with its stop, which may come on another thread.
void start(uint64_t key, const char* message);
void stop(uint64_t key);

// For the whole process.
void pause();
void resume();

// A roctx function that is shown under its own name.
void call(Operation operation);

}  // namespace rocprof_ts::markers
