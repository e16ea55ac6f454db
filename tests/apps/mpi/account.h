// A rank's own account of the rows that its trace must have: a line of "name key=value..." for each, in the
// file account<rank>. A communicator goes by a name that all its ranks give it.
#pragma once

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

inline FILE* account;
inline int rank, size;

[[gnu::format(printf, 1, 2)]] inline void say(const char* format, ...) {
  char line[256];
  va_list values;
  va_start(values, format);
  vsnprintf(line, sizeof line, format, values);
  va_end(values);
  fprintf(account, "%s\n", line);
}

inline void open_account(const char* init) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  char path[32];
  snprintf(path, sizeof path, "account%d", rank);
  account = fopen(path, "w");
  say("%s comm=world comm_size=%d rank=%d", init, size, rank);
}

// CALL(MPI_Send, (its arguments), "what its row must say", values...)
#define CALL(function, arguments, ...)              \
  do {                                              \
    if (function arguments != MPI_SUCCESS) abort(); \
    say(#function " " __VA_ARGS__);                 \
  } while (0)

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "not so: %s\n", #condition), abort()))
