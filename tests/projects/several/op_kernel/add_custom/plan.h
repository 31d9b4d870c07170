#ifndef ADD_CUSTOM_PLAN_H
#define ADD_CUSTOM_PLAN_H

#include <cstdint>

struct AddPlan {
    uint32_t length;
};

#endif
