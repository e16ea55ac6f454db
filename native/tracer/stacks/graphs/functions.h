// The HIP functions that make, change or launch a graph's nodes.
#pragma once

#include "generated/operations.h"

namespace rocprof_ts::stacks::graphs {

// With the parameters that such a function begins with.
enum Action : uint8_t {
  kBeginCapture,  // stream
  kEndCapture,    // stream
  kQueue,         // any, with a stream among them
  kAddNode,       // node out, graph, dependencies, their count
  kSetNode,       // node
  kDestroyNode,   // node
  kClone,         // graph out, graph
  kDestroyGraph,  // graph
  kInstantiate,   // instance out, graph
  kUpdate,        // instance, graph, failed node out
  kSetInstance,   // instance, node
  kEnable,        // instance, node, whether
  kLaunch,        // instance
  kDestroyInstance,
};

// The parameters that follow, or the first ones of kQueue.
enum Form : uint8_t {
  kNoForm,
  kKernel,       // hipKernelNodeParams, unless it is queued
  kFill,         // hipMemsetParams, unless it is queued
  kLinearCopy,   // destination, source, bytes
  kPitchedCopy,  // destination, its pitch, source, its pitch, width, height
  kOtherCopy,
  kChild,    // graph
  kAnyNode,  // hipGraphNodeParams
};

struct Function {
  Operation operation;
  Action action;
  Form form = kNoForm;
  // Structs that are passed by value move the stream by this many words, in registers and on the stack.
  int8_t stream_shift = 0;
};

inline constexpr Function kFunctions[] = {
    {op::hipStreamBeginCapture, kBeginCapture},
    {op::hipStreamBeginCapture_spt, kBeginCapture},
    {op::hipStreamBeginCaptureToGraph, kBeginCapture},
    {op::hipStreamEndCapture, kEndCapture},
    {op::hipStreamEndCapture_spt, kEndCapture},
    {op::hipLaunchKernel, kQueue, kKernel, 2},
    {op::hipLaunchKernel_spt, kQueue, kKernel, 2},
    {op::hipExtLaunchKernel, kQueue, kKernel, 2},
    {op::hipLaunchCooperativeKernel, kQueue, kKernel, 2},
    {op::hipLaunchCooperativeKernel_spt, kQueue, kKernel, 2},
    {op::hipLaunchKernelExC, kQueue, kKernel},
    {op::hipDrvLaunchKernelEx, kQueue, kKernel},
    {op::hipLaunchByPtr, kQueue, kKernel},
    {op::hipModuleLaunchKernel, kQueue, kKernel},
    {op::hipModuleLaunchCooperativeKernel, kQueue, kKernel},
    {op::hipExtModuleLaunchKernel, kQueue, kKernel},
    {op::hipHccModuleLaunchKernel, kQueue, kKernel},
    {op::hipMemsetAsync, kQueue, kFill},
    {op::hipMemsetAsync_spt, kQueue, kFill},
    {op::hipMemsetD8Async, kQueue, kFill},
    {op::hipMemsetD16Async, kQueue, kFill},
    {op::hipMemsetD32Async, kQueue, kFill},
    {op::hipMemsetD2D8Async, kQueue, kFill},
    {op::hipMemsetD2D16Async, kQueue, kFill},
    {op::hipMemsetD2D32Async, kQueue, kFill},
    {op::hipMemset2DAsync, kQueue, kFill},
    {op::hipMemset2DAsync_spt, kQueue, kFill},
    {op::hipMemset3DAsync, kQueue, kFill, -2},
    {op::hipMemset3DAsync_spt, kQueue, kFill, -2},
    {op::hipMemcpyAsync, kQueue, kLinearCopy},
    {op::hipMemcpyAsync_spt, kQueue, kLinearCopy},
    {op::hipMemcpyHtoDAsync, kQueue, kLinearCopy},
    {op::hipMemcpyDtoHAsync, kQueue, kLinearCopy},
    {op::hipMemcpyDtoDAsync, kQueue, kLinearCopy},
    {op::hipMemcpy2DAsync, kQueue, kPitchedCopy},
    {op::hipMemcpy2DAsync_spt, kQueue, kPitchedCopy},
    {op::hipMemcpyPeerAsync, kQueue, kOtherCopy},
    {op::hipMemcpyParam2DAsync, kQueue, kOtherCopy},
    {op::hipMemcpy3DAsync, kQueue, kOtherCopy},
    {op::hipMemcpy3DAsync_spt, kQueue, kOtherCopy},
    {op::hipDrvMemcpy3DAsync, kQueue, kOtherCopy},
    {op::hipMemcpyToSymbolAsync, kQueue, kOtherCopy},
    {op::hipMemcpyToSymbolAsync_spt, kQueue, kOtherCopy},
    {op::hipMemcpyFromSymbolAsync, kQueue, kOtherCopy},
    {op::hipMemcpyFromSymbolAsync_spt, kQueue, kOtherCopy},
    {op::hipMemcpy2DToArrayAsync, kQueue, kOtherCopy},
    {op::hipMemcpy2DToArrayAsync_spt, kQueue, kOtherCopy},
    {op::hipMemcpy2DFromArrayAsync, kQueue, kOtherCopy},
    {op::hipMemcpy2DFromArrayAsync_spt, kQueue, kOtherCopy},
    {op::hipMemcpyHtoAAsync, kQueue, kOtherCopy},
    {op::hipMemcpyAtoHAsync, kQueue, kOtherCopy},
    {op::hipGraphAddKernelNode, kAddNode, kKernel},
    {op::hipGraphAddMemsetNode, kAddNode, kFill},
    {op::hipDrvGraphAddMemsetNode, kAddNode, kFill},
    {op::hipGraphAddMemcpyNode1D, kAddNode, kLinearCopy},
    {op::hipGraphAddMemcpyNode, kAddNode, kOtherCopy},
    {op::hipDrvGraphAddMemcpyNode, kAddNode, kOtherCopy},
    {op::hipGraphAddMemcpyNodeToSymbol, kAddNode, kOtherCopy},
    {op::hipGraphAddMemcpyNodeFromSymbol, kAddNode, kOtherCopy},
    {op::hipGraphAddChildGraphNode, kAddNode, kChild},
    {op::hipGraphAddNode, kAddNode, kAnyNode},
    {op::hipGraphKernelNodeSetParams, kSetNode, kKernel},
    {op::hipGraphMemsetNodeSetParams, kSetNode, kFill},
    {op::hipGraphMemcpyNodeSetParams1D, kSetNode, kLinearCopy},
    {op::hipGraphMemcpyNodeSetParams, kSetNode, kOtherCopy},
    {op::hipDrvGraphMemcpyNodeSetParams, kSetNode, kOtherCopy},
    {op::hipGraphMemcpyNodeSetParamsToSymbol, kSetNode, kOtherCopy},
    {op::hipGraphMemcpyNodeSetParamsFromSymbol, kSetNode, kOtherCopy},
    {op::hipGraphNodeSetParams, kSetNode, kAnyNode},
    {op::hipGraphDestroyNode, kDestroyNode},
    {op::hipGraphClone, kClone},
    {op::hipGraphDestroy, kDestroyGraph},
    {op::hipGraphInstantiate, kInstantiate},
    {op::hipGraphInstantiateWithFlags, kInstantiate},
    {op::hipGraphInstantiateWithParams, kInstantiate},
    {op::hipGraphExecUpdate, kUpdate},
    {op::hipGraphExecKernelNodeSetParams, kSetInstance, kKernel},
    {op::hipGraphExecMemsetNodeSetParams, kSetInstance, kFill},
    {op::hipDrvGraphExecMemsetNodeSetParams, kSetInstance, kFill},
    {op::hipGraphExecMemcpyNodeSetParams1D, kSetInstance, kLinearCopy},
    {op::hipGraphExecMemcpyNodeSetParams, kSetInstance, kOtherCopy},
    {op::hipDrvGraphExecMemcpyNodeSetParams, kSetInstance, kOtherCopy},
    {op::hipGraphExecMemcpyNodeSetParamsToSymbol, kSetInstance, kOtherCopy},
    {op::hipGraphExecMemcpyNodeSetParamsFromSymbol, kSetInstance, kOtherCopy},
    {op::hipGraphExecChildGraphNodeSetParams, kSetInstance, kChild},
    {op::hipGraphExecNodeSetParams, kSetInstance, kAnyNode},
    {op::hipGraphNodeSetEnabled, kEnable},
    {op::hipGraphLaunch, kLaunch},
    {op::hipGraphLaunch_spt, kLaunch},
    {op::hipGraphExecDestroy, kDestroyInstance},
};

}  // namespace rocprof_ts::stacks::graphs
