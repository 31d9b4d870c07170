// Kernels include this whether or not they use its structs, which serve the high-level calls and are not modelled.
#pragma once
