#include "ge/definition.h"

#include "ge/op_def_reader.h"
#include "model/error.h"
#include "model/text.h"
#include "register/op_def.h"

namespace op_sim {
namespace {
std::string Spell(const Signature &signature)
{
    const auto name = [](const auto &part) { return part.name; };
    return Concat("(", Join(signature.inputs, name), ") -> (", Join(signature.outputs, name), ") with attributes (",
                  Join(signature.attributes, name), ")");
}

// A struct is registered under the op type, or for one tiling key under `<type>_<key>`.
void ReadTilingStructs(const Registry &registry, Definition &definition)
{
    const std::string prefix = definition.type + "_";
    for (const auto &[owner, tilingStruct] : registry.tilingStructs) {
        const std::string key = owner.rfind(prefix, 0) == 0 ? owner.substr(prefix.size()) : "";
        if (owner == definition.type) {
            definition.tilingStruct = tilingStruct;
        } else if (!key.empty() && key.find_first_not_of("0123456789") == std::string::npos) {
            definition.tilingStructsByKey[std::strtoull(key.c_str(), nullptr, 10)] = tilingStruct;
        }
    }
    if (!registry.tilingStructs.empty() && !definition.tilingStruct) {
        RefuseDefinition(Concat("REGISTER_TILING_DATA_CLASS names ", registry.tilingStructs.begin()->first,
                                ", but the op type is ", definition.type,
                                "; register a struct under exactly that name"));
    }
}

Definition ReadDefinition()
{
    Registry &registry = GetRegistry();
    if (registry.definitions.size() != 1) {
        RefuseDefinition(
            Concat("found ", registry.definitions.size(), " OP_ADD registrations, but a library holds one operator"));
    }
    Definition definition;
    const auto &[type, makeOpDef] = *registry.definitions.begin();
    definition.type = type;
    definition.functions = registry.functions[type];
    ReadOpDef(makeOpDef(), definition);
    if (definition.signature.inputs.empty() && definition.signature.outputs.empty()) {
        RefuseDefinition("the OpDef has no input and no output; declare its ports");
    }
    if (definition.signature.outputs.empty()) {
        definition.graphRefusals.push_back(
            "GE drops a node that has no output; give the OpDef an output with the name of the input that it writes");
    } else if (definition.functions.inferShape == nullptr &&
               definition.followedShapes.size() != definition.signature.outputs.size()) {
        definition.graphRefusals.push_back(
            "no InferShape is registered, and GE cannot put the operator in a graph without one; add it");
    }
    if (registry.prototypes.count(type) != 0) {
        definition.prototype = registry.prototypes[type];
        if (Spell(*definition.prototype) != Spell(definition.signature)) {
            RefuseDefinition(Concat("REG_OP has ", Spell(*definition.prototype), ", but the OpDef has ",
                                    Spell(definition.signature), "; give both the same names in the same order"));
        }
    }
    ReadTilingStructs(registry, definition);
    if (definition.combinationsByUnit.empty()) {
        RefuseDefinition(
            "AddConfig names no chip that is modelled; add ascend910b, ascend910_93, ascend310p, ascend310b or "
            "ascend950, with a kernel that is not a *_apt file");
    }
    const auto hasKernel = [&](const Chip &chip) { return !definition.Combinations(chip).empty(); };
    if (std::none_of(std::begin(CHIPS), std::end(CHIPS), hasKernel)) {
        RefuseDefinition(
            "the OpDef has no combination of dtypes and formats that is modelled; add one of real numbers in "
            "FORMAT_ND");
    }
    for (const Plugin &plugin : registry.plugins) {
        if (plugin.onnx && plugin.type == type) {
            definition.plugins.push_back(plugin);
        }
    }
    return definition;
}
}  // namespace

std::optional<size_t> FindPort(const std::vector<Port> &ports, const std::string &name)
{
    const auto found = std::find_if(ports.begin(), ports.end(), [&](const Port &port) { return port.name == name; });
    return found == ports.end() ? std::nullopt : std::optional<size_t>(found - ports.begin());
}

const TilingStruct *Definition::TilingStructFor(std::optional<uint64_t> key) const
{
    const auto own = key ? tilingStructsByKey.find(*key) : tilingStructsByKey.end();
    return own != tilingStructsByKey.end() ? &own->second : tilingStruct ? &*tilingStruct : nullptr;
}

const std::vector<Combination> &Definition::Combinations(const Chip &chip) const
{
    static const std::vector<Combination> none;
    const auto found = combinationsByUnit.find(chip.unit);
    return found == combinationsByUnit.end() ? none : found->second;
}

std::vector<Column> Definition::Columns(const Chip &chip) const
{
    std::vector<Column> columns;
    std::set<Column> seen;
    for (const Combination &combination : Combinations(chip)) {
        if (seen.insert(combination.dtypes).second) {
            columns.push_back(combination.dtypes);
        }
    }
    return columns;
}

void RefuseDefinition(const std::string &message)
{
    throw Error("parse", message);
}

const Definition &GetDefinition()
{
    static const Definition definition = ReadDefinition();
    return definition;
}
}  // namespace op_sim
