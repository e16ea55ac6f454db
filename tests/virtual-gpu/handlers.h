// Holds a process's exit until ROCr's threads have run the signal handlers that are due.
//
// HIP 7.2 releases finished commands in such a handler. Its exit destroys the tables and devices that they
// use without waiting for it, so on a loaded host any program can crash at its end, traced or not.
#pragma once

namespace vgpu {

// Says of one thread that it may have a handler to run, or an interrupt to raise.
class Busy {
 public:
  ~Busy() { set(false); }
  // One thread at a time may call this.
  void set(bool is_busy);

 private:
  bool is_busy_ = false;
};

// What pthread_create is given.
struct ThreadStart {
  void* (*routine)(void*);
  void* argument;
};

// The same start. If it is ROCr's, the thread then counts as busy whenever it does not wait for an event.
ThreadStart watched(ThreadStart start);

// Null on a thread that ROCr did not start.
Busy* this_handler_thread();

// For each wait for events. ROCr's thread looks for due handlers between two waits.
void count_pass();

// For when the runtime opens the driver.
void await_handlers_at_exit();

}  // namespace vgpu
