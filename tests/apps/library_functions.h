// The types of FUNCTIONS, a list of F(Result, name, (parameters), (arguments)) that a test makes from the
// tables under schemas/api.
#pragma once

#include <cstdint>

struct Struct128 {
  uint8_t bytes[128];
};

extern "C" {
#define F(Result, name, parameters, arguments) Result name parameters;
FUNCTIONS
#undef F

// A digest of the slot and the arguments of the last call that arrived.
uint32_t last_received();
}
