// A hand-written aclnn API. The host model has none of its headers, and must leave it out.
#include "aclnn/aclnn_base.h"

extern "C" aclnnStatus aclnnIdioms(void *, uint64_t, aclOpExecutor *, aclrtStream);
