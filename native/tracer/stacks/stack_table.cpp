#include "tracer/stacks/stack_table.h"

namespace rocprof_ts::stacks {
namespace {

constexpr size_t kMaxWords = kMaxTextBytes / 8;
constexpr size_t kMaxBytes = 256 << 20, kBytesPerEntry = 112;

bool send(uint64_t id, const Words& words, RingWriter& ring) {
  const auto bytes = uint32_t(sizeof(FactRecord) + sizeof id + 8 * words.size());
  const FactRecord record{RecordHeader::of(RecordType::kFact, uint16_t(Fact::kStack), bytes),
                          uint16_t(1 + words.size()), 0};
  return ring.publish(bytes, [&](char* at) {
    memcpy(mempcpy(mempcpy(at, &record, sizeof record), &id, sizeof id), words.data(), 8 * words.size());
  });
}

}  // namespace

uint32_t StackTable::number(Words words, RingWriter& ring) {
  if (words.size() > kMaxWords) {
    words.erase(words.begin(), words.end() - kMaxWords);
    words.front() = frame_word(FrameKind::kCut);
  }
  const std::lock_guard lock(mutex_);
  if (bytes_ >= kMaxBytes && !ids_.count(words)) words = {frame_word(FrameKind::kCut)};
  if (const auto known = ids_.find(words); known != ids_.end()) return known->second;
  const auto id = uint32_t(stacks_.size() + 1);
  if (!send(id, words, ring)) return 0;
  stacks_.push_back(&ids_.emplace(words, id).first->first);
  bytes_ += kBytesPerEntry + 8 * words.size();
  return id;
}

Words StackTable::words_of(uint32_t id) {
  const std::lock_guard lock(mutex_);
  return id - 1 < stacks_.size() ? *stacks_[id - 1] : Words{};
}

}  // namespace rocprof_ts::stacks
