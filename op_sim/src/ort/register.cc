// Makes the library's operator known to ONNX Runtime, as one typed op for each dtype of its OpDef.
#include <climits>
#include <cstdio>
#include <deque>
#include <set>

#include "model/dtypes.h"
#include "ort/node_kernel.h"

namespace op_sim::ort {
namespace {
// Exceptions must not cross the C interface.
template <typename Function>
Status *Guarded(const Api &api, Function function)
{
    try {
        function();
        return nullptr;
    } catch (const std::exception &error) {
        return api.CreateStatus(FAIL, error.what());
    }
}

std::vector<int32_t> Present(std::vector<int32_t> types)
{
    types.erase(std::remove(types.begin(), types.end(), 0), types.end());
    return types;
}

struct TypedOp : CustomOp {
    TypedOp(const Api &ortApi, std::string opName, NodeTypes nodeTypes, const Options &sessionOptions);

    static const TypedOp &Of(const CustomOp *op) { return *static_cast<const TypedOp *>(op); }

    Api api;
    std::string name;
    NodeTypes types;
    NodeTypes present{Present(types.inputs), Present(types.outputs)};
    Options options;
};

// InferOutputShapeFn stays null: it cannot tell unknown rank from a scalar, and Shape nodes would fold wrongly.
TypedOp::TypedOp(const Api &ortApi, std::string opName, NodeTypes nodeTypes, const Options &sessionOptions)
    : CustomOp{}, api(ortApi), name(std::move(opName)), types(std::move(nodeTypes)), options(sessionOptions)
{
    version = API_VERSION;
    GetName = [](const CustomOp *op) { return Of(op).name.c_str(); };
    GetExecutionProviderType = [](const CustomOp *) { return "CPUExecutionProvider"; };
    GetInputTypeCount = [](const CustomOp *op) { return Of(op).present.inputs.size(); };
    GetOutputTypeCount = [](const CustomOp *op) { return Of(op).present.outputs.size(); };
    GetInputType = [](const CustomOp *op, size_t i) { return Of(op).present.inputs[i]; };
    GetOutputType = [](const CustomOp *op, size_t i) { return Of(op).present.outputs[i]; };
    // 0 is a required port, and default memory.
    GetInputCharacteristic = GetOutputCharacteristic = GetInputMemoryType = [](const CustomOp *, size_t) { return 0; };
    GetStartVersion = [](const CustomOp *) { return 1; };
    GetEndVersion = [](const CustomOp *) { return INT_MAX; };
    CreateKernelV2 = [](const CustomOp *op, const void *, const KernelInfo *info, void **kernel) {
        return Guarded(Of(op).api, [&] { *kernel = new NodeKernel(Of(op).api, info, Of(op).types, Of(op).options); });
    };
    KernelComputeV2 = [](void *kernel, KernelContext *context) {
        auto *node = static_cast<NodeKernel *>(kernel);
        return Guarded(node->api, [&] { node->Compute(context); });
    };
    KernelDestroy = [](void *kernel) { delete static_cast<NodeKernel *>(kernel); };
}

struct Registration {
    std::deque<TypedOp> ops;
    Domain *domain = nullptr;
};

// A letter for each input, "_", and one for each output. "A" is element type 0.
NodeTypes ReadSignature(const std::string &signature)
{
    NodeTypes types;
    std::vector<int32_t> *side = &types.inputs;
    for (const char letter : signature) {
        if (letter == '_') {
            side = &types.outputs;
        } else {
            side->push_back(letter - 'A');
        }
    }
    return types;
}

// Under its own name the operator has one tensor for each port. Every chip's dtypes are registered, so that a node
// which the chosen one lacks gets our message and does not quietly run as a fallback function.
void AddPlainOps(Registration &registration, const Api &api, const Options &options)
{
    const Definition &definition = GetDefinition();
    std::set<std::vector<int32_t>> seenInputs;
    for (const auto &[unit, combinations] : definition.combinationsByUnit) {
        for (const Combination &combination : combinations) {
            NodeTypes types;
            for (const Dtype dtype : combination.dtypes) {
                (types.inputs.size() < definition.signature.inputs.size() ? types.inputs : types.outputs)
                    .push_back(Info(dtype).onnxType);
            }
            if (types.outputs.empty() || !seenInputs.insert(types.inputs).second) {
                continue;
            }
            registration.ops.emplace_back(api, definition.type, types, options);
            // ONNX Runtime promotes a lone float16 node to float32 if its name has a float32 kernel; this one has not.
            if (combination.dtypes.front() == Dtype::FLOAT16) {
                registration.ops.emplace_back(api, definition.type + "_float16", types, options);
            }
        }
    }
}

void Populate(Registration &registration, const Api &api, const Options &options, const std::string &domain,
              const std::vector<std::string> &signatures)
{
    AddPlainOps(registration, api, options);
    for (const std::string &signature : signatures) {
        registration.ops.emplace_back(api, Concat(GetDefinition().type, "_", signature), ReadSignature(signature),
                                      options);
    }
    Check(api, api.CreateCustomOpDomain(domain.c_str(), &registration.domain));
    for (const TypedOp &op : registration.ops) {
        Check(api, api.CustomOpDomain_Add(registration.domain, &op));
    }
}

void Register(const Api &api, SessionOptions *session)
{
    const auto entry = [&](const std::string &key) {
        return ReadString(api, [&](char *text, size_t *size) {
            return api.GetSessionConfigEntry(session, Concat("op_sim.", key).c_str(), text, size);
        });
    };
    // A session takes each domain from one library, so its other operators must be given their own.
    const std::string domain = entry("domain." + GetDefinition().type).value_or(CUSTOM_DOMAIN);
    Options options;
    std::string settings = Concat(reinterpret_cast<uintptr_t>(api.table), ";", domain);
    for (const char *key : OPTION_KEYS) {
        if (const auto value = entry(key)) {
            SetOption(options, key, *value);
            settings += Concat(";", key, "=", *value);
        }
    }
    // ONNX Runtime knows one variadic port at most, and no output type that depends on an attribute. So a session
    // may ask for ops "<type>_<signature>" with exactly its nodes' types.
    std::vector<std::string> signatures;
    while (const auto signature = entry(Concat("signature.", GetDefinition().type, ".", signatures.size()))) {
        signatures.push_back(*signature);
        settings += ";" + *signature;
    }
    // Nothing says when the last session of a registration ends, so they stay, shared where their options agree.
    static std::mutex mutex;
    static auto &registrations = *new std::map<std::string, Registration>;
    const std::lock_guard<std::mutex> lock(mutex);
    Registration &registration = registrations[settings];
    if (registration.domain == nullptr) {
        Populate(registration, api, options, domain, signatures);
    }
    Check(api, api.AddCustomOpDomain(session, registration.domain));
}
}  // namespace

OP_SIM_EXPORT Status *RegisterCustomOps(SessionOptions *session, const ApiBase *base)
{
    Api api{base->GetApi(API_VERSION)};
    // Version 1.N serves interface N. Asking GetApi for one that it lacks would print an error.
    std::sscanf(base->GetVersionString(), "1.%u", &api.version);
    if (api.table == nullptr) {
        const std::string message = Concat("this library needs ONNX Runtime 1.", API_VERSION, " or later, but found ",
                                           base->GetVersionString(), "; upgrade onnxruntime");
        return Api{base->GetApi(1)}.CreateStatus(FAIL, message.c_str());
    }
    return Guarded(api, [&] { Register(api, session); });
}
}  // namespace op_sim::ort
