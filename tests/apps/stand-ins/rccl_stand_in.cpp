// A stand-in for RCCL that takes any arguments, and can be built without a table, as older releases are.
#define HANDSHAKE_NAME "rccl"
#include "table_library.h"
