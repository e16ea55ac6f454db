#pragma once

#include <pthread.h>
#include <signal.h>

#include "tracer/core/guest.h"

namespace rocprof_ts::stacks {

// Holds back signals and cancellation from code that locks or allocates, since a handler may take a stack
// too.
class Undisturbed {
 public:
  Undisturbed() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &signals_);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation_);
  }

  ~Undisturbed() {
    pthread_setcancelstate(cancellation_, nullptr);
    pthread_sigmask(SIG_SETMASK, &signals_, nullptr);
  }

 private:
  const KeepErrno keep_errno_;
  sigset_t signals_;
  int cancellation_;
};

}  // namespace rocprof_ts::stacks
