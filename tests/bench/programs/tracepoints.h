// The LTTng-UST provider of loop.cpp. LTTng includes this file several times.
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tracepoints.h"

#if !defined(BENCH_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BENCH_TRACEPOINTS_H

#include <lttng/tracepoint.h>

// clang-format off
#define INTEGER(type, name) lttng_ust_field_integer(type, name, type(name))

LTTNG_UST_TRACEPOINT_EVENT(bench, bare_entry, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
LTTNG_UST_TRACEPOINT_EVENT(bench, bare_exit, LTTNG_UST_TP_ARGS(int, result),
  LTTNG_UST_TP_FIELDS(INTEGER(int, result)))
LTTNG_UST_TRACEPOINT_EVENT(bench, device_entry, LTTNG_UST_TP_ARGS(int*, where),
  LTTNG_UST_TP_FIELDS(INTEGER(uintptr_t, where)))
LTTNG_UST_TRACEPOINT_EVENT(bench, device_exit, LTTNG_UST_TP_ARGS(int, result, int, device),
  LTTNG_UST_TP_FIELDS(INTEGER(int, result) INTEGER(int, device)))
LTTNG_UST_TRACEPOINT_EVENT(bench, copy_entry,
  LTTNG_UST_TP_ARGS(void*, to, size_t, to_pitch, void*, from, size_t, from_pitch,
                    size_t, width, size_t, height, int, kind, void*, stream),
  LTTNG_UST_TP_FIELDS(INTEGER(uintptr_t, to) INTEGER(size_t, to_pitch) INTEGER(uintptr_t, from)
                      INTEGER(size_t, from_pitch) INTEGER(size_t, width) INTEGER(size_t, height)
                      INTEGER(int, kind) INTEGER(uintptr_t, stream)))
LTTNG_UST_TRACEPOINT_EVENT(bench, push, LTTNG_UST_TP_ARGS(const char*, message),
  LTTNG_UST_TP_FIELDS(lttng_ust_field_string(message, message)))
LTTNG_UST_TRACEPOINT_EVENT(bench, pop, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
// clang-format on

#endif

#include <lttng/tracepoint-event.h>
