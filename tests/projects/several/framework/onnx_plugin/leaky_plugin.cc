// Takes ONNX's LeakyRelu, whose `alpha` is the operator's `slope`.
#include <cstdlib>
#include <cstring>

#include "graph/operator.h"
#include "register/register.h"

namespace domi {
namespace {
Status ParseLeaky(const ge::Operator &node, ge::Operator &op)
{
    // LeakyRelu has one attribute, so the first float in GE's JSON is alpha.
    ge::AscendString json;
    if (node.GetAttr("attribute", json) == ge::GRAPH_SUCCESS) {
        if (const char *field = std::strstr(json.GetString(), "\"f\"")) {
            op.SetAttr("slope", std::strtof(std::strpbrk(field, "-0123456789"), nullptr));
        }
    }
    return SUCCESS;
}
}  // namespace

REGISTER_CUSTOM_OP("Leaky")
    .FrameworkType(ONNX)
    .OriginOpType({ge::AscendString("ai.onnx::13::LeakyRelu"), ge::AscendString("ai.onnx::18::LeakyRelu"),
                   ge::AscendString("custom::1::Leaky")})
    .ParseParamsByOperatorFn(ParseLeaky)
    .ImplyType(ImplyType::TVM);
}  // namespace domi
