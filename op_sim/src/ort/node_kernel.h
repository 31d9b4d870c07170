// One node of an ONNX Runtime session.
#pragma once

#include <memory>
#include <mutex>

#include "api/runner.h"
#include "model/error.h"
#include "ort/ort_abi.h"

namespace op_sim::ort {
inline constexpr char CUSTOM_DOMAIN[] = "custom";

// Throws an Error for a failed call.
void Check(const Api &api, Status *status);

// Reads a string through a call that first reports its size. Empty if the call fails.
template <typename Read>
std::optional<std::string> ReadString(const Api &api, Read read)
{
    size_t size = 0;
    if (Status *status = read(nullptr, &size)) {
        api.ReleaseStatus(status);
        return std::nullopt;
    }
    std::string text(size, '\0');
    Check(api, read(text.data(), &size));
    return text.c_str();
}

// The ONNX element types of a node. ONNX Runtime's node lacks the tensors that have 0 here, which are left out.
struct NodeTypes {
    std::vector<int32_t> inputs;
    std::vector<int32_t> outputs;
};

class NodeKernel {
public:
    NodeKernel(const Api &api, const KernelInfo *info, const NodeTypes &types, const Options &options);

    void Compute(KernelContext *context);

    const Api api;

private:
    // What one run needs. The next takes it over, since shapes seldom change.
    struct Frame {
        std::vector<OpSimTensor> tensors;
        std::vector<std::vector<int64_t>> dims;
        std::optional<Runner> runner;
    };

    void Compute(KernelContext *context, Frame &frame);

    const NodeTypes &types_;
    const Options options_;
    std::string name_;
    std::string origin_;
    std::optional<std::string> attributes_;
    std::string outputShapes_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Frame>> idle_;  // as many as have ever run at once
};
}  // namespace op_sim::ort
