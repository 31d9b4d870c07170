#pragma once

#include <deque>
#include <iostream>

#include "graph/operator_reg.h"
#include "register/op_impl_registry.h"

namespace ops {
enum Option { OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3 };

class OpParamDef {
public:
    explicit OpParamDef(const char *name) : name_(name) {}

    OpParamDef &ParamType(Option option)
    {
        option_ = option;
        return *this;
    }
    OpParamDef &DataType(std::vector<ge::DataType> dtypes)
    {
        dtypes_ = std::move(dtypes);
        return *this;
    }
    OpParamDef &Format(std::vector<ge::Format> formats)
    {
        formats_ = std::move(formats);
        return *this;
    }
    OpParamDef &FormatList(std::vector<ge::Format> formats)
    {
        if (!formats.empty() && std::count(formats.begin(), formats.end(), ge::FORMAT_ND) == 0) {
            commonFormat_ = formats.front();
        }
        return *this;
    }
    // Host tensors are always dense and in one format.
    OpParamDef &UnknownShapeFormat(std::vector<ge::Format>) { return *this; }
    OpParamDef &AutoContiguous() { return *this; }
    // This only shapes the aclnn API. In a graph the input is a tensor.
    OpParamDef &Scalar() { return *this; }

private:
    friend struct op_sim::Access;
    friend class PortList;
    std::string name_;
    Option option_ = REQUIRED;
    std::vector<ge::DataType> dtypes_;
    std::vector<ge::Format> formats_;
    ge::Format commonFormat_ = ge::FORMAT_ND;  // of every dtype, where formats_ is empty
};

class PortList {
    friend struct op_sim::Access;
    friend class OpAICoreConfig;
    friend class OpDef;

    OpParamDef &FindOrAdd(const char *name)
    {
        for (OpParamDef &port : ports_) {
            if (port.name_ == name) {
                return port;
            }
        }
        return ports_.emplace_back(name);
    }

    std::deque<OpParamDef> ports_;
};

// Lists are not modelled.
class OpAttrDef {
public:
    explicit OpAttrDef(const char *name) : attribute_{name, true, {}} {}

    OpAttrDef &AttrType(Option option)
    {
        attribute_.required = option == REQUIRED;
        return *this;
    }
    OpAttrDef &Bool(bool value = false) { return Set(value); }
    OpAttrDef &Int(int64_t value = 0) { return Set(value); }
    OpAttrDef &Float(float value = 0) { return Set(value); }
    OpAttrDef &String(const char *value = "") { return Set(std::string(value)); }

private:
    friend struct op_sim::Access;

    OpAttrDef &Set(op_sim::Attribute value)
    {
        attribute_.value = std::move(value);
        return *this;
    }

    op_sim::AttributeDef attribute_;
};

class OpAICoreConfig {
public:
    OpParamDef &Input(const char *name) { return inputs_.FindOrAdd(name); }
    OpParamDef &Output(const char *name) { return outputs_.FindOrAdd(name); }

    // These steer GE's choice of compile path, of which the host has one.
    OpAICoreConfig &DynamicCompileStaticFlag(bool) { return *this; }
    OpAICoreConfig &DynamicFormatFlag(bool) { return *this; }
    OpAICoreConfig &DynamicRankSupportFlag(bool) { return *this; }
    OpAICoreConfig &DynamicShapeSupportFlag(bool) { return *this; }
    OpAICoreConfig &NeedCheckSupportFlag(bool) { return *this; }
    OpAICoreConfig &PrecisionReduceFlag(bool) { return *this; }
    OpAICoreConfig &ExtendCfgInfo(const char *, const char *) { return *this; }

private:
    friend struct op_sim::Access;
    PortList inputs_;
    PortList outputs_;
};

class OpAICoreDef {
public:
    OpAICoreDef &SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function)
    {
        tiling_ = function;
        return *this;
    }
    OpAICoreDef &AddConfig(const char *soc)
    {
        OpAICoreConfig config;
        return AddConfig(soc, config);
    }
    OpAICoreDef &AddConfig(const char *soc, OpAICoreConfig &config)
    {
        configs_[soc] = config;
        return *this;
    }

private:
    friend struct op_sim::Access;
    gert::OpImplRegisterV2::TilingKernelFunc tiling_ = nullptr;
    std::map<std::string, OpAICoreConfig> configs_;
};

class OpDef {
public:
    explicit OpDef(const char *) {}

    OpParamDef &Input(const char *name) { return inputs_.FindOrAdd(name); }
    OpParamDef &Output(const char *name) { return outputs_.FindOrAdd(name); }
    OpAttrDef &Attr(const char *name) { return attributes_.emplace_back(name); }
    OpAICoreDef &AICore() { return aiCore_; }

    OpDef &SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function)
    {
        functions_.inferShape = function;
        return *this;
    }
    OpDef &SetInferShapeRange(gert::OpImplRegisterV2::InferShapeRangeKernelFunc function)
    {
        functions_.inferShapeRange = function;
        return *this;
    }
    OpDef &SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function)
    {
        functions_.inferDataType = function;
        return *this;
    }

private:
    friend struct op_sim::Access;
    PortList inputs_;
    PortList outputs_;
    std::deque<OpAttrDef> attributes_;
    op_sim::HostFunctions functions_;
    OpAICoreDef aiCore_;
};
}  // namespace ops

#define OP_ADD(type, ...)                                   \
    [[maybe_unused]] static const bool g_definition##type = \
        op_sim::GetRegistry().definitions.emplace(#type, []() -> ops::OpDef { return type(#type); }).second
