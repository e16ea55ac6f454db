// Where a call's arguments lie in the block that HIP passes to its tracer callback. The layouts are
// generated from schemas/api/hip-callback.tsv.
#pragma once

#include "protocol/records.h"

namespace rocprof_ts::hip {

enum Release { k5_7, k6_0, kKnownReleases };

struct Field {
  enum Kind : uint8_t { kValue, kText, kOutput };

  uint16_t offset;
  uint8_t bytes;
  Kind kind;

  // In a record, a word follows with the text's id or the output's value.
  bool has_extra_word() const { return kind == kText || kind == kOutput; }
};

// Empty where the layout is not known.
struct CallbackLayout {
  uint8_t count;
  Field fields[14];

  const Field* begin() const { return fields; }
  const Field* end() const { return fields + count; }

  // No function has two strings.
  const Field* find(Field::Kind kind) const {
    for (const Field& field : *this) {
      if (field.kind == kind) return &field;
    }
    return nullptr;
  }
};

struct CallbackFunction {
  // As hipApiName gives it. With a pointer, every process would have to relocate the whole table at its
  // start.
  char name[62];
  Operation operation;
  CallbackLayout layouts[kKnownReleases];
};

}  // namespace rocprof_ts::hip
