// Prints the numbers of native/tracer/stacks/python/layout.h as a Python's own headers have them: the row of
// its version, then the constants.
#define Py_BUILD_CORE 1
#include <stddef.h>
// clang-format off
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_runtime.h>
// clang-format on

#define MINOR PY_MINOR_VERSION
#define RUNTIME(field) offsetof(_PyRuntimeState, field)
#define STATE(field) offsetof(PyThreadState, field)
#define CODE(field) offsetof(PyCodeObject, field)
#if MINOR >= 14
#include <internal/pycore_interpframe.h>
#elif MINOR >= 11
#include <internal/pycore_frame.h>
#endif
#if MINOR >= 11
#define FRAME(field) offsetof(_PyInterpreterFrame, field)
_Static_assert(FRAME_OWNED_BY_GENERATOR == 1 && FRAME_OWNED_BY_FRAME_OBJECT == 2,
               "the other owners are from 3 on");
#else
#define FRAME(field) offsetof(PyFrameObject, field)
#endif

static size_t bit_of(PyASCIIObject string) { return *(unsigned char*)&string.state; }

int main(void) {
  // clang-format off
  const size_t numbers[] = {
    MINOR,
#if MINOR <= 10
    RUNTIME(_finalizing), STATE(frame), 0, FRAME(f_back), FRAME(f_code), FRAME(f_lasti), 0, 0,
#elif MINOR <= 12
    RUNTIME(_finalizing), STATE(cframe), offsetof(_PyCFrame, current_frame),
    FRAME(previous), FRAME(f_code), FRAME(prev_instr),
#else
    RUNTIME(debug_offsets.runtime_state.finalizing), STATE(current_frame), 0,
    FRAME(previous), FRAME(f_executable), FRAME(instr_ptr),
#endif
#if MINOR == 11
    FRAME(is_entry), FRAME(owner),
#elif MINOR >= 12
    0, FRAME(owner),
#endif
    CODE(co_name), CODE(co_filename), CODE(co_firstlineno),
#if MINOR == 9
    CODE(co_lnotab), 0, 0,
#elif MINOR == 10
    CODE(co_linetable), 0, 0,
#else
    CODE(co_linetable), CODE(_co_firsttraceable), CODE(co_code_adaptive),
#endif
    sizeof(PyASCIIObject), sizeof(PyCompactUnicodeObject),

    offsetof(PyObject, ob_type), offsetof(PyTypeObject, tp_dealloc), offsetof(PyASCIIObject, length),
    offsetof(PyBytesObject, ob_sval), offsetof(PyASCIIObject, state),
    __builtin_ctz(bit_of((PyASCIIObject){.state.kind = 1})),
    bit_of((PyASCIIObject){.state.compact = 1}), bit_of((PyASCIIObject){.state.ascii = 1}),
  };
  // clang-format on
  for (size_t index = 0; index < sizeof numbers / sizeof *numbers; index++) printf("%zu\n", numbers[index]);
}
