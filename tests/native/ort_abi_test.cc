// Our declarations of ONNX Runtime's C interface, against its own header.
#include "ort/ort_abi.h"

#include <doctest/doctest.h>
#include <onnxruntime_c_api.h>

#include <vector>

#include "model/dtypes.h"

using namespace op_sim::ort;

namespace {
// Pointees differ in name only, so a signature is compared by the size of each part.
template <typename Result, typename... Arguments>
std::vector<size_t> Sizes(Result (*)(Arguments...))
{
    return {sizeof(std::conditional_t<std::is_void_v<Result>, char, Result>), sizeof(Arguments)...};
}
}  // namespace

TEST_CASE("function slots and signatures")
{
#define CHECK_SLOT(slot, Result, Name, ...)                 \
    CHECK(offsetof(OrtApi, Name) == slot * sizeof(void *)); \
    CHECK(Sizes(decltype(OrtApi::Name){}) == Sizes(static_cast<Result (*)(__VA_ARGS__)>(nullptr)));
    OP_SIM_ORT_FUNCTIONS(CHECK_SLOT)
    CHECK(offsetof(OrtApiBase, GetApi) == offsetof(op_sim::ort::ApiBase, GetApi));
    CHECK(offsetof(OrtApiBase, GetVersionString) == offsetof(op_sim::ort::ApiBase, GetVersionString));
}

TEST_CASE("custom op layout and constants")
{
#define CHECK_FIELD(name) CHECK(offsetof(OrtCustomOp, name) == offsetof(op_sim::ort::CustomOp, name))
    CHECK_FIELD(version);
    CHECK_FIELD(GetName);
    CHECK_FIELD(GetExecutionProviderType);
    CHECK_FIELD(GetInputType);
    CHECK_FIELD(GetInputTypeCount);
    CHECK_FIELD(GetOutputType);
    CHECK_FIELD(GetOutputTypeCount);
    CHECK_FIELD(KernelDestroy);
    CHECK_FIELD(GetInputCharacteristic);
    CHECK_FIELD(GetOutputCharacteristic);
    CHECK_FIELD(GetInputMemoryType);
    CHECK_FIELD(CreateKernelV2);
    CHECK_FIELD(KernelComputeV2);
    CHECK_FIELD(GetStartVersion);
    CHECK_FIELD(GetEndVersion);
    CHECK_FIELD(ReleaseAliasMap);
    CHECK(op_sim::ort::FAIL == ORT_FAIL);
    CHECK(INPUT_OUTPUT_REQUIRED == 0);
    CHECK(OrtMemTypeDefault == 0);
    CHECK(op_sim::Info(op_sim::Dtype::BFLOAT16).onnxType == ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16);
}
