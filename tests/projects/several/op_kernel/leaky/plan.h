#ifndef LEAKY_PLAN_H
#define LEAKY_PLAN_H

#include <cstdint>

struct LeakyPlan {
    uint32_t length;
    float slope;
};

#endif
