// better-sqlite3's addon, built for version 8 of Node-API, so that one file serves every Node from 20 on.
// It calls no later function, but keeps references to strings and other primitives, which only version 10
// allows. So we put such a value in an array, refer to that, and mark the reference in its lowest bit.
#include <node_api.h>

#include <cstdint>
#include <cstdlib>

namespace {

constexpr uintptr_t kBoxed = 1;

uintptr_t bits(napi_ref reference) { return reinterpret_cast<uintptr_t>(reference); }
napi_ref unmarked(napi_ref reference) { return reinterpret_cast<napi_ref>(bits(reference) & ~kBoxed); }

napi_status create_reference(napi_env env, napi_value value, uint32_t count, napi_ref* result) {
  if (napi_create_reference(env, value, count, result) == napi_ok) return napi_ok;
  napi_value box;
  napi_status status = napi_create_array(env, &box);
  if (status == napi_ok) status = napi_set_element(env, box, 0, value);
  if (status == napi_ok) status = napi_create_reference(env, box, count, result);
  if (status == napi_ok) *result = reinterpret_cast<napi_ref>(bits(*result) | kBoxed);
  return status;
}

napi_status get_reference_value(napi_env env, napi_ref reference, napi_value* result) {
  const napi_status status = napi_get_reference_value(env, unmarked(reference), result);
  return status == napi_ok && (bits(reference) & kBoxed) ? napi_get_element(env, *result, 0, result) : status;
}

}  // namespace

#define napi_create_reference create_reference
#define napi_get_reference_value get_reference_value
#define napi_delete_reference(env, reference) napi_delete_reference(env, unmarked(reference))
#define napi_reference_ref(env, reference, count) napi_reference_ref(env, unmarked(reference), count)
#define napi_reference_unref(env, reference, count) napi_reference_unref(env, unmarked(reference), count)

// The addon reads one variable, SQLITE_USE_URI, which could turn off the URIs that we open databases by.
#define getenv(name) nullptr

// The binder asks Node five questions about each argument. Nearly all of ours are numbers, for which one is
// enough. CMakeLists.txt puts this at the head of its loop.
#define BIND_IF_NUMBER(value)                                                            \
  if (double number; napi_get_value_double(env, value, &number) == napi_ok &&            \
                     sqlite3_bind_parameter_name(handle, anon_index + 1) == nullptr &&   \
                     sqlite3_bind_double(handle, anon_index + 1, number) == SQLITE_OK) { \
    anon_index++, count++;                                                               \
    continue;                                                                            \
  }

#include <sqlite/better_sqlite3.cpp>
