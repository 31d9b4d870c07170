#include "ort/node_kernel.h"

#include <sstream>

#include "model/dtypes.h"

namespace op_sim::ort {
namespace {
void RunTask(void *task, size_t index)
{
    (*static_cast<const std::function<void(size_t)> *>(task))(index);
}

// For an operator with no InferShape, the session spells the shapes that the model declares. Each is ended by ";", and
// is "?" or else its dimensions, each ended by ",". "1.0" is dimension 0 of input 1.
void DeclareShapes(const std::string &text, const OpSimNode &node, OpSimTensor *outputs,
                   std::vector<std::vector<int64_t>> &storage)
{
    std::istringstream shapes(text);
    std::string shape;
    for (size_t i = 0; i < node.outputCount && std::getline(shapes, shape, ';'); ++i) {
        if (shape == "?") {
            continue;
        }
        std::vector<int64_t> &dims = storage.emplace_back();
        std::istringstream items(shape);
        for (std::string dim; std::getline(items, dim, ',');) {
            const size_t dot = dim.find('.');
            dims.push_back(std::stoll(dim));
            if (dot != std::string::npos) {
                const auto input = static_cast<size_t>(dims.back());
                const int axis = std::stoi(dim.substr(dot + 1));
                dims.back() = input < node.inputCount && axis >= 0 && axis < node.inputs[input].rank
                                  ? node.inputs[input].dims[axis]
                                  : -1;
            }
        }
        outputs[i].rank = static_cast<int32_t>(dims.size());
        outputs[i].dims = dims.data();
    }
}

// An older ONNX Runtime gives only a copy of a shape, which `storage` then holds.
OpSimTensor ReadInput(const Api &api, const Value *value, int32_t type, std::vector<int64_t> &storage)
{
    const int64_t *dims = nullptr;
    size_t rank = 0;
    if (api.version >= SHAPE_REFERENCE_VERSION) {
        Check(api, api.GetTensorElementTypeAndShapeDataReference(value, &type, &dims, &rank));
    } else {
        TensorInfo *info = nullptr;
        Check(api, api.GetTensorTypeAndShape(value, &info));
        const auto release = [&](TensorInfo *owned) { api.ReleaseTensorTypeAndShapeInfo(owned); };
        const std::unique_ptr<TensorInfo, decltype(release)> owner(info, release);
        Check(api, api.GetDimensionsCount(info, &rank));
        storage.resize(rank);
        Check(api, api.GetDimensions(info, storage.data(), rank));
        dims = storage.data();
    }
    void *data = nullptr;
    Check(api, api.GetTensorMutableData(const_cast<Value *>(value), &data));
    return {type, static_cast<int32_t>(rank), dims, nullptr, nullptr, data};
}

// The build that a node needs, where its dtypes alone decide that.
std::optional<KernelBuild> OnlyBuild(const NodeTypes &types, const Chip &chip)
{
    Column dtypes;
    for (const auto *side : {&types.inputs, &types.outputs}) {
        std::transform(side->begin(), side->end(), std::back_inserter(dtypes), FromOnnxType);
    }
    const std::vector<Combination> &all = GetDefinition().Combinations(chip);
    const auto fits = [&](const Combination &each) { return each.dtypes == dtypes; };
    if (std::count_if(all.begin(), all.end(), fits) != 1) {
        return std::nullopt;
    }
    const KernelBuild build = FirstBuild(chip.arch, *std::find_if(all.begin(), all.end(), fits));
    return build.key ? std::nullopt : std::optional(build);
}
}  // namespace

void Check(const Api &api, Status *status)
{
    if (status != nullptr) {
        const std::string message = api.GetErrorMessage(status);
        api.ReleaseStatus(status);
        throw Error("kernel", message);
    }
}

NodeKernel::NodeKernel(const Api &ortApi, const KernelInfo *info, const NodeTypes &types, const Options &options)
    : api(ortApi), types_(types), options_(options)
{
    const auto attribute = [&](const char *name) {
        return ReadString(
            api, [&](char *text, size_t *size) { return api.KernelInfoGetAttribute_string(info, name, text, size); });
    };
    name_ = ReadString(api, [&](char *text, size_t *size) {
                return api.KernelInfo_GetNodeName(info, text, size);
            }).value_or("");
    // ONNX Runtime shows a kernel neither the node's opset nor a list of its attributes.
    origin_ = attribute("op_sim.origin").value_or(Concat(CUSTOM_DOMAIN, "::1::", GetDefinition().type));
    attributes_ = attribute("op_sim.attributes");
    outputShapes_ = attribute("op_sim.output_shapes").value_or("");
    // A session holds the kernel as it is now, and tells of a compiler error before its first run.
    if (const std::optional<KernelBuild> build = OnlyBuild(types, *options.chip)) {
        RequireKernel(*build);
    }
}

void NodeKernel::Compute(KernelContext *context)
{
    std::unique_lock<std::mutex> lock(mutex_);
    if (idle_.empty()) {
        idle_.push_back(std::make_unique<Frame>());
    }
    std::unique_ptr<Frame> frame = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    Compute(context, *frame);
    lock.lock();
    idle_.push_back(std::move(frame));
}

void NodeKernel::Compute(KernelContext *context, Frame &frame)
{
    auto &[tensors, dims, runner] = frame;
    const size_t inputCount = types_.inputs.size();
    tensors.resize(inputCount + types_.outputs.size());
    dims.resize(inputCount);
    for (size_t i = 0, place = 0; i < inputCount; ++i) {
        if (types_.inputs[i] == 0) {
            continue;
        }
        const Value *value = nullptr;
        Check(api, api.KernelContext_GetInput(context, place++, &value));
        tensors[i] = ReadInput(api, value, types_.inputs[i], dims[i]);
    }
    OpSimTensor *outputs = tensors.data() + inputCount;
    const OpSimNode node{name_.c_str(),        origin_.c_str(), attributes_ ? attributes_->c_str() : nullptr,
                         tensors.data(),       inputCount,      outputs,
                         types_.outputs.size()};
    for (size_t i = 0; i < node.outputCount; ++i) {
        outputs[i] = {types_.outputs[i], -1, nullptr, nullptr, nullptr, nullptr};
    }
    if (!outputShapes_.empty()) {
        DeclareShapes(outputShapes_, node, outputs, dims);
    }
    if (!runner || !runner->Node().Serves(node)) {
        runner.emplace(node, options_);
    }
    for (size_t i = 0, place = 0; i < node.outputCount; ++i) {
        if (types_.outputs[i] == 0) {
            continue;
        }
        const Result &result = runner->Node().results[i];
        const gert::Shape &shape = result.GetStorageShape();
        if (DtypeOf(result) != FromOnnxType(types_.outputs[i])) {
            throw Error("infer_dtype", Concat("node '", name_, "': InferDataType gives ", Info(DtypeOf(result)).name,
                                              ", but the OpDef first pairs these inputs with ",
                                              Info(FromOnnxType(types_.outputs[i])).name));
        }
        Value *value = nullptr;
        Check(api, api.KernelContext_GetOutput(context, place++, &shape[0], shape.GetDimNum(), &value));
        outputs[i].rank = static_cast<int32_t>(shape.GetDimNum());
        outputs[i].dims = &shape[0];
        Check(api, api.GetTensorMutableData(value, &outputs[i].data));
    }
    const auto parallelFor = [this, context](size_t count, const std::function<void(size_t)> &task) {
        Check(api, api.KernelContext_ParallelFor(context, RunTask, count, size_t{0},
                                                 const_cast<void *>(static_cast<const void *>(&task))));
    };
    runner->Run(node, parallelFor, nullptr);
}
}  // namespace op_sim::ort
