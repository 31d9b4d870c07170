// The library's operator, read from what its sources registered.
#pragma once

#include <optional>

#include "model/chips.h"
#include "op_sim/registry.h"

namespace op_sim {
// One dtype for each input, then each output: what one build of the kernel serves.
using Column = std::vector<Dtype>;

// One of the OpDef's combinations, with an entry for each input and then each output.
struct Combination {
    Column dtypes;
    std::vector<ge::Format> formats;
    std::vector<std::optional<long double>> initialValues;
};

inline std::vector<Port> AllPorts(const Signature &signature)
{
    std::vector<Port> ports = signature.inputs;
    ports.insert(ports.end(), signature.outputs.begin(), signature.outputs.end());
    return ports;
}

// The port's number, or nothing.
std::optional<size_t> FindPort(const std::vector<Port> &ports, const std::string &name);

struct Definition {
    std::string type;
    Signature signature;
    std::optional<Signature> prototype;
    HostFunctions functions;
    std::map<size_t, size_t> followedShapes;  // for an output, the input whose shape it has
    std::optional<TilingStruct> tilingStruct;
    std::map<uint64_t, TilingStruct> tilingStructsByKey;
    std::vector<Plugin> plugins;
    std::map<std::string, std::vector<Combination>> combinationsByUnit;
    // Why GE would not put the operator in a graph, though aclnn can call it and the host runs it.
    std::vector<std::string> graphRefusals;
    // The inputs that aclnn takes as an "array", a "scalar" or "scalars" on the host, by name.
    std::map<std::string, std::string> aclnnHostInputs;
    uint32_t aclnnVersion = 0;  // of the generated call that has every input and attribute

    // The struct that is declared with macros for that key, or else for all keys. Null if there is none.
    const TilingStruct *TilingStructFor(std::optional<uint64_t> key) const;

    // Both are empty where the OpDef leaves the chip out.
    const std::vector<Combination> &Combinations(const Chip &chip) const;
    std::vector<Column> Columns(const Chip &chip) const;
};

// Throws an Error when the registrations do not make one consistent operator.
const Definition &GetDefinition();
[[noreturn]] void RefuseDefinition(const std::string &message);
}  // namespace op_sim
