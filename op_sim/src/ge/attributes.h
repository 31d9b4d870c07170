// From a node's ONNX attributes to the list that inference and tiling read.
#pragma once

#include "exe_graph/runtime/runtime_attrs.h"
#include "op_sim/registry.h"

namespace op_sim {
using AttributeList = std::vector<std::pair<std::string, Attribute>>;

const char *TypeName(const Attribute &attribute);

// For an operator with no plugin: "name=value" records, each ended by a record separator (0x1E).
ge::Operator ParseAttributeText(const std::string &text, const std::vector<AttributeDef> &declared);

// Fills in defaults. Throws std::invalid_argument for one that is missing or of the wrong type.
gert::RuntimeAttrs ResolveAttributes(const ge::Operator &parsed, const std::vector<AttributeDef> &declared);

const AttributeList &Values(const gert::RuntimeAttrs &attributes);
}  // namespace op_sim
