// Runs a compiled node's kernel on real memory, for ONNX Runtime and the C interface alike.
#pragma once

#include "api/json.h"
#include "api/op_sim_api.h"
#include "api/options.h"
#include "ge/arguments.h"
#include "launch/replayer.h"

namespace op_sim {
// A node compiled for one set of shapes, which can run many times, one at a time.
class Runner {
public:
    Runner(const OpSimNode &node, const Options &options);

    const CompiledNode &Node() const { return compiled_; }

    // `node` has the shapes that this was built for. Throws an Error; `record` is filled if given.
    // With the option `profile`, the kernel may run twice, and `record` gets its counts and modelled time instead.
    void Run(const OpSimNode &node, const ParallelFor &parallelFor, Json *record);

private:
    Options options_;
    CompiledNode compiled_;
    Launch launch_;
    Replayer replayer_;
};

void SetObserver(uint64_t id, OpSimObserver observer);
Json DescribeStore(const void *element);
void AbandonRun();
Json LaunchCounts();
[[noreturn]] void ThrowKernelError(const NodeState &node, const Fault &fault);
}  // namespace op_sim
