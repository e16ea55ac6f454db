// Compares the tracer's declarations of HSA with AMD's, at compile time.
#pragma once

#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>

#include <type_traits>

#include "hsa_tables.h"
#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa {

#define SAME_SIZE(Ours, Theirs) static_assert(sizeof(Ours) == sizeof(Theirs))
#define SAME_FIELD(Ours, ours, Theirs, theirs)                     \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs)); \
  SAME_SIZE(Ours::ours, Theirs::theirs)
#define ROOT_SLOT(ours, theirs) \
  static_assert(sizeof(TableHeader) + 8 * size_t(SubTable::ours) == offsetof(HsaApiTable, theirs))
#define SCRATCH_SLOT(slot, event)                 \
  static_assert(sizeof(TableHeader) + 8 * slot == \
                offsetof(ToolsApiTable, hsa_amd_tool_scratch_event_##event##_fn))

SAME_SIZE(Status, hsa_status_t);
SAME_SIZE(Handle, hsa_agent_t);
static_assert(kSuccess == HSA_STATUS_SUCCESS);

SAME_SIZE(TableHeader, ApiTableVersion);
SAME_FIELD(TableHeader, major, ApiTableVersion, major_id);
SAME_FIELD(TableHeader, bytes, ApiTableVersion, minor_id);
SAME_FIELD(TableHeader, step, ApiTableVersion, step_id);
ROOT_SLOT(kCore, core_);
ROOT_SLOT(kAmd, amd_ext_);
ROOT_SLOT(kFinalizer, finalizer_ext_);
ROOT_SLOT(kImage, image_ext_);
ROOT_SLOT(kTools, tools_);

static_assert(kAgentInfoDevice == HSA_AGENT_INFO_DEVICE);
static_assert(kAgentInfoNodeId == HSA_AMD_AGENT_INFO_DRIVER_NODE_ID);
static_assert(kDeviceCpu == HSA_DEVICE_TYPE_CPU);
static_assert(kSystemInfoTimestampFrequency == HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY);
static_assert(kConditionLess == HSA_SIGNAL_CONDITION_LT);
static_assert(kSignalGpuOnly == HSA_AMD_SIGNAL_AMD_GPU_ONLY);
static_assert(kCooperativeQueue == HSA_QUEUE_TYPE_COOPERATIVE);

SAME_SIZE(Times, hsa_amd_profiling_dispatch_time_t);
SAME_SIZE(Times, hsa_amd_profiling_async_copy_time_t);
SAME_FIELD(Times, end, hsa_amd_profiling_dispatch_time_t, end);
SAME_FIELD(Times, end, hsa_amd_profiling_async_copy_time_t, end);

SAME_FIELD(Signal, kind, amd_signal_t, kind);
SAME_FIELD(Signal, value, amd_signal_t, value);
SAME_FIELD(Signal, stamps.start, amd_signal_t, start_ts);
SAME_FIELD(Signal, stamps.end, amd_signal_t, end_ts);

static_assert(kPointerUnknown == HSA_EXT_POINTER_TYPE_UNKNOWN &&
              kPointerLocked == HSA_EXT_POINTER_TYPE_LOCKED);
SAME_FIELD(PointerInfo, bytes, hsa_amd_pointer_info_t, size);
SAME_FIELD(PointerInfo, type, hsa_amd_pointer_info_t, type);
SAME_FIELD(PointerInfo, owner, hsa_amd_pointer_info_t, agentOwner);

SAME_SIZE(Queue, hsa_queue_t);
SAME_FIELD(Queue, type, hsa_queue_t, type);
SAME_FIELD(Queue, features, hsa_queue_t, features);
SAME_FIELD(Queue, ring, hsa_queue_t, base_address);
SAME_FIELD(Queue, doorbell, hsa_queue_t, doorbell_signal);
SAME_FIELD(Queue, size, hsa_queue_t, size);
SAME_FIELD(Queue, id, hsa_queue_t, id);
SAME_FIELD(AmdQueue, queue, amd_queue_t, hsa_queue);
SAME_FIELD(AmdQueue, write_index, amd_queue_t, write_dispatch_id);

using Dispatch = hsa_kernel_dispatch_packet_t;
SAME_SIZE(Packet, Dispatch);
SAME_FIELD(Packet, header, Dispatch, header);
SAME_FIELD(Packet, setup, Dispatch, setup);
SAME_FIELD(Packet, workgroup[0], Dispatch, workgroup_size_x);
SAME_FIELD(Packet, workgroup[2], Dispatch, workgroup_size_z);
SAME_FIELD(Packet, grid[0], Dispatch, grid_size_x);
SAME_FIELD(Packet, grid[2], Dispatch, grid_size_z);
SAME_FIELD(Packet, private_bytes, Dispatch, private_segment_size);
SAME_FIELD(Packet, group_bytes, Dispatch, group_segment_size);
SAME_FIELD(Packet, kernel_object, Dispatch, kernel_object);
SAME_FIELD(Packet, arguments, Dispatch, kernarg_address);
SAME_FIELD(Packet, completion, Dispatch, completion_signal);
SAME_FIELD(Packet, completion, hsa_barrier_and_packet_t, completion_signal);
static_assert(offsetof(Packet, setup) == offsetof(hsa_amd_vendor_packet_header_t, AmdFormat));
static_assert(HSA_PACKET_HEADER_TYPE == 0 && HSA_PACKET_HEADER_WIDTH_TYPE == 8);
static_assert(kPacketVendor == HSA_PACKET_TYPE_VENDOR_SPECIFIC);
static_assert(kPacketInvalid == HSA_PACKET_TYPE_INVALID);
static_assert(kPacketDispatch == HSA_PACKET_TYPE_KERNEL_DISPATCH);
static_assert(kPacketBarrierAnd == HSA_PACKET_TYPE_BARRIER_AND);
static_assert(kHeaderBarrier == 1 << HSA_PACKET_HEADER_BARRIER);
static_assert(kHeaderReleaseScope == ((1 << HSA_PACKET_HEADER_WIDTH_SCRELEASE_FENCE_SCOPE) - 1)
                                         << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE);
static_assert(std::is_same_v<PacketWriter, void (*)(const Packet*, uint64_t)> &&
              std::is_same_v<hsa_amd_queue_intercept_packet_writer, void (*)(const void*, uint64_t)>);

SAME_SIZE(Extent, hsa_dim3_t);
SAME_FIELD(Extent, y, hsa_dim3_t, y);
SAME_FIELD(Extent, z, hsa_dim3_t, z);
SAME_SIZE(PitchedPointer, hsa_pitched_ptr_t);
SAME_FIELD(PitchedPointer, pitch, hsa_pitched_ptr_t, pitch);
SAME_FIELD(PitchedPointer, slice, hsa_pitched_ptr_t, slice);

SAME_SIZE(ScratchEvent*, hsa_amd_tool_event_t);
SAME_FIELD(ScratchEvent, kind, hsa_amd_event_scratch_alloc_end_t, kind);
SAME_FIELD(ScratchEvent, queue, hsa_amd_event_scratch_alloc_end_t, queue);
SAME_FIELD(ScratchEvent, flags, hsa_amd_event_scratch_alloc_end_t, flags);
SAME_FIELD(ScratchEvent, packet, hsa_amd_event_scratch_alloc_end_t, dispatch_id);
SAME_FIELD(ScratchEvent, bytes, hsa_amd_event_scratch_alloc_end_t, size);
SAME_FIELD(ScratchEvent, queue, hsa_amd_event_scratch_free_end_t, queue);
SAME_FIELD(ScratchEvent, flags, hsa_amd_event_scratch_free_end_t, flags);
SAME_FIELD(ScratchEvent, queue, hsa_amd_event_scratch_async_reclaim_end_t, queue);
SAME_FIELD(ScratchEvent, flags, hsa_amd_event_scratch_async_reclaim_end_t, flags);
SCRATCH_SLOT(0, alloc_start);
SCRATCH_SLOT(1, alloc_end);
SCRATCH_SLOT(2, free_start);
SCRATCH_SLOT(3, free_end);
SCRATCH_SLOT(4, async_reclaim_start);
SCRATCH_SLOT(5, async_reclaim_end);

}  // namespace rocprof_ts::hsa
