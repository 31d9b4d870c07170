// Included ahead of a kernel. Each dtype's build of it lives in a namespace of its own, so that their symbols stay
// apart, and the standard headers must not land in there.
#pragma once

#include "op_sim/calls_950.h"
#include "op_sim/cube_calls.h"
#include "op_sim/handover_calls.h"
#include "op_sim/high_calls.h"
#include "op_sim/kernel_std.h"
#include "op_sim/list_calls.h"
#include "op_sim/matmul_calls.h"
#include "op_sim/slice_calls.h"

// Kernels hide their <<<>>> launch helpers from CPU builds behind this.
#define ASCENDC_CPU_DEBUG 1

// `yes` if three or more arguments follow `no`, as for an entry. One named sqrt so leaves the scalar sqrt alone.
#define OP_SIM_IF_THREE(yes, no, a, ...) OP_SIM_LEADING(__VA_OPT__(OP_SIM_IF_TWO(yes, no, __VA_ARGS__), ) no, )
#define OP_SIM_IF_TWO(yes, no, b, ...) OP_SIM_LEADING(__VA_OPT__(yes, ) no, )
#define OP_SIM_LEADING(...) OP_SIM_LEADING_OF(__VA_ARGS__)
#define OP_SIM_LEADING_OF(head, ...) head

// Kernels compare ORIG_DTYPE_X with these in the preprocessor.
#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_COMPLEX64 16
#define DT_COMPLEX128 17
#define DT_BF16 27
#define DT_INT4 29
#define DT_UINT1 30
#define DT_COMPLEX32 33
#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_NC1HWC0 3
#define FORMAT_FRACTAL_Z 4
#define FORMAT_HWCN 16
#define FORMAT_NDHWC 27
#define FORMAT_FRACTAL_NZ 29
#define FORMAT_NCDHW 30
#define FORMAT_DHWCN 31
#define FORMAT_NDC1HWC0 32
#define FORMAT_NCL 47
