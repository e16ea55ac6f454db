// Lies beneath the wrappers of the functions in functions.h, or in their place if they have none.
#include <utility>

#include "tracer/api/wrapper.h"
#include "tracer/stacks/graphs/functions.h"
#include "tracer/stacks/graphs/graphs.h"
#include "tracer/stacks/graphs/queries.h"

namespace rocprof_ts::stacks::graphs {
namespace {

// None of the functions takes a float, so as many words as the longest has pass on the arguments of any.
using Word = uint64_t;
using AnyFunction = int(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

struct Copy {
  const Queries* hip;
  void* originals[std::size(kFunctions)];
} copies[kMaxCopies];

template <class... Words>
[[gnu::noinline]] int pass_on(const Copy& copy, size_t index, Words... arguments) {
  const Function& function = kFunctions[index];
  Word words[] = {arguments...};
  if (const int stream = kMeanings[function.operation].stream_parameter; function.stream_shift)
    words[stream] = words[stream + function.stream_shift];
  const HipCall call{*copy.hip, function.operation, words, false};
  before(call);
  const int status = reinterpret_cast<AnyFunction*>(copy.originals[index])(arguments...);
  after(call, status == 0);
  return status;
}

template <int kCopy, size_t kIndex, class... Words>
int hook(Words... arguments) {
  return pass_on(copies[kCopy], kIndex, arguments...);
}

// Where HIP's own function is kept, or null if this release has none.
void** place_of(DispatchTable& table, int copy, const Library& library, Operation operation) {
  if (originals[copy][operation]) return &originals[copy][operation];
  const size_t index = operation - api::hip.first_operation;
  const Slot& slot = api::hip.slots[index];
  const bool exists = index < table.slot_count() && (!slot.unreleased || library.symbol(slot.name));
  return exists ? &table.slots()[index] : nullptr;
}

template <int kCopy, size_t... kIndices>
void hook_all(DispatchTable& table, const Library& library, std::index_sequence<kIndices...>) {
  Copy& copy = copies[kCopy];
  if (api::hip.patched[kCopy] != &table || copy.hip) return;
  copy.hip = new Queries(library, [&](Operation query) { return *place_of(table, kCopy, library, query); });
  AnyFunction* const hooks[] = {hook<kCopy, kIndices>...};
  for (size_t index = 0; index < std::size(hooks); index++) {
    if (void** place = place_of(table, kCopy, library, kFunctions[index].operation))
      replace_slot(*place, reinterpret_cast<void*>(hooks[index]), copy.originals[index]);
  }
}

}  // namespace

void follow(DispatchTable& table, const Library& library) {
  static_assert(kMaxCopies == 2);
  if (!wanted()) return;
  hook_all<0>(table, library, std::make_index_sequence<std::size(kFunctions)>());
  hook_all<1>(table, library, std::make_index_sequence<std::size(kFunctions)>());
}

const Queries* queries_for(const Library& library) {
  if (!wanted()) return nullptr;
  return new Queries(library, [&](Operation query) {
    return dlsym(library.handle, api::hip.slots[query - api::hip.first_operation].name);
  });
}

}  // namespace rocprof_ts::stacks::graphs
