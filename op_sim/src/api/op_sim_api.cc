#include "api/op_sim_api.h"

#include "api/answer.h"
#include "api/describe.h"
#include "api/model_json.h"
#include "api/profile_json.h"
#include "api/runner.h"
#include "ge/arguments.h"
#include "model/dtypes.h"
#include "model/error.h"

namespace op_sim {
namespace {
// Watches a core, without data, up to its first store to an output. That store is a tile, whatever the operator.
struct TileProbe : Monitor {
    TileProbe(const CompiledNode &probed, const Launch &itsLaunch, uint64_t &result, Findings &found)
        : node(probed), launch(itsLaunch), tileElements(result), findings(found)
    {
    }

    void OnWarning(const Fault &fault) override { findings.Add(fault); }

    void OnInstruction(const Instruction &instruction) override
    {
        if (instruction.pipe != Pipe::MTE3) {
            return;
        }
        const Range &burst = instruction.flows->dst;
        if (const Result *result = ResultAt(node, launch, static_cast<size_t>(burst.object))) {
            tileElements = std::min<uint64_t>(burst.Bytes() * instruction.flowCount / Info(DtypeOf(*result)).bytes,
                                              static_cast<uint64_t>(result->GetShapeSize()));
            throw Stop{};
        }
    }

    const CompiledNode &node;
    const Launch &launch;
    uint64_t &tileElements;
    Findings &findings;
};

Json DescribeTiling(const CompiledNode &node, const Options &options)
{
    Launch launch = PlanLaunch(node, *options.chip);
    Json tileElements;
    Json ubBytes;
    Findings findings;
    if (options.probe) {
        launch.entry = RequireKernel(node.kernel);
        try {
            uint64_t elements = 0;
            const auto probe = [&](const Core &) {
                return std::make_unique<TileProbe>(node, launch, elements, findings);
            };
            const auto run = [&](const Launch &settled) { return RunCore(settled, 0, probe); };
            ubBytes = OutputBytes(launch) == 0 ? 0 : OnItsCores(launch, run);
            tileElements = elements;
        } catch (const Fault &fault) {
            if (!fault.sawZeros) {
                throw;
            }
        }
    }
    const auto hex = [](uint8_t byte) {
        return std::string{"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    };
    return Json::Object()
        .Add("cores", launch.blockDim)
        .Add("tile_elements", tileElements)
        .Add("ub_bytes", ubBytes)
        .Add("warnings", Json::Array(findings.List(), [](const Fault &fault) { return Describe(fault); }))
        .Add("key", launch.tilingKey)
        .Add("workspace_bytes", node.WorkspaceBytes())
        .Add("fields", DescribeTilingFields(node))
        .Add("struct", DescribePlainStruct(node))
        .Add("data", Join(launch.tiling, hex, ""));
}

Json Plan(const OpSimNode &request, const Options &options)
{
    const CompiledNode node = Compile(request, *options.chip, options.lastStep);
    Json json = Json::Object().Add("op_type", node.state.type).Add("attributes", DescribeAttributes(node.state));
    json.Add("outputs", Json::Array(node.results, DescribeOutput));
    const auto format = [](const TensorState &tensor) { return ge::GetFormatName(tensor.GetStorageFormat()); };
    json.Add("input_formats", Json::Array(node.state.inputs, format));
    json.Add("output_formats", Json::Array(node.results, format));
    try {
        json.Add("tiling", node.tiled ? DescribeTiling(node, options) : Json());
        if (node.tiled && options.profile) {
            const Launch launch = PrepareLaunch(node, *options.chip);
            json.Add("profile", ToJson(ProfileLaunch(launch, options.traceEvents), *options.chip));
        }
    } catch (const Fault &fault) {
        ThrowKernelError(node.state, fault);
    }
    return json;
}

Json RunDirectly(const OpSimNode &request, const Options &options)
{
    Runner runner(request, options);
    for (size_t i = 0; i < runner.Node().results.size(); ++i) {
        const OpSimTensor given = i < request.outputCount ? request.outputs[i] : OpSimTensor{};
        const TensorState &inferred = runner.Node().results[i];
        if (given.elementType == 0 && request.outputCount != 0) {
            continue;  // the node leaves it out
        }
        const std::vector<int64_t> dims = Dims(inferred.shape.GetStorageShape());
        if (FromOnnxType(given.elementType) != DtypeOf(inferred) || given.rank < 0 ||
            !std::equal(dims.begin(), dims.end(), given.dims, given.dims + given.rank)) {
            throw Error("infer_shape", Concat("output ", i, " must be ", DescribeOutput(inferred).Text()));
        }
    }
    Json record;
    runner.Run(request, nullptr, &record);
    return record;
}
}  // namespace
}  // namespace op_sim

const char *OpSimDescribe()
{
    return op_sim::Answer(op_sim::DescribeOperator);
}

const char *OpSimPlan(const OpSimNode *node, const char *options)
{
    return op_sim::Answer([&] { return op_sim::Plan(*node, op_sim::ParseOptions(options)); });
}

const char *OpSimRun(const OpSimNode *node, const char *options)
{
    return op_sim::Answer([&] { return op_sim::RunDirectly(*node, op_sim::ParseOptions(options)); });
}

void OpSimObserve(uint64_t id, OpSimObserver observer)
{
    op_sim::SetObserver(id, observer);
}

const char *OpSimLastStore(const void *element)
{
    return op_sim::Answer([&] { return op_sim::DescribeStore(element); });
}

void OpSimAbandonRun()
{
    op_sim::AbandonRun();
}

const char *OpSimDescribeModel()
{
    return op_sim::Answer(op_sim::DescribeModel);
}

const char *OpSimLaunchCounts()
{
    return op_sim::Answer(op_sim::LaunchCounts);
}
