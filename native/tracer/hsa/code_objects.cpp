#include "tracer/hsa/code_objects.h"

#include <unordered_map>

#include "tracer/api/event.h"
#include "tracer/core/mutex.h"
#include "tracer/core/thread.h"
#include "tracer/hsa/agents.h"
#include "tracer/hsa/copies/copy_kernels.h"
#include "tracer/hsa/kernel_table.h"
#include "tracer/hsa/runtime.h"
#include "tracer/stacks/graphs/graphs.h"

namespace rocprof_ts::hsa::code_objects {
namespace {

constexpr uint16_t kLoaderExtension = 0x201;
constexpr uint32_t kKernelSymbol = 1;

enum class ObjectInfo : uint32_t {
  kAgent = 3,
  kStorageType = 4,
  kMemoryBase = 5,
  kMemoryBytes = 6,
  kFile = 7,
  kLoadDelta = 8,
  kLoadBase = 9,
  kLoadBytes = 10,
  kUriLength = 11,
  kUri = 12,
};

enum class SymbolInfo : uint32_t {
  kKind = 0,
  kNameLength = 1,
  kName = 2,
  kKernargBytes = 11,
  kKernargAlignment = 12,
  kGroupBytes = 13,
  kPrivateBytes = 14,
  kKernelObject = 22,
};

// Calls `visit(executable, item, data)` with each of an executable's code objects or symbols.
using Iterate = Status (*)(Handle executable, Status (*visit)(Handle, Handle, void*), void* data);

// Version 1.01 of the loader extension's table.
struct Loader {
  Status (*query_host_address)(uint64_t device_address, const void** host_address);
  void *query_segment_descriptors, *query_executable;
  Iterate iterate_code_objects;
  Status (*get_info)(Handle code_object, ObjectInfo attribute, void* value);
} loader;

// LLVM's kernel_descriptor_t, which a dispatch packet points to.
struct Descriptor {
  uint32_t sizes[4];
  uint64_t entry_offset;
  uint32_t reserved[5], rsrc3, rsrc1, rsrc2;
  uint16_t properties;
};
static_assert(sizeof(Descriptor) == 64);

struct CodeObject {
  uint32_t id, node;
  uint64_t base, bytes;
  std::string uri;
};

struct Executable {
  std::vector<CodeObject> objects;
  std::vector<uint64_t> kernels;
};

struct Loaded {
  KernelTable kernels;
  Mutex mutex;
  std::unordered_map<Handle, Executable> executables;
  uint32_t last_object, last_kernel;
};

void query(Handle object, ObjectInfo attribute, void* value) { loader.get_info(object, attribute, value); }

void query(Handle symbol, SymbolInfo attribute, void* value) {
  call(op::hsa_executable_symbol_get_info, symbol, attribute, value);
}

// Of any width; 0 if it does not apply.
template <class Info>
uint64_t number(Handle owner, Info attribute) {
  uint64_t value = 0;
  query(owner, attribute, &value);
  return value;
}

template <class Info>
std::string text(Handle owner, Info length, Info attribute) {
  std::string value(number(owner, length), '\0');
  query(owner, attribute, value.data());
  return value;
}

// The runtime holds its locks while it iterates, so the items are looked at afterwards.
std::vector<Handle> items_of(Handle executable, Iterate iterate_items) {
  std::vector<Handle> items;
  const auto collect = [](Handle, Handle item, void* data) {
    static_cast<std::vector<Handle>*>(data)->push_back(item);
    return kSuccess;
  };
  if (iterate_items) iterate_items(executable, collect, &items);
  return items;
}

void record(Operation operation, const CodeObject& object) {
  publish_event(operation, object.node, object.id, Text{object.uri.c_str()}, object.base, object.bytes);
}

CodeObject report_object(Handle object, uint32_t id) {
  const auto get = [&](ObjectInfo attribute) { return number(object, attribute); };
  const Handle agent = get(ObjectInfo::kAgent);
  const CodeObject placed{id, agent ? node_of(agent) : kNoAgent, get(ObjectInfo::kLoadBase),
                          get(ObjectInfo::kLoadBytes),
                          text(object, ObjectInfo::kUriLength, ObjectInfo::kUri)};
  publish_fact(Fact::kCodeObject,
               {id, session::ticks(), placed.node, placed.base, placed.bytes, get(ObjectInfo::kLoadDelta),
                get(ObjectInfo::kStorageType), get(ObjectInfo::kFile), get(ObjectInfo::kMemoryBase),
                get(ObjectInfo::kMemoryBytes)},
               {placed.uri, agent ? agents::name_of(agent) : ""});
  record(op::CODE_OBJECT_LOAD, placed);
  return placed;
}

// Returns whether it is one of HIP's copy kernels.
bool report_kernel(Handle symbol, uint32_t id, uint64_t address, const Executable& executable) {
  uint32_t object = 0;
  for (const CodeObject& candidate : executable.objects) {
    if (address - candidate.base < candidate.bytes) object = candidate.id;
  }
  // The CPU may have no access to the GPU's copy.
  const void* on_host = nullptr;
  if (loader.query_host_address) loader.query_host_address(address, &on_host);
  Descriptor descriptor{};
  if (on_host) memcpy(&descriptor, on_host, sizeof descriptor);
  const auto get = [&](SymbolInfo attribute) { return number(symbol, attribute); };
  const std::string name = text(symbol, SymbolInfo::kNameLength, SymbolInfo::kName);
  const uint64_t argument_bytes = get(SymbolInfo::kKernargBytes);
  publish_fact(Fact::kKernel,
               {id, object, address, argument_bytes, get(SymbolInfo::kKernargAlignment),
                get(SymbolInfo::kGroupBytes), get(SymbolInfo::kPrivateBytes), descriptor.entry_offset,
                descriptor.rsrc1, descriptor.rsrc3, descriptor.properties},
               {name});
  stacks::graphs::add_kernel(address, name);
  return copy_kernels::add(address, name, uint32_t(argument_bytes));
}

void load(Handle handle) {
  const KeepErrno keep_errno;
  Loaded& loaded = per_process<Loaded>();
  const std::lock_guard lock(loaded.mutex);
  Executable& executable = loaded.executables[handle];
  for (Handle object : items_of(handle, loader.iterate_code_objects)) {
    executable.objects.push_back(report_object(object, ++loaded.last_object));
  }
  const auto iterate_symbols = reinterpret_cast<Iterate>(untraced[op::hsa_executable_iterate_symbols]);
  for (Handle symbol : items_of(handle, iterate_symbols)) {
    if (number(symbol, SymbolInfo::kKind) != kKernelSymbol) continue;
    const uint64_t address = number(symbol, SymbolInfo::kKernelObject);
    if (!address) continue;
    const bool copies = report_kernel(symbol, ++loaded.last_kernel, address, executable);
    loaded.kernels.set(address, loaded.last_kernel << 1 | copies);
    executable.kernels.push_back(address);
  }
}

void unload(Loaded& loaded, const Executable& executable) {
  const KeepErrno keep_errno;
  for (uint64_t address : executable.kernels) {
    loaded.kernels.set(address, 0);
    copy_kernels::remove(address);
  }
  for (const CodeObject& object : executable.objects) {
    publish_fact(Fact::kCodeUnloaded, {object.id, session::ticks()});
    record(op::CODE_OBJECT_UNLOAD, object);
  }
}

Status freeze(Handle executable, const char* options) {
  const Status status = call(op::hsa_executable_freeze, executable, options);
  if (status == kSuccess) load(executable);
  return status;
}

// Forgets it first: afterwards, another thread's code may have its addresses.
Status destroy(Handle executable) {
  Loaded& loaded = per_process<Loaded>();
  {
    const std::lock_guard lock(loaded.mutex);
    if (const auto entry = loaded.executables.extract(executable)) unload(loaded, entry.mapped());
  }
  return call(op::hsa_executable_destroy, executable);
}

}  // namespace

void hook() {
  loader = {};
  call(op::hsa_system_get_major_extension_table, kLoaderExtension, uint16_t{1}, sizeof loader, &loader);
  intercept(op::hsa_executable_freeze, freeze);
  intercept(op::hsa_executable_destroy, destroy);
}

void forget_all() {
  Loaded& loaded = per_process<Loaded>();
  const std::lock_guard lock(loaded.mutex);
  for (const auto& [handle, executable] : loaded.executables) unload(loaded, executable);
  loaded.executables.clear();
}

Kernel kernel_at(uint64_t kernel_object) {
  const uint32_t found = per_process<Loaded>().kernels.find(kernel_object);
  return {found >> 1, bool(found & 1)};
}

}  // namespace rocprof_ts::hsa::code_objects
