// What an operator's sources register while their library loads.
#pragma once

#include <functional>
#include <map>

#include "graph/operator.h"

namespace gert {
class InferShapeContext;
class InferShapeRangeContext;
class InferDataTypeContext;
class TilingContext;
}  // namespace gert

namespace ops {
class OpDef;
}

namespace op_sim {
class PrototypeBuilder;
struct TilingClass;

struct Port {
    std::string name;
    std::vector<ge::DataType> dtypes;
    std::string symbol;                 // REG_OP's "T"
    std::vector<ge::Format> formats{};  // the OpDef's, one for each dtype
};

struct AttributeDef {
    std::string name;
    bool required;
    Attribute value;  // the default, or just the type
};

// The kernel's side of tiling data that is declared with macros.
struct TilingStruct {
    std::string name;
    std::string fields;
};

struct Signature {
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    std::vector<AttributeDef> attributes{};
};

struct HostFunctions {
    uint32_t (*inferShape)(gert::InferShapeContext *) = nullptr;
    uint32_t (*inferShapeRange)(gert::InferShapeRangeContext *) = nullptr;
    uint32_t (*inferDataType)(gert::InferDataTypeContext *) = nullptr;
    uint32_t (*tiling)(gert::TilingContext *) = nullptr;
    bool hasTilingParse = false;
};

struct Plugin {
    std::string type;
    bool onnx = false;
    std::vector<std::string> origins;
    std::function<uint32_t(const ge::Operator &, ge::Operator &)> parse;
};

struct Registry {
    std::map<std::string, Signature> prototypes;
    std::map<std::string, HostFunctions> functions;
    std::map<std::string, std::function<ops::OpDef()>> definitions;
    std::map<std::string, TilingStruct> tilingStructs;
    std::vector<Plugin> plugins;
};

Registry &GetRegistry();
}  // namespace op_sim

#define OP_SIM_PASTE(a, b) a##b
#define OP_SIM_UNIQUE(prefix, counter) OP_SIM_PASTE(prefix, counter)
