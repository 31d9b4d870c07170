// Matmul is not modelled; kernel_operator.h says so where it is used.
#pragma once

#include "kernel_operator.h"
