// The modelled core as the Ascend C headers call it: no templates, so it is compiled once for all kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>

#include "op_sim/dtype.h"

namespace op_sim {
// As a trailing default argument, the kernel's file and line.
struct Site {
    const char *file;
    int line;

    static constexpr Site Here(const char *file = __builtin_FILE(), int line = __builtin_LINE())
    {
        return {file, line};
    }

    bool operator==(const Site &other) const
    {
        return line == other.line &&
               (file == other.file || (file != nullptr && other.file != nullptr && std::strcmp(file, other.file) == 0));
    }
};

#ifdef OP_SIM_DEVICE_RULES
// With CANN's own type, Clang sees a value that narrows in braces.
template <typename T>
using Field = T;
#else
// A narrow hardware field. It truncates as the real one does, and remembers what it was given.
template <typename T>
struct Field {
    Field() = default;
    template <typename U, typename = std::enable_if_t<std::is_integral_v<U> || std::is_enum_v<U> > >
    constexpr Field(U value) : given(static_cast<int64_t>(value))
    {
    }
    constexpr operator T() const { return static_cast<T>(given); }

    int64_t given = 0;
};
#endif

enum class Arch : uint8_t { ATLAS_310P, ATLAS_310B, ATLAS_A2, ASCEND_950 };
enum class Pipe : uint8_t { S, V, MTE2, MTE3, MTE1, M, FIX, ALL };
// clang-format off
enum class Position : uint8_t {
    VECIN, VECOUT, VECCALC, GM, A1, A2, B1, B2, C1, C2, CO1, CO2, C2PIPE2GM, TSCM, MAX, LCM = VECCALC };
// clang-format on
// A vector core has the first, and a Cube core the others.
enum class Memory : uint8_t { UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, COUNT };
enum class Comparison : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SelectMode : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class Round : uint8_t { NONE, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD };

struct Event {
    Pipe from;
    Pipe to;
};

constexpr Memory MemoryOf(Position position)
{
    switch (position) {
        case Position::VECIN:
        case Position::VECOUT:
        case Position::VECCALC: return Memory::UB;
        case Position::A1:
        case Position::B1:
        case Position::C1:
        case Position::TSCM: return Memory::L1;
        case Position::A2: return Memory::L0A;
        case Position::B2: return Memory::L0B;
        case Position::CO1: return Memory::L0C;
        case Position::C2: return Memory::BIAS;
        case Position::C2PIPE2GM: return Memory::FIXBUF;
        default: return Memory::COUNT;
    }
}

// A local address names its memory in the bits that no offset reaches, so UB's are plain offsets.
constexpr int MEMORY_SHIFT = 40;

constexpr uint64_t StartOf(Memory memory)
{
    return static_cast<uint64_t>(memory) << MEMORY_SHIFT;
}

constexpr Memory MemoryAt(uint64_t address)
{
    return static_cast<Memory>(address >> MEMORY_SHIFT);
}

// The cores of one block.
struct alignas(uint16_t) Mix {
    uint8_t cube = 0;
    uint8_t vector = 1;

    constexpr bool operator==(const Mix &other) const { return cube == other.cube && vector == other.vector; }
};

// Part of a buffer in UB or in a memory of the Cube, during one of its allocations.
struct UbView {
    uint64_t address = 0;
    uint64_t end = 0;
    int32_t buffer = -1;
    uint32_t generation = 0;
};

struct GmView {
    uintptr_t address = 0;
    bool bypassL2 = false;
};

// Lengths and gaps are in bytes, whatever unit the call has for them.
struct CopyCall {
    const char *name;
    bool toUb;
    const UbView &ub;
    const GmView &gm;
    Dtype dtype;
    uint32_t bursts;
    uint64_t burstBytes;
    uint64_t ubGap;
    uint64_t gmGap;
    Site site;
};

struct Padding {
    bool fill;
    uint32_t left;  // elements
    uint32_t right;
    uint64_t value;
};

// An argument of printf or of an assertion.
struct Printed {
    enum class Kind : uint8_t { SIGNED, UNSIGNED, REAL, TEXT };

    Kind kind;
    uint64_t integer;
    double real;
    const char *text;
};

namespace device {
int64_t BlockIndex();
int64_t BlockCount();
bool OnCube();
int64_t SubBlockIndex();
int64_t SubBlockCount();
// Each of these starts the launch again if it has other cores. A kernel's word outweighs what its calls imply, and its
// word for one tiling key outweighs both. `signals` says that the hardware through which cores signal is on.
void ImplyCores(Mix mix);
void DeclareCores(Mix mix, bool signals);
void DeclareCores(uint64_t tilingKey, Mix mix, bool signals);
uint64_t TilingKey();
void ReadTiling(void *data, size_t bytes, Site site);
void ReportTruncation(const char *field, int64_t given, int64_t max, Site site);
uint8_t *UserWorkspace();
uint8_t *SystemWorkspace();
void RequireStaticTensors(const char *call, Site site);
void Print(const char *format, std::initializer_list<Printed> values);
[[noreturn]] void FailAssertion(const char *condition, const char *format, std::initializer_list<Printed> values,
                                Site site);

void OpenPipe(void *pipe, Site site);
void ClosePipe() noexcept;
void *CurrentPipe(Site site);
UbView StaticTensor(Position position, uint32_t address, uint64_t bytes, Site site);
UbView AllocTensor(int32_t queue, Site site);
void EnQue(int32_t queue, const UbView &tensor, Site site);
UbView DeQue(int32_t queue, Site site);
void FreeTensor(int32_t queue, const UbView &tensor, Site site);
UbView Slice(const UbView &tensor, uint64_t offset, uint64_t bytes, Site site);

int32_t FetchEventId(Event event, Site site);
int32_t AllocEventId(Event event, Site site);
void ReleaseEventId(Event event, int32_t id, Site site);
void SetFlag(Event event, int32_t id, Site site);
void WaitFlag(Event event, int32_t id, Site site);
void Barrier(Pipe pipe, Site site);

void CopyElements(CopyCall call, uint32_t count);
void CopyBlocks(const CopyCall &call);
void CopyPadded(const CopyCall &call, const Padding &padding);

void ReadScalar(const UbView &tensor, void *value, uint32_t bytes, Site site);
void WriteScalar(const UbView &tensor, const void *value, uint32_t bytes, Site site);
void ReadScalar(const GmView &tensor, void *value, uint32_t bytes, Site site);
}  // namespace device

template <typename T>
[[gnu::always_inline]] inline T Fit(const Field<T> &field, const char *name, Site site)
{
    if (field.given != static_cast<int64_t>(static_cast<T>(field))) {
        device::ReportTruncation(name, field.given, std::numeric_limits<T>::max(), site);
    }
    return field;
}

template <typename T>
uint64_t ScalarBits(const T &value)
{
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(T));
    return bits;
}

using KernelEntry = void (*)(uint8_t *const *arguments);
// `dtypes` has one entry for each input, then each output.
bool RegisterKernel(const char *name, KernelEntry entry);
}  // namespace op_sim

#define OP_SIM_SITE const op_sim::Site site = op_sim::Site::Here()
