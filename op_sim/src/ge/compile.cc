#include "ge/compile.h"

#include "ge/steps.h"
#include "model/dtypes.h"

namespace op_sim {
namespace {
const Combination &SelectCombination(const Definition &definition, const Chip &chip, NodeState &node)
{
    const Combination *found = FindCombination(definition, chip, node);
    Column wanted;
    for (auto *tensors : {&node.inputs, &node.outputs}) {
        for (TensorState &tensor : *tensors) {
            wanted.push_back(DtypeOf(tensor));
            if (found != nullptr) {
                tensor.SetFormat(found->formats[tensor.port + (tensors == &node.inputs ? 0 : node.inputPorts.size())]);
            }
        }
    }
    if (found != nullptr) {
        return *found;
    }
    const auto describe = [](const Column &column) {
        const bool uniform = !column.empty() && std::equal(column.begin() + 1, column.end(), column.begin());
        const auto name = [](Dtype dtype) { return Info(dtype).name; };
        return uniform ? Text(name(column.front())) : Concat("(", Join(column, name), ")");
    };
    Refuse(node, "select_kernel",
           Concat(chip.name, " has no kernel for ", describe(wanted), ", only for ",
                  Join(definition.Columns(chip), describe), "; cast the inputs or choose another chip"));
}

void ListResults(const Signature &ports, CompiledNode &node)
{
    const NodeState &state = node.state;
    for (size_t i = 0; i < state.outputs.size(); ++i) {
        const TensorState *input = OverwrittenBy(ports, state, i);
        const TensorState &output = state.outputs[i];
        const std::string &name = ports.outputs[output.port].name;
        if (input != nullptr && IsStatic(*input) && IsStatic(output) && input->GetSize() != output.GetSize()) {
            Refuse(
                state, "infer_shape",
                Concat("the output '", name, "' shares the memory of the input of that name, but has ",
                       output.GetSize(), " bytes to its ", input->GetSize(), "; give it that input's shape and dtype"));
        }
        node.results.push_back(
            {output, input == nullptr ? std::nullopt : std::optional<size_t>(input - state.inputs.data())});
    }
    for (const size_t input : node.writtenInputs) {
        node.results.push_back({state.inputs[input], input});
    }
}
}  // namespace

std::vector<int64_t> Dims(const gert::Shape &shape)
{
    return {&shape[0], &shape[0] + shape.GetDimNum()};
}

bool IsUnknownRank(const gert::Shape &shape)
{
    return shape == gert::Shape{ge::UNKNOWN_DIM_NUM};
}

CompiledNode Compile(const OpSimNode &request, const Chip &chip, LastStep last)
{
    const Definition &definition = GetDefinition();
    CompiledNode node;
    NodeState &state = node.state;
    Parse(definition, request, node);
    if (last == LastStep::PARSE) {
        return node;
    }
    InferDtypes(definition, chip, request, state);
    InferShapes(definition, request, state);
    for (TensorState &output : state.outputs) {
        if (definition.functions.computedShapes.count(output.port) != 0) {
            output.SetShape({ge::UNKNOWN_DIM_NUM});
        }
    }
    node.kernel = {&chip.arch, &SelectCombination(definition, chip, state), std::nullopt};
    ListResults(definition.signature, node);
    const auto isReady = [&](const TensorState &input) { return IsStatic(input) && !LacksValues(definition, input); };
    if (last == LastStep::TILE && std::all_of(state.inputs.begin(), state.inputs.end(), isReady) &&
        std::all_of(state.outputs.begin(), state.outputs.end(), IsStatic)) {
        Tile(definition, chip, node);
        try {
            node.kernel.key =
                node.IsEmpty() ? FirstBuild(chip.arch, *node.kernel.combination).key : KeyOfBuild(node.tiling.key);
        } catch (const std::invalid_argument &error) {
            Refuse(state, "select_kernel", error.what());
        }
    }
    return node;
}

bool CompiledNode::IsEmpty() const
{
    return std::all_of(results.begin(), results.end(), [](const Result &each) { return each.GetShapeSize() == 0; });
}

bool CompiledNode::Serves(const OpSimNode &request) const
{
    return std::all_of(state.inputs.begin(), state.inputs.end(), [&](const TensorState &input) {
        const OpSimTensor &tensor = request.inputs[input.position];
        const gert::Shape &shape = input.GetStorageShape();
        return std::equal(tensor.dims, tensor.dims + tensor.rank, &shape[0], &shape[0] + shape.GetDimNum()) &&
               (input.values == nullptr || input.GetSize() == 0 ||
                std::memcmp(input.values, tensor.data, input.GetSize()) == 0);
    });
}
}  // namespace op_sim
