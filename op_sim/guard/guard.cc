// The guard of model/guard.h. A crash is caught as a signal. A loop is caught by a call that the compiler puts in each
// basic block of the operator's code (-fsanitize-coverage=trace-pc), so it is not left from inside the C library.
// Only code that has stopped making those calls is ended by a signal.
#include "model/guard.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <future>
#include <memory>
#include <thread>

#include "model/text.h"

namespace op_sim {
namespace {
using Clock = std::chrono::steady_clock;

constexpr int TIMED_OUT = -1;
constexpr long DEFAULT_SECONDS = 10;
constexpr uint32_t BLOCKS_BETWEEN_CLOCKS = 1U << 14;
// Ignored by default, so it does no harm when it arrives just after the code has ended.
constexpr int WATCHDOG_SIGNAL = SIGURG;
constexpr std::chrono::milliseconds STANDSTILL{500};

struct Cause {
    int signal;
    const char *meaning;
};

constexpr Cause CAUSES[] = {
    {SIGSEGV,
     "a bad pointer or a full stack (SIGSEGV); GM is reached only through a GlobalTensor here, and the tiling argument "
     "only through GET_TILING_DATA"},
    {SIGBUS, "a bad pointer (SIGBUS); GM is reached only through a GlobalTensor here"},
    {SIGFPE, "an integer division by zero (SIGFPE); look for a length or count that is 0 at this size"},
    {SIGILL, "a trap (SIGILL); look for a function that returns no value"},
    {SIGTRAP, "a trap (SIGTRAP); look for a function that returns no value"},
    {SIGABRT, "abort or a failed assert (SIGABRT)"},
};

struct Frame {
    sigjmp_buf exit;
    Clock::time_point deadline;
    std::atomic<uint32_t> blocks{0};
    std::atomic<bool> stuck{false};
};

thread_local Frame *g_frame = nullptr;
struct sigaction g_previous[NSIG];

void OnSignal(int signal, siginfo_t *info, void *context)
{
    if (g_frame != nullptr && (signal != WATCHDOG_SIGNAL || g_frame->stuck)) {
        siglongjmp(g_frame->exit, signal == WATCHDOG_SIGNAL ? TIMED_OUT : signal);
    }
    const struct sigaction &previous = g_previous[signal];
    if ((previous.sa_flags & SA_SIGINFO) != 0) {
        previous.sa_sigaction(signal, info, context);
    } else if (signal != WATCHDOG_SIGNAL) {
        sigaction(signal, &previous, nullptr);
        raise(signal);
    }
}

bool InstallHandlers()
{
    struct sigaction action{};
    action.sa_sigaction = OnSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (const Cause &cause : CAUSES) {
        sigaction(cause.signal, &action, &g_previous[cause.signal]);
    }
    sigaction(WATCHDOG_SIGNAL, &action, &g_previous[WATCHDOG_SIGNAL]);
    return true;
}

// A handler needs a stack of its own when the thread's is full.
class SignalStack {
public:
    SignalStack()
    {
        stack_t current{};
        if (sigaltstack(nullptr, &current) == 0 && (current.ss_flags & SS_DISABLE) != 0) {
            bytes_ = std::make_unique<char[]>(BYTES);
            Use(bytes_.get(), 0);
        }
    }

    ~SignalStack()
    {
        if (bytes_ != nullptr) {
            Use(nullptr, SS_DISABLE);
        }
    }

private:
    static constexpr size_t BYTES = 1 << 16;

    static void Use(void *memory, int flags)
    {
        stack_t stack{};
        stack.ss_sp = memory;
        stack.ss_size = BYTES;
        stack.ss_flags = flags;
        sigaltstack(&stack, nullptr);
    }

    std::unique_ptr<char[]> bytes_;
};

// An empty loop compiles to a bare jump with no call in it, so only a signal can end it.
class Watchdog {
public:
    explicit Watchdog(Frame &frame) : thread_(Watch, std::ref(frame), pthread_self(), done_.get_future()) {}

    ~Watchdog()
    {
        done_.set_value();
        thread_.join();
    }

private:
    static void Watch(Frame &frame, pthread_t worker, std::future<void> done)
    {
        done.wait_until(frame.deadline);
        for (uint32_t seen = frame.blocks; done.wait_for(STANDSTILL) != std::future_status::ready;
             seen = frame.blocks) {
            if (frame.blocks == seen) {
                frame.stuck = true;
                pthread_kill(worker, WATCHDOG_SIGNAL);
                return;
            }
        }
    }

    std::promise<void> done_;
    std::thread thread_;
};

long LimitSeconds()
{
    const char *text = std::getenv("OP_SIM_TIMEOUT");
    const long seconds = text == nullptr ? 0 : std::atol(text);
    return seconds > 0 ? std::min(seconds, 1000000L) : DEFAULT_SECONDS;
}

Mishap Explain(int cause)
{
    for (const Cause &known : CAUSES) {
        if (known.signal == cause) {
            return {false, Concat("crashed on ", known.meaning)};
        }
    }
    return {true, Concat("was stopped after ", LimitSeconds(),
                         " s; look for a loop that never ends, or raise OP_SIM_TIMEOUT")};
}

std::optional<Mishap> Run(const std::function<void()> &code)
{
    [[maybe_unused]] static const bool installed = InstallHandlers();
    thread_local const SignalStack stack;
    Frame frame;
    frame.deadline = Clock::now() + std::chrono::seconds(LimitSeconds());
    const Watchdog watchdog(frame);
    struct Scope {
        ~Scope() { g_frame = nullptr; }
    } scope;
    // The handler blocks no signal, so there is no mask to restore.
    if (const int cause = sigsetjmp(frame.exit, 0); cause != 0) {
        return Explain(cause);
    }
    g_frame = &frame;
    code();
    return std::nullopt;
}

[[maybe_unused]] const bool g_registered = (g_guard = Run) != nullptr;
}  // namespace
}  // namespace op_sim

extern "C" void __sanitizer_cov_trace_pc()
{
    using namespace op_sim;
    Frame *frame = g_frame;
    if (frame == nullptr) {
        return;
    }
    // Only this thread writes the count, so a locked increment would be wasted.
    const uint32_t blocks = frame->blocks.load(std::memory_order_relaxed) + 1;
    frame->blocks.store(blocks, std::memory_order_relaxed);
    if (blocks % BLOCKS_BETWEEN_CLOCKS == 0 && Clock::now() > frame->deadline) {
        siglongjmp(frame->exit, TIMED_OUT);
    }
}
