// The few parts of ONNX Runtime's C interface that we use. Its wheel ships no headers, and its function table only
// ever grows, so a slot number is enough. A test holds all of this against the genuine header.
#pragma once

#include <cstddef>
#include <cstdint>

namespace op_sim::ort {
constexpr uint32_t API_VERSION = 20;
constexpr uint32_t SHAPE_REFERENCE_VERSION = 25;  // has the last function below, which previews of 1.24 lack
constexpr int FAIL = 1;

struct Status;
struct Domain;
struct SessionOptions;
struct KernelInfo;
struct KernelContext;
struct Value;
struct TensorInfo;
struct CustomOp;

// clang-format off
#define OP_SIM_ORT_FUNCTIONS(F) \
    F(0, Status *, CreateStatus, int, const char *) \
    F(2, const char *, GetErrorMessage, const Status *) \
    F(26, Status *, CreateCustomOpDomain, const char *, Domain **) \
    F(27, Status *, CustomOpDomain_Add, Domain *, const CustomOp *) \
    F(28, Status *, AddCustomOpDomain, SessionOptions *, Domain *) \
    F(51, Status *, GetTensorMutableData, Value *, void **) \
    F(61, Status *, GetDimensionsCount, const TensorInfo *, size_t *) \
    F(62, Status *, GetDimensions, const TensorInfo *, int64_t *, size_t) \
    F(65, Status *, GetTensorTypeAndShape, const Value *, TensorInfo **) \
    F(87, Status *, KernelInfoGetAttribute_string, const KernelInfo *, const char *, char *, size_t *) \
    F(90, Status *, KernelContext_GetInput, const KernelContext *, size_t, const Value **) \
    F(91, Status *, KernelContext_GetOutput, KernelContext *, size_t, const int64_t *, size_t, Value **) \
    F(93, void, ReleaseStatus, Status *) \
    F(99, void, ReleaseTensorTypeAndShapeInfo, TensorInfo *) \
    F(238, Status *, GetSessionConfigEntry, const SessionOptions *, const char *, char *, size_t *) \
    F(244, Status *, KernelInfo_GetNodeName, const KernelInfo *, char *, size_t *) \
    F(274, Status *, KernelContext_ParallelFor, const KernelContext *, void (*)(void *, size_t), size_t, size_t, void *) \
    F(414, Status *, GetTensorElementTypeAndShapeDataReference, const Value *, int *, const int64_t **, size_t *)
// clang-format on

struct Api {
#define OP_SIM_ORT_METHOD(slot, Result, Name, ...)                                   \
    template <typename... Arguments>                                                 \
    Result Name(Arguments... arguments) const                                        \
    {                                                                                \
        return reinterpret_cast<Result (*)(__VA_ARGS__)>(table[slot])(arguments...); \
    }
    OP_SIM_ORT_FUNCTIONS(OP_SIM_ORT_METHOD)
#undef OP_SIM_ORT_METHOD

    void *const *table;
    uint32_t version = API_VERSION;  // the newest that the table serves
};

struct ApiBase {
    void *const *(*GetApi)(uint32_t version);
    const char *(*GetVersionString)();
};

// ONNX Runtime reads no field newer than `version`.
struct CustomOp {
    uint32_t version;
    void *CreateKernel;
    const char *(*GetName)(const CustomOp *);
    const char *(*GetExecutionProviderType)(const CustomOp *);
    int (*GetInputType)(const CustomOp *, size_t);
    size_t (*GetInputTypeCount)(const CustomOp *);
    int (*GetOutputType)(const CustomOp *, size_t);
    size_t (*GetOutputTypeCount)(const CustomOp *);
    void *KernelCompute;
    void (*KernelDestroy)(void *);
    int (*GetInputCharacteristic)(const CustomOp *, size_t);
    int (*GetOutputCharacteristic)(const CustomOp *, size_t);
    int (*GetInputMemoryType)(const CustomOp *, size_t);
    void *GetVariadicInputMinArity;
    void *GetVariadicInputHomogeneity;
    void *GetVariadicOutputMinArity;
    void *GetVariadicOutputHomogeneity;
    Status *(*CreateKernelV2)(const CustomOp *, const void *api, const KernelInfo *, void **kernel);
    Status *(*KernelComputeV2)(void *kernel, KernelContext *);
    void *InferOutputShapeFn;
    int (*GetStartVersion)(const CustomOp *);
    int (*GetEndVersion)(const CustomOp *);
    void *GetMayInplace;
    void *ReleaseMayInplace;
    void *GetAliasMap;
    void *ReleaseAliasMap;
};
}  // namespace op_sim::ort
