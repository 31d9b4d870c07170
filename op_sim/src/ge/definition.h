// The library's operator, read from what its sources registered.
#pragma once

#include <optional>

#include "model/chips.h"
#include "op_sim/registry.h"

namespace op_sim {
// One dtype for each input, then each output: what one build of the kernel serves.
using Column = std::vector<Dtype>;

inline std::vector<Port> AllPorts(const Signature &signature)
{
    std::vector<Port> ports = signature.inputs;
    ports.insert(ports.end(), signature.outputs.begin(), signature.outputs.end());
    return ports;
}

struct Definition {
    std::string type;
    Signature signature;
    std::optional<Signature> prototype;
    HostFunctions functions;
    std::optional<TilingStruct> tilingStruct;
    std::map<uint64_t, TilingStruct> tilingStructsByKey;
    std::vector<Plugin> plugins;
    std::map<std::string, std::vector<Column>> columnsByUnit;

    // Empty where the OpDef leaves the chip out.
    const std::vector<Column> &Columns(const Chip &chip) const;
};

// Throws an Error when the registrations do not make one consistent operator.
const Definition &GetDefinition();
}  // namespace op_sim
