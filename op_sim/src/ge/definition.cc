#include "ge/definition.h"

#include "model/error.h"
#include "model/text.h"
#include "register/op_def_registry.h"

namespace op_sim {
namespace {
[[noreturn]] void Refuse(const std::string &message)
{
    throw Error("parse", message);
}

std::vector<Column> ReadColumns(const Signature &signature)
{
    std::vector<Port> ports = signature.inputs;
    ports.insert(ports.end(), signature.outputs.begin(), signature.outputs.end());
    std::vector<Column> columns(ports.front().dtypes.size());
    for (const Port &port : ports) {
        if (port.dtypes.size() != columns.size()) {
            Refuse(Concat("the OpDef lists ", columns.size(), " dtypes for '", ports.front().name, "' but ",
                          port.dtypes.size(), " for '", port.name, "'; give every port one for each combination"));
        }
        for (size_t i = 0; i < columns.size(); ++i) {
            columns[i].push_back(static_cast<Dtype>(port.dtypes[i]));
        }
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
                Refuse(Concat("port '", port->name_, "' is optional, which is not modelled; make it REQUIRED"));
            }
            if (!port->formats_.empty() && port->formats_.size() != port->dtypes_.size()) {
                Refuse(Concat("port '", port->name_, "' lists ", port->dtypes_.size(), " dtypes but ",
                              port->formats_.size(), " formats; give one format for each dtype"));
            }
            ports.push_back({port->name_, port->dtypes_, ""});
        }
        return ports;
    }

    static void Read(const ops::OpDef &opDef, Definition &definition)
    {
        definition.signature = {Ports(opDef.inputs_), Ports(opDef.outputs_)};
        if (definition.signature.inputs.empty() || definition.signature.outputs.empty()) {
            Refuse("the OpDef needs at least one input and one output");
        }
        definition.functions.tiling = opDef.aiCore_.tiling_;
        for (const auto &[unit, config] : opDef.aiCore_.configs_) {
            definition.columnsByUnit[unit] =
                ReadColumns({Ports(opDef.inputs_, config.inputs_), Ports(opDef.outputs_, config.outputs_)});
        }
    }
};

namespace {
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
