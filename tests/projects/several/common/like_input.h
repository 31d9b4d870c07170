#ifndef LIKE_INPUT_H
#define LIKE_INPUT_H

#include "register/op_def_registry.h"

inline ge::graphStatus ShapeLikeInput(gert::InferShapeContext *context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

inline ge::graphStatus DtypeLikeInput(gert::InferDataTypeContext *context)
{
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}

#endif
