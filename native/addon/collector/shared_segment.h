// A zeroed T in shared memory that only this user can attach, and that ends with its last user.
#pragma once

#include <sys/mman.h>
#include <sys/shm.h>

#include <memory>

namespace rocprof_ts {

template <class T>
class SharedSegment {
 public:
  // On failure the segment is empty, and errno says why.
  SharedSegment() : id_(shmget(IPC_PRIVATE, sizeof(T), SHM_NORESERVE | 0600)) {
    if (id_ < 0) return;
    void* address = shmat(id_, nullptr, 0);
    // Linux lets others attach a segment that is marked for removal.
    shmctl(id_, IPC_RMID, nullptr);
    if (address != MAP_FAILED) memory_.reset(static_cast<T*>(address));
  }

  explicit operator bool() const { return bool(memory_); }
  T* operator->() const { return memory_.get(); }
  T& operator*() const { return *memory_; }
  int id() const { return id_; }

 private:
  struct Detach {
    void operator()(T* address) const { shmdt(address); }
  };

  int id_;
  std::unique_ptr<T, Detach> memory_;
};

}  // namespace rocprof_ts
