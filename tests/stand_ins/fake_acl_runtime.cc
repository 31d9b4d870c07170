// The stand-in's devices, contexts and memory, and the controls that tests use.
#include <cstring>

#include "fake_acl_state.h"

namespace {
uintptr_t lastContext = 0;  // outlives a reset, so no thread holds a context by accident
std::map<int32_t, aclrtContext> defaultContexts;

aclrtContext NewContext()
{
    current = reinterpret_cast<aclrtContext>(++lastContext);
    state.contexts.insert(current);
    return current;
}
}  // namespace

void *DeviceAllocate(size_t size)
{
    char *block = new char[size + 1];  // the spare byte keeps blocks from touching
    std::memset(block, 0xA5, size);
    state.memory[block] = size;
    ++state.mallocs;
    return block;
}

extern "C" {
void fake_reset(const char *soc, uint32_t devices, Load load, Run run)
{
    state = State();
    state.soc = soc;
    state.devices = devices;
    state.load = load;
    state.run = run;
    pendingMessage.clear();
}

void fake_fail(const char *name, long nth)
{
    state.failName = name;
    state.failIn = nth;
    state.failed.clear();
}

const char *fake_report()
{
    std::lock_guard<std::recursive_mutex> guard(stateLock);
    state.report.clear();
    for (size_t count : {state.memory.size(), state.objects.size(), state.models.size(), state.contexts.size(),
                         size_t(state.calls), size_t(state.mallocs), size_t(state.finalized)}) {
        state.report += std::to_string(count) + "\n";
    }
    state.report += state.failed + "\n" + state.vendorPath + "\n" + state.misuse;
    return state.report.c_str();
}
}

aclError aclInit(const char *)
{
    ENTER();
    if (state.startedIn != 0) {  // as in CANN 8.1, even after aclFinalize
        return Fail(ACL_ERROR_REPEAT_INITIALIZE, "initialised twice");
    }
    state.startedIn = getpid();
    const char *vendors = getenv("ASCEND_CUSTOM_OPP_PATH");
    state.vendorPath = vendors ? vendors : "";
    return ACL_SUCCESS;
}

aclError aclFinalize()
{
    ENTER_RELEASE();
    if (state.finalized || !state.contexts.empty()) {
        return Misuse("finalised twice, or with a context alive");
    }
    state.finalized = true;
    return call.status;
}

const char *aclGetRecentErrMsg()
{
    thread_local std::string message;
    message = pendingMessage;
    pendingMessage.clear();
    return message.empty() ? nullptr : message.c_str();
}

const char *aclrtGetSocName()
{
    ENTER_POINTER();
    return state.soc.c_str();
}

aclError aclrtGetDeviceCount(uint32_t *count)
{
    ENTER();
    *count = state.devices;
    return ACL_SUCCESS;
}

aclError aclrtSetDevice(int32_t device)
{
    ENTER();
    if (device < 0 || uint32_t(device) >= state.devices) {
        return Fail(ACL_ERROR_RT_INVALID_DEVICEID, "no such device");
    }
    if (state.deviceUsers[device]++ == 0) {
        defaultContexts[device] = NewContext();
    }
    current = defaultContexts[device];
    return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t device)
{
    ENTER_RELEASE();
    if (state.deviceUsers[device] == 0) {
        return Misuse("reset a device that was not set");
    }
    if (--state.deviceUsers[device] == 0) {
        state.contexts.erase(defaultContexts[device]);
    }
    current = nullptr;
    return call.status;
}

aclError aclrtCreateContext(aclrtContext *context, int32_t device)
{
    ENTER();
    if (state.deviceUsers[device] == 0) {
        return Fail(ACL_ERROR_RT_INVALID_DEVICEID, "the device is not set");
    }
    *context = NewContext();
    return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context)
{
    ENTER_RELEASE();
    return state.contexts.erase(context) ? call.status : Misuse("destroyed an unknown context");
}

aclError aclrtGetCurrentContext(aclrtContext *context)
{
    ENTER();
    if (current == nullptr) {
        return Fail(ACL_ERROR_RT_CONTEXT_NULL, "no context");
    }
    *context = current;
    return ACL_SUCCESS;
}

aclError aclrtSetCurrentContext(aclrtContext context)
{
    ENTER();
    if (state.contexts.count(context) == 0) {
        return Fail(ACL_ERROR_RT_CONTEXT_NULL, "no context");
    }
    current = context;
    return ACL_SUCCESS;
}

aclError aclrtMalloc(void **address, size_t size, aclrtMemMallocPolicy)
{
    ENTER();
    TRY(NeedContext());
    if (size == 0) {
        return Fail(ACL_ERROR_INVALID_PARAM, "size is 0");
    }
    *address = DeviceAllocate(size);
    return ACL_SUCCESS;
}

aclError aclrtFree(void *address)
{
    ENTER_RELEASE();
    TRY(NeedContext());
    if (state.memory.erase(static_cast<char *>(address)) == 0) {
        return Misuse("freed memory that is not allocated");
    }
    delete[] static_cast<char *>(address);
    return call.status;
}

aclError aclrtMemcpy(void *to, size_t room, const void *from, size_t count, aclrtMemcpyKind kind)
{
    ENTER();
    TRY(NeedContext());
    const bool in = kind == ACL_MEMCPY_HOST_TO_DEVICE && OnDevice(to, room) && !OnDevice(from, 1);
    const bool out = kind == ACL_MEMCPY_DEVICE_TO_HOST && OnDevice(from, count) && !OnDevice(to, 1);
    if (count == 0 || count > room || !(in || out)) {
        return Misuse("a copy is empty, out of bounds or of the wrong kind");
    }
    std::memcpy(to, from, count);
    return ACL_SUCCESS;
}

aclDataBuffer *aclCreateDataBuffer(void *data, size_t size)
{
    ENTER_POINTER();
    return Track(new aclDataBuffer{data, size});
}

aclError aclUpdateDataBuffer(aclDataBuffer *buffer, void *data, size_t size)
{
    ENTER();
    *buffer = {data, size};
    return ACL_SUCCESS;
}

aclError aclDestroyDataBuffer(const aclDataBuffer *buffer)
{
    ENTER_RELEASE();
    return Destroy(buffer, call.status);
}

void *aclGetDataBufferAddr(const aclDataBuffer *buffer)
{
    return buffer->data;
}

size_t aclGetDataBufferSizeV2(const aclDataBuffer *buffer)
{
    return buffer->size;
}

aclTensorDesc *aclCreateTensorDesc(aclDataType, int rank, const int64_t *dims, aclFormat)
{
    ENTER_POINTER();
    return Track(new aclTensorDesc{Dims(dims, dims + rank)});
}

void aclDestroyTensorDesc(const aclTensorDesc *tensor)
{
    ENTER_QUERY();
    Destroy(tensor, ACL_SUCCESS);
}

size_t aclGetTensorDescNumDims(const aclTensorDesc *tensor)
{
    return tensor->dims.size();
}

aclError aclGetTensorDescDimV2(const aclTensorDesc *tensor, size_t axis, int64_t *size)
{
    ENTER();
    *size = tensor->dims.at(axis);
    return ACL_SUCCESS;
}
