#include <string>
#include <vector>

#include "register/register.h"

namespace domi {
namespace {
// The standard opsets that atc takes.
constexpr int FIRST_OPSET = 11;
constexpr int LAST_OPSET = 18;

// The parser matches "<domain>::<opset>::<type>" exactly. The ai.onnx forms serve models whose node was moved to
// the default domain by hand, to get round error E16005.
std::vector<ge::AscendString> OriginTypes()
{
    std::vector<ge::AscendString> origins{ge::AscendString("custom::1::AddCustom")};
    for (int opset = FIRST_OPSET; opset <= LAST_OPSET; ++opset) {
        origins.emplace_back(("ai.onnx::" + std::to_string(opset) + "::AddCustom").c_str());
    }
    return origins;
}

// GE requires a parse function even where there is no attribute to carry over.
Status ParseAddCustom(const ge::Operator &, ge::Operator &)
{
    return SUCCESS;
}
}  // namespace

REGISTER_CUSTOM_OP("AddCustom")
    .FrameworkType(ONNX)
    .OriginOpType(OriginTypes())
    .ParseParamsByOperatorFn(ParseAddCustom)
    .ImplyType(ImplyType::TVM);
}  // namespace domi
