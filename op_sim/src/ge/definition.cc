#include "ge/definition.h"

#include "model/dtypes.h"
#include "model/error.h"
#include "model/text.h"
#include "register/op_def_registry.h"

namespace op_sim {
namespace {
[[noreturn]] void Refuse(const std::string &message)
{
    throw Error("parse", message);
}

// Tiling and the kernel are always told FORMAT_ND.
bool IsModelled(const Port &port, size_t column)
{
    return Info(static_cast<Dtype>(port.dtypes[column])).dtype != Dtype::UNDEFINED &&
           port.formats[column] == ge::FORMAT_ND;
}

std::vector<Column> ReadColumns(const Signature &signature)
{
    const std::vector<Port> ports = AllPorts(signature);
    const size_t count = ports.front().dtypes.size();
    for (const Port &port : ports) {
        if (port.dtypes.size() != count) {
            Refuse(Concat("the OpDef lists ", count, " dtypes for '", ports.front().name, "' but ", port.dtypes.size(),
                          " for '", port.name, "'; give every port one for each combination"));
        }
    }
    std::vector<Column> columns;
    for (size_t i = 0; i < count; ++i) {
        Column column;
        for (const Port &port : ports) {
            if (IsModelled(port, i)) {
                column.push_back(static_cast<Dtype>(port.dtypes[i]));
            }
        }
        if (column.size() == ports.size() && std::count(columns.begin(), columns.end(), column) == 0) {
            columns.push_back(column);
        }
    }
    if (columns.empty()) {
        Refuse(
            "the OpDef has no combination of dtypes and formats that is modelled; add one of real numbers in "
            "FORMAT_ND");
    }
    return columns;
}
}  // namespace

struct Access {
    // A chip's configuration overrides the ports that it names.
    static std::vector<Port> Ports(const ops::PortList &declared, const ops::PortList &overrides = {})
    {
        std::vector<Port> ports;
        for (const ops::OpParamDef &base : declared.ports_) {
            const ops::OpParamDef *port = &base;
            for (const ops::OpParamDef &other : overrides.ports_) {
                port = other.name_ == base.name_ ? &other : port;
            }
            if (port->option_ != ops::REQUIRED) {
                Refuse(
                    Concat("port '", port->name_, "' is optional or dynamic, which is not modelled; make it REQUIRED"));
            }
            if (!port->formats_.empty() && port->formats_.size() != port->dtypes_.size()) {
                Refuse(Concat("port '", port->name_, "' lists ", port->dtypes_.size(), " dtypes but ",
                              port->formats_.size(), " formats; give one format for each dtype"));
            }
            ports.push_back({port->name_, port->dtypes_, "", port->formats_});
            ports.back().formats.resize(port->dtypes_.size(), port->commonFormat_);
        }
        return ports;
    }

    static void Read(const ops::OpDef &opDef, Definition &definition)
    {
        definition.signature = {Ports(opDef.inputs_), Ports(opDef.outputs_)};
        if (definition.signature.inputs.empty() || definition.signature.outputs.empty()) {
            Refuse("the OpDef needs at least one input and one output");
        }
        for (const ops::OpAttrDef &attribute : opDef.attributes_) {
            definition.signature.attributes.push_back(attribute.attribute_);
        }
        HostFunctions &functions = definition.functions;
        const auto prefer = [](auto &slot, auto function) { slot = function == nullptr ? slot : function; };
        if (functions.tiling != nullptr && !functions.hasTilingParse && opDef.aiCore_.tiling_ == nullptr) {
            Refuse(
                "GE ignores a Tiling() that comes without TilingParse(); add that, or use the OpDef's "
                "AICore().SetTiling()");
        }
        prefer(functions.tiling, opDef.aiCore_.tiling_);
        prefer(functions.inferShape, opDef.functions_.inferShape);
        prefer(functions.inferShapeRange, opDef.functions_.inferShapeRange);
        prefer(functions.inferDataType, opDef.functions_.inferDataType);
        for (const auto &[unit, config] : opDef.aiCore_.configs_) {
            definition.columnsByUnit[unit] =
                ReadColumns({Ports(opDef.inputs_, config.inputs_), Ports(opDef.outputs_, config.outputs_)});
        }
    }
};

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
        Refuse(Concat("REGISTER_TILING_DATA_CLASS names ", registry.tilingStructs.begin()->first,
                      ", but the op type is ", definition.type, "; register a struct under exactly that name"));
    }
}

Definition ReadDefinition()
{
    Registry &registry = GetRegistry();
    if (registry.definitions.size() != 1) {
        Refuse(
            Concat("found ", registry.definitions.size(), " OP_ADD registrations, but a library holds one operator"));
    }
    Definition definition;
    const auto &[type, makeOpDef] = *registry.definitions.begin();
    definition.type = type;
    definition.functions = registry.functions[type];
    Access::Read(makeOpDef(), definition);
    if (registry.prototypes.count(type) != 0) {
        definition.prototype = registry.prototypes[type];
        if (Spell(*definition.prototype) != Spell(definition.signature)) {
            Refuse(Concat("REG_OP has ", Spell(*definition.prototype), ", but the OpDef has ",
                          Spell(definition.signature), "; give both the same names in the same order"));
        }
    }
    ReadTilingStructs(registry, definition);
    const auto hasKernel = [&](const Chip &chip) { return !definition.Columns(chip).empty(); };
    if (std::none_of(std::begin(CHIPS), std::end(CHIPS), hasKernel)) {
        Refuse("AddConfig names no chip that is modelled; add ascend910b, ascend910_93, ascend310p or ascend310b");
    }
    for (const Plugin &plugin : registry.plugins) {
        if (plugin.onnx && plugin.type == type) {
            definition.plugins.push_back(plugin);
        }
    }
    return definition;
}
}  // namespace

const std::vector<Column> &Definition::Columns(const Chip &chip) const
{
    static const std::vector<Column> none;
    const auto found = columnsByUnit.find(chip.unit);
    return found == columnsByUnit.end() ? none : found->second;
}

const Definition &GetDefinition()
{
    static const Definition definition = ReadDefinition();
    return definition;
}
}  // namespace op_sim
