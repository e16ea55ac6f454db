// A server may start as root and then become another user, who cannot map our rings. So we map some rings
// before the change, which stay usable.
#include <dlfcn.h>
#include <unistd.h>

#include "tracer/core/ring_writer.h"

namespace rocprof_ts {
namespace {

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// Looked up at start: they are called after vfork, where dlsym is not safe.
struct Real {
  decltype(::setuid)* setuid = next<decltype(::setuid)>("setuid");
  decltype(::seteuid)* seteuid = next<decltype(::seteuid)>("seteuid");
  decltype(::setreuid)* setreuid = next<decltype(::setreuid)>("setreuid");
  decltype(::setresuid)* setresuid = next<decltype(::setresuid)>("setresuid");
};

const Real& before_becoming(uid_t user) {
  static const Real real;
  if (user != uid_t(-1) && user != geteuid()) RingWriter::map_ahead();
  return real;
}

[[gnu::constructor]] void find_real_functions() { before_becoming(uid_t(-1)); }

}  // namespace

EXPORT int setuid(uid_t user) noexcept { return before_becoming(user).setuid(user); }
EXPORT int seteuid(uid_t user) noexcept { return before_becoming(user).seteuid(user); }
EXPORT int setreuid(uid_t real, uid_t user) noexcept { return before_becoming(user).setreuid(real, user); }
EXPORT int setresuid(uid_t real, uid_t user, uid_t saved) noexcept {
  return before_becoming(user).setresuid(real, user, saved);
}

}  // namespace rocprof_ts
