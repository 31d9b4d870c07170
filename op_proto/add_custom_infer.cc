#include <algorithm>
#include <cstdio>
#include <limits>
#include <string>

#include "add_custom_proto.h"
#include "register/op_impl_registry.h"

namespace ops {
namespace {
constexpr size_t MAX_RANK = 8;
constexpr int64_t UNBOUNDED = std::numeric_limits<int64_t>::max();

ge::graphStatus Refuse(const char *node, const std::string &reason)
{
    fprintf(stderr, "AddCustom node '%s': %s\n", node == nullptr ? "" : node, reason.c_str());
    return ge::GRAPH_FAILED;
}

std::string ToString(const gert::Shape &shape)
{
    std::string text;
    for (size_t i = 0; i < shape.GetDimNum(); ++i) {
        text += (i == 0 ? "" : ", ") + std::to_string(shape.GetDim(i));
    }
    return "[" + text + "]";
}

std::string ToString(ge::DataType dtype)
{
    switch (dtype) {
        case ge::DT_FLOAT: return "float32";
        case ge::DT_FLOAT16: return "float16";
        case ge::DT_BF16: return "bfloat16";
        case ge::DT_DOUBLE: return "float64";
        case ge::DT_INT8: return "int8";
        case ge::DT_UINT8: return "uint8";
        case ge::DT_INT16: return "int16";
        case ge::DT_UINT16: return "uint16";
        case ge::DT_INT32: return "int32";
        case ge::DT_UINT32: return "uint32";
        case ge::DT_INT64: return "int64";
        case ge::DT_UINT64: return "uint64";
        case ge::DT_BOOL: return "bool";
        default: return "GE data type " + std::to_string(static_cast<int>(dtype));
    }
}

bool IsUnknownRank(const gert::Shape &shape)
{
    return shape.GetDimNum() == 1 && shape.GetDim(0) == ge::UNKNOWN_DIM_NUM;
}

// The size along `axis` once the shape is left-padded with ones to `rank`.
int64_t PaddedDim(const gert::Shape &shape, size_t axis, size_t rank)
{
    const size_t padding = rank - shape.GetDimNum();
    return axis < padding ? 1 : shape.GetDim(axis - padding);
}

// The sizes that an axis may take; empty when low > high.
struct Interval {
    int64_t low;
    int64_t high;

    bool Empty() const { return low > high; }
    bool Holds(int64_t size) const { return low <= size && size <= high; }
};

Interval MakeInterval(int64_t low, int64_t high)
{
    return Interval{std::max<int64_t>(low, 0), high < 0 ? UNBOUNDED : high};
}

// Either the sizes are equal, or one of them is 1 and the result is the other.
Interval Broadcast(Interval x, Interval y)
{
    const Interval none{UNBOUNDED, -1};
    const Interval equal{std::max(x.low, y.low), std::min(x.high, y.high)};
    Interval hull = none;
    for (const Interval &part : {equal, x.Holds(1) ? y : none, y.Holds(1) ? x : none}) {
        if (!part.Empty()) {
            hull = Interval{std::min(hull.low, part.low), std::max(hull.high, part.high)};
        }
    }
    return hull;
}

ge::graphStatus InferShape(gert::InferShapeContext *context)
{
    const gert::Shape *x = context->GetInputShape(0);
    const gert::Shape *y = context->GetInputShape(1);
    gert::Shape *z = context->GetOutputShape(0);
    if (x == nullptr || y == nullptr || z == nullptr) {
        return Refuse(context->GetNodeName(), "a port is missing; connect two inputs and one output");
    }
    const size_t rank = std::max(x->GetDimNum(), y->GetDimNum());
    if (rank > MAX_RANK) {
        return Refuse(context->GetNodeName(), "shapes " + ToString(*x) + " and " + ToString(*y) + " give rank " +
                                                  std::to_string(rank) + ", but at most " + std::to_string(MAX_RANK) +
                                                  " is supported; merge axes with a Reshape");
    }
    if (IsUnknownRank(*x) || IsUnknownRank(*y)) {
        z->SetDimNum(1);
        z->SetDim(0, ge::UNKNOWN_DIM_NUM);
        return ge::GRAPH_SUCCESS;
    }
    z->SetDimNum(rank);
    for (size_t axis = 0; axis < rank; ++axis) {
        const int64_t xDim = PaddedDim(*x, axis, rank);
        const int64_t yDim = PaddedDim(*y, axis, rank);
        const Interval size = Broadcast(MakeInterval(xDim, xDim), MakeInterval(yDim, yDim));
        if (size.Empty()) {
            return Refuse(context->GetNodeName(), "shapes " + ToString(*x) + " and " + ToString(*y) +
                                                      " do not broadcast; counted from the right, each pair of sizes "
                                                      "must be equal or hold a 1");
        }
        z->SetDim(axis, size.low == size.high ? size.low : ge::UNKNOWN_DIM);
    }
    return ge::GRAPH_SUCCESS;
}

bool IsComplete(const gert::Range<gert::Shape> *range)
{
    return range != nullptr && range->GetMin() != nullptr && range->GetMax() != nullptr;
}

Interval AxisInterval(const gert::Range<gert::Shape> &range, size_t axis, size_t rank)
{
    return MakeInterval(PaddedDim(*range.GetMin(), axis, rank), PaddedDim(*range.GetMax(), axis, rank));
}

std::string ToString(const gert::Range<gert::Shape> &range)
{
    return ToString(*range.GetMin()) + " to " + ToString(*range.GetMax());
}

ge::graphStatus InferShapeRange(gert::InferShapeRangeContext *context)
{
    const gert::Range<gert::Shape> *x = context->GetInputShapeRange(0);
    const gert::Range<gert::Shape> *y = context->GetInputShapeRange(1);
    gert::Range<gert::Shape> *z = context->GetOutputShapeRange(0);
    if (!IsComplete(x) || !IsComplete(y) || !IsComplete(z)) {
        return Refuse(context->GetNodeName(), "a shape range is missing; give each dynamic input one");
    }
    if (IsUnknownRank(*x->GetMax()) || IsUnknownRank(*y->GetMax())) {
        z->GetMin()->SetDimNum(0);
        z->GetMax()->SetDimNum(0);
        return ge::GRAPH_SUCCESS;
    }
    const size_t rank = std::max(x->GetMax()->GetDimNum(), y->GetMax()->GetDimNum());
    z->GetMin()->SetDimNum(rank);
    z->GetMax()->SetDimNum(rank);
    for (size_t axis = 0; axis < rank; ++axis) {
        const Interval size = Broadcast(AxisInterval(*x, axis, rank), AxisInterval(*y, axis, rank));
        if (size.Empty()) {
            return Refuse(context->GetNodeName(), "no shapes in the ranges " + ToString(*x) + " and " + ToString(*y) +
                                                      " broadcast; make the ranges overlap");
        }
        z->GetMin()->SetDim(axis, size.low);
        z->GetMax()->SetDim(axis, size.high == UNBOUNDED ? ge::UNKNOWN_DIM : size.high);
    }
    return ge::GRAPH_SUCCESS;
}

bool WidensTo(ge::DataType narrow, ge::DataType wide)
{
    return (narrow == ge::DT_FLOAT16 || narrow == ge::DT_BF16) && wide == ge::DT_FLOAT;
}

// GE does not enforce REG_OP's type list.
ge::graphStatus InferDataType(gert::InferDataTypeContext *context)
{
    const ge::DataType x = context->GetInputDataType(0);
    const ge::DataType y = context->GetInputDataType(1);
    if (WidensTo(x, y) || WidensTo(y, x)) {
        return context->SetOutputDataType(0, ge::DT_FLOAT);
    }
    if (x != y) {
        return Refuse(context->GetNodeName(), "inputs are " + ToString(x) + " and " + ToString(y) +
                                                  ", but both must have one dtype, unless one is float32 and the other "
                                                  "float16 or bfloat16; put a Cast before one of them");
    }
    using namespace ge;
    std::string supported;
    for (const DataType dtype : {ADD_CUSTOM_DTYPES}) {
        if (dtype == x) {
            return context->SetOutputDataType(0, x);
        }
        supported += (supported.empty() ? "" : ", ") + ToString(dtype);
    }
    return Refuse(context->GetNodeName(),
                  ToString(x) + " is not supported; cast to one of " + supported + ", or use the standard Add");
}
}  // namespace

IMPL_OP_INFERSHAPE(AddCustom).InferShape(InferShape).InferShapeRange(InferShapeRange).InferDataType(InferDataType);
}  // namespace ops
