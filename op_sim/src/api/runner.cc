#include "api/runner.h"

#include <atomic>
#include <memory>
#include <mutex>

#include "api/describe.h"
#include "api/finding_json.h"
#include "api/profile_json.h"
#include "model/dtypes.h"
#include "model/error.h"

namespace op_sim {
namespace {
std::atomic<uint64_t> g_launches[static_cast<size_t>(Dtype::UNDEFINED)];
std::mutex g_observerMutex;
std::map<uint64_t, OpSimObserver> g_observers;
thread_local bool g_abandoned = false;

// The launch that this thread's observer is looking at. An observer may run another.
struct Observed {
    Observed(const Launch &ran, const Outcome &result) : launch(ran), outcome(result), outer(current)
    {
        current = this;
    }
    ~Observed() { current = outer; }

    const Launch &launch;
    const Outcome &outcome;
    const Observed *const outer;
    static inline thread_local const Observed *current = nullptr;
};

OpSimObserver FindObserver(uint64_t id)
{
    const std::lock_guard<std::mutex> lock(g_observerMutex);
    const auto found = g_observers.find(id);
    return found == g_observers.end() ? nullptr : found->second;
}

Json DescribeApproximation(const Approximation &call)
{
    return Json::Object()
        .Add("name", call.name)
        .Add("dtype", Info(call.dtype).name)
        .Add("error", call.error)
        .Add("file", call.site.file)
        .Add("line", call.site.line);
}
}  // namespace

Runner::Runner(const OpSimNode &node, const Options &options)
    : options_(options), compiled_(Compile(node, *options.chip))
{
    if (!GetDefinition().functions.computedShapes.empty()) {
        throw Error(
            "infer_shape",
            Concat(compiled_.state.type, " node '", node.name,
                   "': running a kernel that computes an output's shape is not modelled; check and convert work"));
    }
    if (!compiled_.tiled) {
        throw Error("infer_shape", Concat(compiled_.state.type, " node '", node.name,
                                          "': a shape is still unknown when the node runs"));
    }
    launch_ = PrepareLaunch(compiled_, *options.chip);
    launch_.hasData = true;
    launch_.skew = options.skew;
}

void Runner::Run(const OpSimNode &node, const ParallelFor &parallelFor, Json *record)
{
    const uint64_t outputBytes = OutputBytes(launch_);
    const auto addedMemory = BindMemory(compiled_, node, launch_);

    // GE launches nothing for an empty output.
    const Dtype dtype =
        DtypeOf(compiled_.state.inputs.empty() ? compiled_.state.outputs.front() : compiled_.state.inputs.front());
    Outcome outcome;
    if (options_.profile && record != nullptr) {
        try {
            *record = ToJson(ProfileLaunch(launch_, options_.traceEvents), *options_.chip);
            return;
        } catch (const Fault &fault) {
            ThrowKernelError(compiled_.state, fault);
        }
    }
    if (outputBytes != 0) {
        g_launches[static_cast<size_t>(dtype)].fetch_add(1, std::memory_order_relaxed);
        outcome = options_.checked  ? RunChecked(launch_, options_.autoSync)
                  : options_.replay ? replayer_.Run(launch_, parallelFor)
                                    : RunFast(launch_, parallelFor);
    }

    const OpSimObserver observer = options_.observer == 0 ? nullptr : FindObserver(options_.observer);
    const bool heard = observer != nullptr || record != nullptr;
    if (heard) {
        Json json = Json::Object();
        json.Add("node", node.name).Add("op_type", compiled_.state.type).Add("dtype", Info(dtype).name);
        json.Add("cores", outputBytes == 0 ? 0 : launch_.blockDim)
            .Add("attributes", DescribeAttributes(compiled_.state));
        json.Add("signature",
                 Json::Array(compiled_.kernel.combination->dtypes, [](Dtype each) { return Info(each).name; }));
        json.Add("findings", Json::Array(outcome.findings, DescribeFinding)).Add("finished", outcome.finished);
        json.Add("approximate", Json::Array(outcome.approximations, DescribeApproximation));
        if (observer != nullptr) {
            const Observed observed(launch_, outcome);
            g_abandoned = false;
            observer(&node, json.Text().c_str());
            if (g_abandoned) {
                throw Error("kernel", "the run's observer has failed");
            }
        }
        if (record != nullptr) {
            *record = json;
        }
    }
    if (!outcome.finished || (!heard && !outcome.findings.empty())) {
        ThrowKernelError(compiled_.state, outcome.finished ? outcome.findings.front() : outcome.findings.back());
    }
}

void SetObserver(uint64_t id, OpSimObserver observer)
{
    const std::lock_guard<std::mutex> lock(g_observerMutex);
    if (observer == nullptr) {
        g_observers.erase(id);
    } else {
        g_observers[id] = observer;
    }
}

Json DescribeStore(const void *element)
{
    const Observed *observed = Observed::current;
    Store last;
    for (size_t i = 0; observed != nullptr && i < observed->outcome.stores.size(); ++i) {
        const Argument &argument = observed->launch.arguments[i];
        const uint64_t offset = reinterpret_cast<uintptr_t>(element) - reinterpret_cast<uintptr_t>(argument.data);
        if (offset < argument.bytes) {
            observed->outcome.stores[i].ForEach(offset, offset + 1,
                                                [&](uint64_t, uint64_t, const Store &store) { last = store; });
        }
    }
    return Side(last.site, last.core);
}

void AbandonRun()
{
    g_abandoned = true;
}

Json LaunchCounts()
{
    Json counts = Json::Object();
    for (const DtypeInfo &info : DTYPES) {
        if (const uint64_t count = g_launches[static_cast<size_t>(info.dtype)]; count != 0) {
            counts.Add(info.name, count);
        }
    }
    return counts;
}

void ThrowKernelError(const NodeState &node, const Fault &fault)
{
    throw Error("kernel", Concat(node.type, " node '", node.name, "': ", Describe(fault)));
}
}  // namespace op_sim
