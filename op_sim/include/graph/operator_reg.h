#pragma once

#include <initializer_list>

#include "graph/operator.h"
#include "op_sim/registry.h"

namespace ge {
class TensorType {
public:
    explicit TensorType(DataType dtype) : dtypes_{dtype} {}
    TensorType(const std::initializer_list<DataType> &dtypes) : dtypes_(dtypes) {}

    static TensorType ALL()
    {
        return {DT_FLOAT, DT_FLOAT16, DT_BF16,  DT_INT8,   DT_UINT8,  DT_INT16, DT_UINT16,
                DT_INT32, DT_UINT32,  DT_INT64, DT_UINT64, DT_DOUBLE, DT_BOOL};
    }

private:
    friend class op_sim::PrototypeBuilder;
    std::vector<DataType> dtypes_;
};
}  // namespace ge

namespace op_sim {
// REG_OP's attribute types; lists are not modelled.
using OpBool = bool;
using OpInt = int64_t;
using OpFloat = float;
using OpString = std::string;

class PrototypeBuilder {
public:
    explicit PrototypeBuilder(const char *type) : type_(type) {}

    PrototypeBuilder &Input(const char *name, const char *symbol) { return Add(prototype_.inputs, {name, {}, symbol}); }
    PrototypeBuilder &Input(const char *name, const ge::TensorType &type)
    {
        return Add(prototype_.inputs, {name, type.dtypes_, ""});
    }
    PrototypeBuilder &Output(const char *name, const char *symbol)
    {
        return Add(prototype_.outputs, {name, {}, symbol});
    }
    PrototypeBuilder &Output(const char *name, const ge::TensorType &type)
    {
        return Add(prototype_.outputs, {name, type.dtypes_, ""});
    }

    PrototypeBuilder &Symbol(const std::string &symbol, const ge::TensorType &type)
    {
        for (auto *ports : {&prototype_.inputs, &prototype_.outputs}) {
            for (Port &port : *ports) {
                if (port.symbol == symbol) {
                    port.dtypes = type.dtypes_;
                }
            }
        }
        return *this;
    }

    PrototypeBuilder &Attr(const char *name, bool required, Attribute value)
    {
        prototype_.attributes.push_back({name, required, std::move(value)});
        return *this;
    }

    // As in GE, the first prototype of a type wins.
    bool Register() { return GetRegistry().prototypes.emplace(type_, prototype_).second; }

private:
    PrototypeBuilder &Add(std::vector<Port> &ports, Port port)
    {
        ports.push_back(std::move(port));
        return *this;
    }

    std::string type_;
    Signature prototype_;
};
}  // namespace op_sim

#define REG_OP(type) [[maybe_unused]] static const bool g_prototype##type = op_sim::PrototypeBuilder(#type)
#define INPUT(name, type) Input(#name, type)
#define OUTPUT(name, type) Output(#name, type)
#define ATTR(name, type, ...) Attr(#name, false, op_sim::Op##type(__VA_ARGS__))
#define REQUIRED_ATTR(name, type) Attr(#name, true, op_sim::Op##type())
#define DATATYPE(symbol, type) Symbol(#symbol, type)
#define OP_END_FACTORY_REG(type) Register();
