// A stand-in for rocDecode, of which no build with a dispatch table can be installed here.
#define HANDSHAKE_NAME "rocdecode"
#include "table_library.h"
