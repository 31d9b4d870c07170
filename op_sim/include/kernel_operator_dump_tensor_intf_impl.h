// Kernels for CANN 9 include this for printf.
#pragma once

#include "kernel_operator.h"
