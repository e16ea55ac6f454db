#include "addon/journal/live_names.h"

#include "addon/record_bytes.h"
#include "generated/operations.h"
#include "generated/text_uses.h"

namespace rocprof_ts {
namespace {

// A kernel's symbol is its host function's name and this.
constexpr std::string_view kSymbolSuffix = ".kd";

// Whether a fact of a process's description takes the place of an older one.
bool replaces(std::string_view fact, std::string_view older) {
  if (fact_of(fact) != fact_of(older)) return false;
  switch (fact_of(fact)) {
    case Fact::kLibrary:
    case Fact::kStackNote:
      return fact == older;
    case Fact::kAgent:
    case Fact::kNewerFunctions:
      return number_in(fact, 0) == number_in(older, 0);
    case Fact::kName:
      return number_in(fact, 0) == number_in(older, 0) && number_in(fact, 1) == number_in(older, 1);
    case Fact::kTopology:
      return text_in(fact) == text_in(older);
    default:
      return true;
  }
}

bool is_range(const Frame& frame) { return frame.operation == op::roctxThreadRangeA; }

}  // namespace

LiveNames::Key LiveNames::host_function_key(std::string_view symbol) {
  return key_of(Kind::kHostFunction, std::hash<std::string_view>()(symbol));
}

void LiveNames::hold(std::string_view fact, uint64_t page) {
  holds_any_ = true;
  const auto keep = [&](Key key) {
    Name& name = names_[key];
    name = {std::string(fact), page, name.unfinished};
    return key;
  };
  const uint64_t id = number_in(fact, 0);
  switch (fact_of(fact)) {
    case Fact::kText:
      keep(key_of(Kind::kText, id));
      break;
    case Fact::kKernel:
      kernels_of_object_[number_in(fact, 1)].push_back(keep(key_of(Kind::kKernel, id)));
      break;
    case Fact::kCodeObject:
      keep(key_of(Kind::kCodeObject, id));
      break;
    case Fact::kHostFunction:
      keep(host_function_key(text_in(fact)));
      break;
    case Fact::kStack:
      keep(key_of(Kind::kStack, id));
      break;
    case Fact::kBinary:
      keep(key_of(Kind::kBinary, id));
      break;
    case Fact::kPythonLine:
      keep(key_of(Kind::kPythonLine, id));
      break;
    case Fact::kName:
      if (Named(id) != Named::kThread && Named(id) != Named::kStream) return hold_description(fact);
      holds_given_names_ = true;
      keep(key_of(Named(id) == Named::kThread ? Kind::kThread : Kind::kStream, number_in(fact, 1)));
      break;
    case Fact::kExit:
      // Readers count execs, so those must not be repeated.
      if (Leaving(number_in(fact, 2)) == Leaving::kExit) hold_description(fact);
      break;
    case Fact::kCodeUnloaded:
    case Fact::kStream:
      break;
    default:
      hold_description(fact);
  }
}

void LiveNames::hold_description(std::string_view fact) {
  const auto older = std::find_if(description_.begin(), description_.end(),
                                  [&](const std::string& held) { return replaces(fact, held); });
  if (older == description_.end())
    description_.emplace_back(fact);
  else
    *older = fact;
}

const LiveNames::Facts& LiveNames::missing(std::string_view record, uint32_t thread, uint64_t page) {
  begin_search(page);
  if (!holds_any_) return missing_;
  switch (type_of(record)) {
    case RecordType::kFact:
      if (fact_of(record) == Fact::kStack) use_frames(record);
      break;
    case RecordType::kCall:
    case RecordType::kCallWithoutResult:
    case RecordType::kEntered:
      use_given_names(thread, read<CallRecord>(record).place);
      use_stack(read<uint32_t>(record.substr(record.size() - stack_bytes_of(record))));
      for (uint64_t words = kTextWords[read<RecordHeader>(record).detail()]; words; words &= words - 1) {
        const size_t at = sizeof(CallRecord) + 8 * size_t(__builtin_ctzll(words));
        if (at < record.size() - stack_bytes_of(record))
          use(key_of(Kind::kText, read<uint32_t>(record.substr(at))));
      }
      break;
    case RecordType::kMarker:
    case RecordType::kRangeStarted: {
      const auto marker = read<CallRecord>(record);
      use_cause(marker.value, marker.place, 0);
      break;
    }
    case RecordType::kLaunched: {
      const auto launched = read<LaunchedRecord>(record);
      use_cause(launched.range_text, launched.thread, launched.stream);
      use_kernel(launched.kernel);
      use_stack(launched.stack);
      break;
    }
    case RecordType::kDispatch:
      use_kernel(read<DispatchRecord>(record).kernel);
      [[fallthrough]];
    case RecordType::kCopy:
    case RecordType::kMemory: {
      const Cause cause = read<Work>(record).cause;
      use_cause(cause.range_text, cause.thread, cause.stream);
      use_stack(cause.stack);
      break;
    }
    default:
      break;
  }
  return missing_;
}

const LiveNames::Facts& LiveNames::missing(const Frame& frame, uint32_t thread, uint64_t page) {
  begin_search(page);
  use_cause(is_range(frame) ? frame.text : 0, thread, 0);
  if (!is_range(frame)) use_stack(frame.text);
  return missing_;
}

void LiveNames::keep_text(const Frame& frame) {
  if (is_range(frame)) count(Kind::kText, frame.text, 1);
}

void LiveNames::begin_search(uint64_t page) {
  missing_.clear();
  page_ = page;
  if (!holds_any_) return;
  if (described_in_ != page) missing_.assign(description_.begin(), description_.end());
  described_in_ = page;
}

const LiveNames::Name* LiveNames::use(Key key) {
  const auto found = names_.find(key);
  if (found == names_.end() || found->second.fact.empty()) return nullptr;
  Name& name = found->second;
  if (name.page != page_) missing_.push_back(name.fact);
  name.page = page_;
  return &name;
}

void LiveNames::use_kernel(uint32_t id) {
  const Name* kernel = use(key_of(Kind::kKernel, id));
  if (!kernel) return;
  use(key_of(Kind::kCodeObject, number_in(kernel->fact, 1)));
  const std::string_view symbol = text_in(kernel->fact);
  use(host_function_key(symbol.substr(0, symbol.size() - kSymbolSuffix.size())));
}

// A page that has a stack has what its frames name, too.
void LiveNames::use_stack(uint32_t id) {
  if (!id) return;
  const size_t before = missing_.size();
  const Name* stack = use(key_of(Kind::kStack, id));
  if (missing_.size() > before) use_frames(stack->fact);
}

void LiveNames::use_frames(std::string_view stack) {
  for (size_t index = 1; index < read<FactRecord>(stack).numbers; index++) {
    const uint64_t frame = number_in(stack, index);
    const auto kind = FrameKind(frame >> 48);
    use(kind == FrameKind::kPython ? key_of(Kind::kPythonLine, frame - frame_word(kind))
                                   : key_of(Kind::kBinary, uint16_t(kind)));
  }
}

void LiveNames::use_cause(uint32_t range_text, uint32_t thread, uint32_t stream) {
  use(key_of(Kind::kText, range_text));
  use_given_names(thread, stream);
}

void LiveNames::use_given_names(uint32_t thread, uint32_t stream) {
  if (!holds_given_names_) return;
  use(key_of(Kind::kThread, thread));
  use(key_of(Kind::kStream, stream));
}

void LiveNames::follow(std::string_view record) {
  const RecordType type = type_of(record);
  switch (type) {
    case RecordType::kFact:
      retire(record);
      break;
    case RecordType::kRangeStarted:
    case RecordType::kMarker:
      // The tracer does not retire the text of a range that is pushed.
      if (read<RecordHeader>(record).detail() == kStartStopRange)
        count(Kind::kText, read<CallRecord>(record).value, type == RecordType::kMarker ? -1 : 1);
      break;
    case RecordType::kLaunched:
      count(Kind::kText, read<LaunchedRecord>(record).range_text, 1);
      count(Kind::kKernel, read<LaunchedRecord>(record).kernel, 1);
      break;
    case RecordType::kDispatch:
      count(Kind::kKernel, read<DispatchRecord>(record).kernel, -1);
      [[fallthrough]];
    case RecordType::kCopy:
      count(Kind::kText, read<Work>(record).cause.range_text, -1);
      break;
    default:
      break;
  }
}

void LiveNames::count(Kind kind, uint32_t id, int32_t change) {
  if (!id) return;
  const auto entry = names_.try_emplace(key_of(kind, id)).first;
  Name& name = entry->second;
  name.unfinished += change;
  if (!name.unfinished && (name.is_retired || name.fact.empty())) names_.erase(entry);
}

void LiveNames::retire(std::string_view fact) {
  if (fact_of(fact) == Fact::kTextsRetired) {
    const std::string_view ids = text_in(fact);
    for (size_t at = 0; at < ids.size(); at += sizeof(uint32_t))
      retiring_.push_back(key_of(Kind::kText, read<uint32_t>(ids.substr(at))));
  } else if (fact_of(fact) == Fact::kCodeUnloaded) {
    retiring_.push_back(key_of(Kind::kCodeObject, number_in(fact, 0)));
    if (const auto kernels = kernels_of_object_.extract(number_in(fact, 0)))
      retiring_.insert(retiring_.end(), kernels.mapped().begin(), kernels.mapped().end());
  }
}

void LiveNames::drop_retired() {
  for (const Key key : retired_) {
    const auto found = names_.find(key);
    if (found == names_.end()) continue;
    found->second.is_retired = true;
    if (!found->second.unfinished) names_.erase(found);
  }
  retired_.clear();
  retired_.swap(retiring_);
}

}  // namespace rocprof_ts
