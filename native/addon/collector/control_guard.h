// Keeps a private copy of what only the collector writes in the control block, to undo a program's stray
// writes.
#pragma once

#include <cstddef>
#include <cstring>
#include <mutex>
#include <string>
#include <utility>

#include "protocol/shared_memory.h"

namespace rocprof_ts {

class ControlGuard {
 public:
  // Every change to the guarded fields goes through here. `edit` must not rely on what it reads there.
  template <class Edit>
  void change(Control& control, Edit edit) {
    const std::lock_guard lock(mutex_);
    restore(control);
    edit();
    for (Part& part : parts_) part.copy.assign(part.in(control), part.to - part.from);
  }

  // Returns whether anything had been overwritten since the last call.
  bool mend(Control& control) {
    const std::lock_guard lock(mutex_);
    restore(control);
    return std::exchange(scribbled_, false);
  }

 private:
  struct Part {
    size_t from, to;
    std::string copy;
    char* in(Control& control) const { return reinterpret_cast<char*>(&control) + from; }
  };

  void restore(Control& control) {
    for (const Part& part : parts_) {
      if (memcmp(part.in(control), part.copy.data(), part.copy.size()) == 0) continue;
      part.copy.copy(part.in(control), part.copy.size());
      scribbled_ = true;
    }
  }

  std::mutex mutex_;
  Part parts_[2] = {{0, offsetof(Control, heartbeat), {}},
                    {offsetof(Control, segments), offsetof(Control, claimed), {}}};
  bool scribbled_ = false;
};

}  // namespace rocprof_ts
