#pragma once

#include <cstdint>

struct InstructionsTiling {
    uint32_t count;
    uint32_t instruction;
    uint32_t comparison;
    uint32_t strided;
};
