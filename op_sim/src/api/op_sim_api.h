// The C interface of an operator library, beside ONNX Runtime's RegisterCustomOps.
//
// Every call is thread-safe and answers in UTF-8 JSON that stays valid until the same thread calls again.
// A failure is {"error": {"stage": S, "message": M}}, where S is one of options, parse, infer_dtype,
// infer_shape, select_kernel, tiling and kernel. Dtypes in JSON have NumPy's names.
#ifndef OP_SIM_API_H
#define OP_SIM_API_H

#include "ge/request.h"

#define OP_SIM_EXPORT extern "C" __attribute__((visibility("default")))

// Called after each launch, on the thread that ran the node. The tensors live until it returns.
using OpSimObserver = void (*)(const OpSimNode *node, const char *launchJson);

// {"op_type": T, "origins": [..], "inputs": [port], "outputs": [port],
//  "attributes": [{"name", "type", "required", "default"}],
//  "prototype": {"inputs": [port], "outputs": [port]} or null,
//  "chips": [{"name", "unit", "vector_cores", "ub_bytes", "saturates", "dtypes": [..], "signatures": [[..]],
//             "kernels": [the name of each signature's build]}],
//  "other_chips": {name: unit} of those that the OpDef leaves out, "default_chip", "simd": a LoopSet's name}
// A port is {"name", "dtypes", "kind"}: from the OpDef at the top, from REG_OP in "prototype". Its kind is required,
// optional or dynamic. There are also "node_attributes", which a node may set if there is no plugin; "read_inputs", the
// ports whose values the host side reads; "infers_shapes" and "infers_dtypes"; "computes_shapes", if the kernel gives
// some; and "graph_refusals", the reasons why GE would not take it.
// "aclnn" has the "version" of the generated call that takes every argument, and its "host_inputs",
// {name: "array", "scalar" or "scalars"}.
OP_SIM_EXPORT const char *OpSimDescribe();

// Parses, infers and, when all shapes are known, tiles. `options` is "key=value;..." with the keys that
// ONNX Runtime sessions give as "op_sim.<key>": soc, checked, auto_sync and replay (0 or 1), observer, and skew.
// With skew, each approximate instruction errs by as much as it may on a device: 1 away from zero, 2 towards it, and 3
// either way, by the value.
// {"op_type": T, "attributes": {..}, "outputs": [{"dtype", "shape": [..] or null, "min_shape"?, "max_shape"?}],
//  "tiling": null or {"cores", "tile_elements", "ub_bytes", "warnings", "key", "workspace_bytes", "data": hex,
//   "fields": [{"name", "offset", "dtype", "shape"}] of a struct made with macros, "struct": the name of a plain one},
//  "input_formats": [..], "output_formats": [..]}
// With the option last_step=0 it only parses, and with 1 it does not tile.
// "tile_elements" and "ub_bytes" come from running core 0 without data. They are null with the option probe=0, and
// when the kernel cannot go on without its data. "warnings" has the faults that it survived on the way.
// With the option profile=1, a tiled node also gets "profile": its counts and modelled time, and with trace=N the first
// N events of each core.
OP_SIM_EXPORT const char *OpSimPlan(const OpSimNode *node, const char *options);

// Runs a node on the caller's thread and memory. The answer, which observers get too, is a launch:
// {"node", "op_type", "dtype", "cores", "attributes", "findings": [..], "finished", "approximate": [..]}. The last
// lists a checked launch's approximate calls, as {"name", "dtype", "error", "file", "line"} with a relative error. An
// empty output starts no kernel and has 0 cores. A checked launch fails if the kernel could not finish, or if it has
// findings and nobody gets them. With profile=1, the answer is instead OpSimPlan's "profile", for this data.
OP_SIM_EXPORT const char *OpSimRun(const OpSimNode *node, const char *options);

// Sessions whose option "observer" is `id` (not 0) report to `observer`; null takes it off.
OP_SIM_EXPORT void OpSimObserve(uint64_t id, OpSimObserver observer);

// Called by an observer of a checked launch: {"core", "file", "line"} of the last store to this element of an output,
// all null if there was none.
OP_SIM_EXPORT const char *OpSimLastStore(const void *element);

// Called by an observer, this makes the launch that it observes fail, and with it the model's run.
OP_SIM_EXPORT void OpSimAbandonRun();

// What the host model has, whatever the operator: {"architectures": [name], "codes": [code],
//  "instructions": [{"name", "cost", "accuracy", "dtypes": [[..] for each architecture]}]}
OP_SIM_EXPORT const char *OpSimDescribeModel();

// {dtype: count} of the kernel launches in this process.
OP_SIM_EXPORT const char *OpSimLaunchCounts();

#endif
