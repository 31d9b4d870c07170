// Where buffers lie. queueing.cc has what queues do with them.
#include "machine/buffers.h"

#include <algorithm>
#include <tuple>

#include "machine/core.h"
#include "model/round_up.h"
#include "model/text.h"

namespace op_sim {
namespace {
constexpr uint32_t SCRATCH_BYTES = 8192;
// Of the UB that tiling is not told about, only a message to the Cube core is kept from PopStackBuffer.
constexpr uint32_t CUBE_MESSAGE_BYTES = 128;

const char *Name(Position position)
{
    constexpr const char *names[] = {"VECIN", "VECOUT", "VECCALC", "GM",  "A1",  "A2",        "B1",
                                     "B2",    "C1",     "C2",      "CO1", "CO2", "C2PIPE2GM", "TSCM"};
    return names[static_cast<size_t>(position)];
}

Place PlaceOf(uint64_t begin, uint64_t end)
{
    return {Info(MemoryAt(begin)).name, static_cast<int64_t>(OffsetOf(begin)), static_cast<int64_t>(OffsetOf(end))};
}
}  // namespace

Buffers::Buffers(Core &core) : core_(core)
{
    TradeStorage();
}

Buffers::~Buffers()
{
    buffers_.clear();
    queues_.clear();
    pools_.clear();
    TradeStorage();
}

// Each thread keeps the empty lists from one block to the next, so that a block allocates nothing.
void Buffers::TradeStorage()
{
    thread_local std::tuple<std::vector<Buffer>, std::vector<Queue>, std::vector<Pool>> kept;
    buffers_.swap(std::get<0>(kept));
    queues_.swap(std::get<1>(kept));
    pools_.swap(std::get<2>(kept));
}

void Buffers::OpenPipe(void *pipe, Site site)
{
    if (openPipes_ != 0) {
        core_.Warn({code::WRONG_STATE,
                    "a second TPipe is made while the first lives, and both give out the same bytes; share one, or "
                    "call Destroy before the next is made",
                    site});
    }
    if (static_) {
        throw Fault{code::NOT_MODELLED, "a TPipe after static tensors is not modelled; make one, first", site};
    }
    for (int32_t id = 0; core_.isCube && openPipes_ == 0 && id < MATMUL_FLAGS; ++id) {
        core_.flags.ReserveAndSet({Pipe::M, Pipe::MTE1}, site);
    }
    pipe_ = pipe;
    ++openPipes_;
    if (pools_.empty()) {
        pools_.emplace_back() = {0, 0, UINT64_MAX, MAX_BUFFERS};
    } else {
        ResetPool(0, site);
    }
}

Buffers::Pool &Buffers::FindPool(int32_t pool, Site site)
{
    if (pool < 0) {
        throw Fault{code::NOT_INITIALISED,
                    "the pool or pipe has no part of UB; call InitBufPool first, and use no pipe after Destroy", site};
    }
    return pools_[pool];
}

void Buffers::RefusePool(const Pool &pool, Memory memory, Site site) const
{
    throw Fault{code::BAD_ARGUMENT,
                Concat("a pool in ", Info(MemoryAt(pool.begin)).name, " is asked for bytes of ", Info(memory).name,
                       "; give both the same position"),
                site};
}

[[gnu::always_inline]] inline uint64_t Buffers::Take(int32_t id, Memory memory, uint32_t bytes, Site site)
{
    Pool &pool = FindPool(id, site);
    if (id != 0 && MemoryAt(pool.begin) != memory) {
        RefusePool(pool, memory, site);
    }
    uint64_t &used = used_[static_cast<size_t>(memory)];
    const uint64_t begin = id == 0 ? StartOf(memory) + used : pool.next;
    const uint64_t end = begin + RoundUp(bytes);
    if (end > pool.end) {
        core_.Warn({code::UB_OVERFLOW,
                    Concat("the pool is full: its buffers need ", end - pool.begin, " bytes so far, but it has ",
                           pool.end - pool.begin, "; give InitBufPool more"),
                    site, PlaceOf(begin, end)});
    }
    if (end > core_.chip.arch.ubBytes - SCRATCH_BYTES) {
        CheckRoom(begin, end, site);
    }
    (id == 0 ? used : pool.next) += end - begin;
    return begin;
}

int32_t Buffers::NewPool(int32_t parent, int32_t shared, Memory memory, uint32_t bytes, uint32_t maxBuffers, Site site)
{
    if (!core_.chip.arch.Has(Capability::BUFFER_POOLS)) {
        throw Fault{code::UNSUPPORTED, Concat(core_.chip.name, " has no TBufPool; use the TPipe on this chip"), site};
    }
    const uint64_t begin = shared < 0 ? Take(parent, memory, bytes, site) : pools_[shared].begin;
    const uint64_t end = begin + RoundUp(bytes);
    if (shared >= 0 && end > pools_[shared].end) {
        core_.Warn({code::UB_OVERFLOW,
                    Concat("a pool of ", end - begin, " bytes shares one of ", pools_[shared].end - begin,
                           "; make the larger one first"),
                    site, PlaceOf(begin, end)});
    }
    pools_.emplace_back() = {begin, begin, end, maxBuffers, queueCount_};
    return static_cast<int32_t>(pools_.size() - 1);
}

void Buffers::ResetPool(int32_t id, Site site)
{
    for (int32_t queue = FindPool(id, site).firstQueue; queue < queueCount_; ++queue) {
        if (queues_[queue].pool == id) {
            FreeAllEvents(queue, site);
        }
    }
    Rewind(id);
    if (id == 0) {
        core_.registers.mask = {};
        core_.registers.atomic = {};
    }
}

void Buffers::Rewind(int32_t id)
{
    Pool &pool = pools_[id];
    pool = {pool.begin, pool.begin, pool.end, pool.maxBuffers, queueCount_};
    if (id == 0) {
        peak_ = UsedBytes();
        std::fill(std::begin(used_), std::end(used_), 0);
    }
}

void *Buffers::CurrentPipe(Site site) const
{
    if (pipe_ == nullptr) {
        throw Fault{code::NOT_INITIALISED, "there is no TPipe yet; make one at the kernel's entry", site};
    }
    return pipe_;
}

[[gnu::cold]] void Buffers::CheckRoom(uint64_t begin, uint64_t end, Site site) const
{
    const Memory memory = MemoryAt(begin);
    if (memory != Memory::UB) {
        core_.RequireCube(site);
    }
    if (const uint32_t bytes = BytesOf(core_.chip.arch, memory); OffsetOf(end) > bytes) {
        // A device does not check, so only a call that touches the excess stops the run.
        const Fault fault{code::UB_OVERFLOW,
                          Concat(Info(memory).name, " is full: the buffers need ", OffsetOf(end), " bytes so far, but ",
                                 core_.chip.name, " has ", bytes, "; use smaller tiles"),
                          site, PlaceOf(begin, end)};
        if (OffsetOf(end) > UINT32_MAX) {
            throw fault;
        }
        core_.Warn(fault);
    }
    const int64_t scratch = core_.chip.arch.ubBytes - SCRATCH_BYTES;
    if (scratchUser_ != nullptr && memory == Memory::UB && static_cast<int64_t>(end) > scratch) {
        throw Fault{code::UB_OVERFLOW,
                    Concat(scratchUser_, " takes the last 8 KiB of UB, from byte ", scratch,
                           ", but the buffers reach byte ", end, "; use smaller tiles"),
                    site,
                    {"UB", scratch, static_cast<int64_t>(end)}};
    }
}

void Buffers::TakeScratch(const char *call, Site site)
{
    scratchUser_ = call;
    CheckRoom(0, used_[0], site);
}

[[gnu::always_inline]] inline int32_t Buffers::Add(int32_t id, Memory memory, int32_t queue, uint32_t bytes, Site site)
{
    if (bytes == 0) {
        core_.Warn({code::BAD_ARGUMENT, "a buffer of 0 bytes is asked for; give it a length or leave it out", site});
    }
    Pool &pool = FindPool(id, site);
    if (pool.buffers++ == pool.maxBuffers) {
        throw Fault{
            code::TOO_MANY_BUFFERS,
            Concat(id == 0 ? "a kernel" : "this pool", " has at most ", pool.maxBuffers, " buffers; merge some"), site};
    }
    const uint64_t begin = Take(id, memory, bytes, site);
    const auto length = static_cast<uint32_t>(UnitsFor(bytes, BLOCK_BYTES) * BLOCK_BYTES);
    buffers_.emplace_back() = {begin, length, queue, queue == NONE ? State::OCCUPIED : State::FREE, 0, NONE,
                               0,     site,   site};
    return bufferCount_++;
}

int32_t Buffers::NewQueue(int32_t pool, Position position, Event filled, int32_t depth, uint32_t count, uint32_t bytes,
                          Site site)
{
    if (count == 0) {
        throw Fault{code::BAD_ARGUMENT, "a queue of 0 buffers is asked for; give it at least one", site};
    }
    uint32_t inPosition = count;
    for (int32_t i = FindPool(pool, site).firstQueue; i < queueCount_; ++i) {
        inPosition +=
            queues_[i].pool == pool && queues_[i].position == position ? static_cast<uint32_t>(queues_[i].count) : 0;
    }
    if (inPosition > EVENT_IDS) {
        throw Fault{code::TOO_MANY_BUFFERS,
                    Concat("the ", Name(position), " queues have ", inPosition, " buffers, but share ", EVENT_IDS,
                           " event ids; merge queues or drop double buffering"),
                    site};
    }
    queues_.emplace_back() = {pool, position, filled, depth, bufferCount_, static_cast<int32_t>(count), 0, 0, 0};
    for (uint32_t i = 0; i < count; ++i) {
        Add(pool, MemoryOf(position), queueCount_, bytes, site);
    }
    return queueCount_++;
}

UbView Buffers::NewBuffer(int32_t pool, Memory memory, uint32_t bytes, Site site)
{
    return View(Add(pool, memory, NONE, bytes, site));
}

UbView Buffers::FreeSpace(Site site)
{
    if (openPipes_ == 0) {
        throw Fault{code::NOT_INITIALISED, "only a TPipe knows which UB is free; make one, or pass a scratch tensor",
                    site};
    }
    if (freeSpace_ == NONE) {
        buffers_.emplace_back() = {0, 0, NONE, State::OCCUPIED, 0, NONE, 0, site, site};
        freeSpace_ = bufferCount_++;
    }
    buffers_[freeSpace_].address = used_[0];
    const uint32_t end = core_.chip.arch.ubBytes - std::min(core_.chip.arch.reservedUbBytes, CUBE_MESSAGE_BYTES);
    return {used_[0], std::max<uint64_t>(used_[0], end), freeSpace_, 0};
}

// Static tensors may overlap and have no lifetime, so all those in a memory are views of one buffer.
UbView Buffers::StaticTensor(Position position, uint32_t address, uint64_t bytes, Site site)
{
    const Memory memory = MemoryOf(position);
    if (memory == Memory::COUNT) {
        throw Fault{code::BAD_ARGUMENT, "a LocalTensor is given a position in GM; use a GlobalTensor", site};
    }
    if (!static_) {
        device::RequireStaticTensors("static tensors", site);
        if (pipe_ != nullptr || bufferCount_ != 0) {
            throw Fault{code::WRONG_STATE, "a static tensor is made in a kernel that has a TPipe; use one or the other",
                        site};
        }
        for (; bufferCount_ < static_cast<int32_t>(MEMORY_COUNT); ++bufferCount_) {
            const auto each = static_cast<Memory>(bufferCount_);
            buffers_.emplace_back() = {
                StartOf(each), BytesOf(core_.chip.arch, each), NONE, State::OCCUPIED, 0, NONE, 0, site, site};
        }
        static_ = true;
    }
    const uint64_t begin = StartOf(memory) + address;
    CheckRoom(begin, begin + bytes, site);
    uint64_t &used = used_[static_cast<size_t>(memory)];
    used = std::max(used, address + bytes);
    return {begin, begin + bytes, static_cast<int32_t>(memory), 0};
}

UbView Buffers::View(int32_t index) const
{
    const Buffer &buffer = buffers_[index];
    return {buffer.address, buffer.address + buffer.bytes, index, buffer.generation};
}

// Where pools overlap, the newest buffer in use is the one meant.
UbView Buffers::ViewAt(uint64_t address, Site site) const
{
    int32_t freed = NONE;
    for (int32_t index = bufferCount_; index-- > 0;) {
        const UbView view = View(index);
        if (view.address <= address && address < view.end) {
            if (buffers_[index].state != State::FREE) {
                return {address, view.end, index, view.generation};
            }
            freed = index;
        }
    }
    if (freed == NONE) {
        throw Fault{code::UB_OUT_OF_BOUNDS,
                    "an address lies in no UB buffer; take it from a tensor's GetPhyAddr, within its size", site};
    }
    return {address, View(freed).end, freed, View(freed).generation - 1};
}

int32_t &Buffers::Tag(const UbView &tensor)
{
    if (tensor.buffer < 0) {
        throw Fault{code::NOT_INITIALISED, "a tensor that came from no buffer has no user tag", {}};
    }
    return buffers_[tensor.buffer].tag;
}

Place Buffers::Locate(int32_t index, uint64_t address, uint64_t bytes) const
{
    const Buffer &buffer = buffers_[index];
    const std::string kind = buffer.queue == NONE ? "the buffer"
                                                  : Concat(Name(queues_[buffer.queue].position), " buffer ",
                                                           index - queues_[buffer.queue].first);
    const auto begin = static_cast<int64_t>(address - buffer.address);
    return {static_               ? Info(MemoryAt(buffer.address)).name
            : index == freeSpace_ ? "the free UB"
                                  : Concat(kind, " from ", Describe(buffer.created)),
            begin, begin + static_cast<int64_t>(bytes)};
}
}  // namespace op_sim
