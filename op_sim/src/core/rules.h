// Which vector calls, dtypes and round modes each architecture has.
#pragma once

#include "model/chips.h"

namespace op_sim {
const char *Name(Op op);

// Throws a Fault if the chip lacks the call.
void CheckSupport(const Chip &chip, const VectorCall &call);
}  // namespace op_sim
