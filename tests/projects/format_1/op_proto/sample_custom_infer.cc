#include <algorithm>
#include <cstdio>
#include <string>

#include "register/op_impl_registry.h"

#include "sample_custom_proto.h"

namespace ops {
namespace {
ge::graphStatus Refuse(const char *node, const std::string &reason)
{
    const char *type = "SampleCustom";
    fprintf(stderr, "%s node '%s': %s\n", type, node == nullptr ? "" : node, reason.c_str());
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

bool IsUnknownRank(const gert::Shape &shape)
{
    return shape.GetDimNum() == 1 && shape.GetDim(0) == ge::UNKNOWN_DIM_NUM;
}

// Fills in what `shape` leaves unknown from `other`. False if the two cannot be equal.
bool Merge(gert::Shape &shape, const gert::Shape &other)
{
    if (IsUnknownRank(other)) {
        return true;
    }
    if (IsUnknownRank(shape)) {
        shape = other;
    }
    if (shape.GetDimNum() != other.GetDimNum()) {
        return false;
    }
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        const int64_t size = other.GetDim(axis);
        if (shape.GetDim(axis) == ge::UNKNOWN_DIM) {
            shape.SetDim(axis, size);
        } else if (size != ge::UNKNOWN_DIM && size != shape.GetDim(axis)) {
            return false;
        }
    }
    return true;
}

ge::graphStatus InferShape(gert::InferShapeContext *context)
{
    const gert::Shape *x = context->GetInputShape(0);
    const gert::Shape *y = context->GetInputShape(1);
    gert::Shape *z = context->GetOutputShape(0);
    if (x == nullptr || y == nullptr || z == nullptr) {
        return Refuse(context->GetNodeName(), "a port is missing; connect two inputs and one output");
    }
    *z = *x;
    if (!Merge(*z, *y)) {
        const std::string shapes = ToString(*x) + " and " + ToString(*y);
        return Refuse(context->GetNodeName(), "shapes " + shapes + " must be equal; put an Expand before the smaller");
    }
    return ge::GRAPH_SUCCESS;
}

// Without this, GE would call InferShape on the ends of the ranges, and fail where those differ.
ge::graphStatus InferShapeRange(gert::InferShapeRangeContext *context)
{
    const gert::Range<gert::Shape> *x = context->GetInputShapeRange(0);
    const gert::Range<gert::Shape> *y = context->GetInputShapeRange(1);
    gert::Range<gert::Shape> *z = context->GetOutputShapeRange(0);
    if (x == nullptr || y == nullptr || z == nullptr) {
        return Refuse(context->GetNodeName(), "a shape range is missing; give each dynamic input one");
    }
    // An input of unknown rank has no sizes in its range.
    if (x->GetMax()->GetDimNum() < y->GetMax()->GetDimNum()) {
        std::swap(x, y);
    }
    gert::Shape &low = *z->GetMin() = *x->GetMin();
    gert::Shape &high = *z->GetMax() = *x->GetMax();
    for (size_t axis = 0; axis < y->GetMax()->GetDimNum(); ++axis) {
        const int64_t limit = y->GetMax()->GetDim(axis);  // negative if there is none
        low[axis] = std::max(low[axis], y->GetMin()->GetDim(axis));
        high[axis] = high[axis] < 0 || (limit >= 0 && limit < high[axis]) ? limit : high[axis];
        if (high[axis] >= 0 && low[axis] > high[axis]) {
            return Refuse(context->GetNodeName(), "the inputs' ranges have no shape in common; make them overlap");
        }
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext *context)
{
    const ge::DataType dtype = context->GetInputDataType(0);
    if (dtype != context->GetInputDataType(1)) {
        return Refuse(context->GetNodeName(), "both inputs must have one dtype; put a Cast before one of them");
    }
    return context->SetOutputDataType(0, dtype);
}
}  // namespace

IMPL_OP_INFERSHAPE(SampleCustom).InferShape(InferShape).InferShapeRange(InferShapeRange).InferDataType(InferDataType);
}  // namespace ops
