#include "tracer/mpi/call.h"

namespace rocprof_ts::mpi {
namespace {

void put_all(char* at, std::initializer_list<uint64_t> words) {
  for (const uint64_t word : words) at = put(at, word);
}

}  // namespace

AnyCall::AnyCall(Operation operation) : stack_(operation) {
  const uint8_t mode = session::mode(operation);
  Thread* thread = mode & kRecord ? Thread::current() : nullptr;
  if (thread) call_.emplace(*thread, operation, mode & kStack ? thread->stack : 0);
  if (thread && mode & kEntry) call_->announce(0, [](char*) {});
  start_ = call_ ? call_->span().start : session::ticks();
}

void AnyCall::leave() { end_ = call_ ? call_->leave() : session::ticks(); }

int AnyCall::finish_words(int result, Words words) {
  if (call_) {
    call_->publish(RecordType::kCall, end_, uint32_t(result), uint32_t(8 * words.size()),
                   [&](char* at) { put_all(at, words); });
  }
  return result;
}

void AnyCall::add_instant_words(Operation operation, uint64_t time, Words words) {
  Thread* thread = session::mode(operation) & kRecord ? Thread::current() : nullptr;
  if (!thread) return;
  const Span span{time, 0, call_ ? call_->span().correlation : thread->innermost(), operation, 0};
  thread->publish(RecordType::kCall, span, time, 0, 0, uint32_t(8 * words.size()),
                  [&](char* at) { put_all(at, words); });
}

}  // namespace rocprof_ts::mpi
