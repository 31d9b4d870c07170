#include <cstdio>

#include "lesson.h"

int main()
{
    printf("float16 8192 x 8192 on Ascend910B1, in microseconds\n");
    printf("%-18s %11s %11s %7s\n", "variant", "published", "modelled", "error");
    for (const add_tuning::Step &step : add_tuning::STEPS) {
        const double modelled = add_tuning::ModelledUs(step);
        printf("%-18s %11.1f %11.1f %+6.1f%%%s\n", step.name, step.measuredUs, modelled,
               100 * (modelled / step.measuredUs - 1), step.fitted ? "  (fitted)" : "");
    }
}
