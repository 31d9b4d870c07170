// The C face of fake_aclnn.py. Arguments pass through C's own types, so a wrong ctypes signature garbles them.
#include <acl/acl_base.h>

#include <cstdint>

struct aclTensor;
struct aclOpExecutor;
using Handler = int64_t (*)(const char *name, const int64_t *arguments, int count);

namespace {
Handler g_handler = nullptr;

template <class... Arguments>
int64_t Forward(const char *name, Arguments... arguments)
{
    const int64_t values[] = {(int64_t)arguments..., 0};
    return g_handler(name, values, sizeof...(arguments));
}
}  // namespace

extern "C" {
void SetHandler(Handler handler)
{
    g_handler = handler;
}

const char *aclGetRecentErrMsg()
{
    return reinterpret_cast<const char *>(Forward(__func__));
}

aclTensor *aclCreateTensor(const int64_t *dims, uint64_t rank, aclDataType dtype, const int64_t *strides,
                           int64_t offset, aclFormat format, const int64_t *storageDims, uint64_t storageRank,
                           void *data)
{
    return reinterpret_cast<aclTensor *>(
        Forward(__func__, dims, rank, dtype, strides, offset, format, storageDims, storageRank, data));
}

int32_t aclDestroyTensor(const aclTensor *tensor)
{
    return Forward(__func__, tensor);
}

int32_t aclSetAclOpExecutorRepeatable(aclOpExecutor *executor)
{
    return Forward(__func__, executor);
}

int32_t aclDestroyAclOpExecutor(aclOpExecutor *executor)
{
    return Forward(__func__, executor);
}

int32_t aclnnAddCustomGetWorkspaceSize(const aclTensor *x, const aclTensor *y, const aclTensor *out,
                                       uint64_t *workspaceSize, aclOpExecutor **executor)
{
    return Forward(__func__, x, y, out, workspaceSize, executor);
}

int32_t aclnnAddCustom(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream)
{
    return Forward(__func__, workspace, workspaceSize, executor, stream);
}
}
