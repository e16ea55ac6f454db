// A stand-in for RCCL, of which no build with a dispatch table can be installed here.
#define HANDSHAKE_NAME "rccl"
#include "table_library.h"
