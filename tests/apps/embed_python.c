// embed_python LIBPYTHON CODE: uses HIP, then twice loads Python, runs CODE and unloads it, and uses HIP
// again. CODE can call sys.wait(). A LIBPYTHON of "" is for a Python that is linked in.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

static void* python;
#define PYTHON(type, name) ((type(*)())dlsym(python, #name))

static void* wait_for_gpu(void* self, void* arguments) {
  return PYTHON(void*, PyLong_FromLong)((long)hipDeviceSynchronize());
}

__attribute__((noipa)) static int run_python(const char* library, const char* code) {
  enum { kNoArguments = 4 };
  static struct {
    const char* name;
    void* function;
    int flags;
    const char* help;
  } method = {"wait", wait_for_gpu, kNoArguments};
  python = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  PYTHON(void, Py_Initialize)();
  PYTHON(int, PySys_SetObject)("wait", PYTHON(void*, PyCFunction_NewEx)(&method, NULL, NULL));
  return PYTHON(int, PyRun_SimpleString)(code) || PYTHON(int, Py_FinalizeEx)() || dlclose(python);
}

int main(int count, char** words) {
  return hipDeviceSynchronize() || run_python(words[1], words[2]) || run_python(words[1], words[2]) ||
         hipDeviceSynchronize();
}
