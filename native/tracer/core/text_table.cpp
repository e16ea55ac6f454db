#include "tracer/core/text_table.h"

#include "tracer/core/thread.h"

namespace rocprof_ts {
namespace {

// A program that never repeats a message must not grow without end, so a full table starts over.
constexpr size_t kMaxEntries = 1 << 16;
constexpr size_t kMaxBytes = 4 << 20;

struct TextIds {
  std::atomic<uint64_t> last{0};
};

// Once the ids run out, only the upper half is used again: a flight recorder keeps the first texts for good.
uint32_t next_id() {
  const uint64_t count = ++per_process<TextIds>().last;
  return uint32_t(count) | (count > UINT32_MAX ? 1u << 31 : 0);
}

template <class Word>
uint64_t load(const char* at) {
  Word word;
  memcpy(&word, at, sizeof word);
  return word;
}

uint32_t hash_of(std::string_view text) {
  const auto mix = [](uint64_t hash, uint64_t word) {
    const __uint128_t product = __uint128_t(hash ^ word) * 0x9e37'79b9'7f4a'7c15;
    return uint64_t(product) ^ uint64_t(product >> 64);
  };
  const char *at = text.data(), *end = at + text.size();
  uint64_t hash = text.size();
  if (text.size() >= 8) {
    for (; at + 8 < end; at += 8) hash = mix(hash, load<uint64_t>(at));
    return uint32_t(mix(hash, load<uint64_t>(end - 8)));
  }
  if (text.size() >= 4) return uint32_t(mix(hash, load<uint32_t>(at) << 32 | load<uint32_t>(end - 4)));
  for (; at < end; at++) hash = hash << 8 | uint8_t(*at);
  return uint32_t(mix(hash, 0));
}

}  // namespace

inline TextTable::Entry& TextTable::find(std::string_view text, uint32_t hash) {
  for (size_t at = hash;; at++) {
    Entry& entry = entries_[at & (entries_.size() - 1)];
    if (!entry.id) return entry;
    if (entry.hash == hash && text == std::string_view(bytes_.data() + entry.offset, entry.size))
      return entry;
  }
}

uint32_t TextTable::intern(const char* characters, Thread& thread) {
  const uint32_t id = recall(characters);
  return LIKELY(id) || !characters ? id : look_up(characters, thread);
}

[[gnu::noinline]] uint32_t TextTable::look_up(std::string_view text, Thread& thread) {
  const uint32_t hash = hash_of(text);
  const Entry& entry = find(text, hash);
  if (!entry.id) return add(text, hash, thread);
  recent(text.data()) = {entry.id, entry.offset};
  return entry.id;
}

[[gnu::noinline]] uint32_t TextTable::add(std::string_view text, uint32_t hash, Thread& thread) {
  const KeepErrno keep_errno;
  if (count_ >= kMaxEntries || sent_bytes_ >= kMaxBytes) start_over(thread);
  const uint32_t id = next_id();
  if (!thread.ring.publish_fact(Fact::kText, {id, text.size()}, {text})) return 0;
  if (session::control->is_flight_recorder) unretired_.push_back(id);
  sent_bytes_ += std::min<size_t>(text.size(), kMaxTextBytes);
  if (text.size() > kMaxTextBytes) return id;
  if (count_ * 2 >= entries_.size()) grow();
  find(text, hash) = {id, hash, uint32_t(bytes_.size()), uint32_t(text.size())};
  bytes_.append(text).push_back('\0');
  count_++;
  return id;
}

// Retires every id but those of the thread's open ranges and calls, which wait for a later time.
void TextTable::start_over(Thread& thread) {
  std::vector<uint32_t> ids = std::move(unretired_);
  *this = {};
  const std::vector<uint32_t> open = thread.open_texts();
  const auto retired = std::partition(
      ids.begin(), ids.end(), [&](uint32_t id) { return std::binary_search(open.begin(), open.end(), id); });
  unretired_.assign(ids.begin(), retired);
  const std::string_view bytes(reinterpret_cast<const char*>(ids.data()), ids.size() * sizeof(uint32_t));
  for (size_t at = unretired_.size() * sizeof(uint32_t); at < bytes.size(); at += kMaxTextBytes)
    thread.ring.publish_fact(Fact::kTextsRetired, {}, {bytes.substr(at, kMaxTextBytes)});
}

void TextTable::grow() {
  std::vector<Entry> old(entries_.size() * 2);
  old.swap(entries_);
  for (const Entry& entry : old) {
    if (entry.id) find({bytes_.data() + entry.offset, entry.size}, entry.hash) = entry;
  }
}

}  // namespace rocprof_ts
