// The parts of HSA's ABI that the tracer uses. The tests compare them with AMD's headers.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace rocprof_ts::hsa {

using Status = uint32_t;
constexpr Status kSuccess = 0;

// Agents, signals, pools and the like are structs of one 64-bit handle, and are passed as one.
using Handle = uint64_t;

struct TableHeader {
  uint32_t major, bytes, step, reserved;

  void** slots() { return reinterpret_cast<void**>(this + 1); }
  size_t slot_count() const { return bytes > sizeof *this ? (bytes - sizeof *this) / sizeof(void*) : 0; }
};

// The slots of the root table, which point to the others.
enum class SubTable { kCore, kAmd, kFinalizer, kImage, kTools };

constexpr uint32_t kAgentInfoDevice = 17, kAgentInfoNodeId = 0xa004;
constexpr uint32_t kDeviceCpu = 0;
constexpr uint32_t kSystemInfoTimestampFrequency = 3;
constexpr uint32_t kConditionLess = 2;
constexpr uint64_t kSignalGpuOnly = 1;

struct Times {
  uint64_t start, end;
};

// A signal's handle is the address of one of these.
struct Signal {
  int64_t kind;
  std::atomic<int64_t> value;
  uint64_t event[2];
  Times stamps;  // of the last packet, in the GPU's ticks

  bool has_ended() const { return value.load(std::memory_order_acquire) <= 0; }

  static Signal& at(Handle signal) { return *reinterpret_cast<Signal*>(signal); }
  // For tables of signals. The runtime lays them out 128 bytes apart.
  static uint64_t number(Handle signal) { return signal / 128; }
};

constexpr uint32_t kCooperativeQueue = 2;

struct Queue {
  uint32_t type, features;
  void* ring;
  Handle doorbell;
  uint32_t size, reserved;
  uint64_t id;
};

// What each of the runtime's queues really begins with.
struct AmdQueue {
  Queue queue;
  uint32_t capabilities[4];
  std::atomic<uint64_t> write_index;
};

struct Packet {
  uint16_t header;
  uint16_t setup;  // a vendor packet has its format in the low byte
  uint16_t workgroup[3], reserved;
  uint32_t grid[3];
  uint32_t private_bytes, group_bytes;
  uint64_t kernel_object, arguments, reserved2;
  Handle completion;

  uint8_t type() const { return uint8_t(header); }
};
static_assert(sizeof(Packet) == 64);

constexpr uint8_t kPacketVendor = 0, kPacketInvalid = 1, kPacketDispatch = 2, kPacketBarrierAnd = 3;
constexpr uint16_t kHeaderBarrier = 1 << 8, kHeaderReleaseScope = 3 << 11;

using PacketWriter = void (*)(const Packet* packets, uint64_t count);

struct Extent {
  uint32_t x, y, z;
};

struct PitchedPointer {
  char* base;
  size_t pitch, slice;
};

constexpr uint32_t kPointerUnknown = 0, kPointerLocked = 2;

struct PointerInfo {
  uint32_t bytes = sizeof(PointerInfo), type;
  uint64_t extent[4];
  Handle owner;
};

// What all scratch events begin with. Only the end of an allocation has the last two.
struct ScratchEvent {
  uint32_t kind;
  const Queue* queue;
  uint32_t flags;
  uint64_t packet;
  size_t bytes;
};

// The rest come from a snapshot of ROCr after 7.2, and no header that we can test with has them.

constexpr uint8_t kVendorDispatch = 3;

// What such a packet has in place of Packet::reserved and Packet::grid.
struct ClusterGrid {
  uint32_t count_x;
  uint16_t count_y, count_z;
  uint8_t size[3];
};

constexpr uint8_t kEngineCompute = 0, kEngineCopy = 1;
// The flags that put a queue's ring and its descriptor in the GPU's memory.
constexpr uint16_t kQueueInDeviceMemory = 3;

struct QueueDescriptor {
  uint16_t version, flags;
  uint8_t engine;
  uint32_t bytes, priority;
  void *callback, *callback_data;
  Queue* queue;
  const uint32_t* cu_mask;
  uint32_t type, private_bytes, cu_mask_count;
  uint8_t rest[36];
};
static_assert(sizeof(QueueDescriptor) == 96 && offsetof(QueueDescriptor, cu_mask_count) == 56);

struct BatchedCopy {
  // With entries, each field from `source` to `bytes` but `source_agent` points to an array of that many.
  uint16_t version, type, entries, traffic_class;
  Handle completion;
  const void* source;
  Handle source_agent, destination_agent;
  const void* destination;
  uint64_t bytes;
  uint8_t rest[72];
};
static_assert(sizeof(BatchedCopy) == 128);

}  // namespace rocprof_ts::hsa
