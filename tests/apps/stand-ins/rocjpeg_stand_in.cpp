// A stand-in for rocJPEG, of which no build with a dispatch table can be installed here.
#define HANDSHAKE_NAME "rocjpeg"
#include "table_library.h"
