#include "watchdog.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <thread>
#include <vector>

#include "model/guard.h"
#include "model/text.h"

namespace op_sim::guard {
std::atomic<int> g_asked{0};

namespace {
using std::chrono::nanoseconds;

constexpr long DEFAULT_SECONDS = 10;
constexpr std::chrono::milliseconds TICK{50};
constexpr std::chrono::milliseconds GRACE{300};
constexpr int SIGNAL_BITS = 64;

// Its thread runs while there is something to watch.
class Watchdog {
public:
    static Watchdog &Get()
    {
        // Never destroyed, since its thread may outlive main. A forked child has no such thread, and starts afresh.
        static Watchdog *watchdog = [] {
            pthread_atfork(nullptr, nullptr, [] { watchdog = new Watchdog; });
            return new Watchdog;
        }();
        return *watchdog;
    }

    void Add(Watch *watch)
    {
        const std::lock_guard<std::mutex> lock(mutex_);
        if (!running_) {
            std::thread([this] { Run(); }).detach();
            running_ = true;
        }
        watches_.push_back(watch);
    }

    void Remove(Watch *watch)
    {
        const std::lock_guard<std::mutex> lock(mutex_);
        watches_.erase(std::remove(watches_.begin(), watches_.end(), watch), watches_.end());
    }

private:
    void Run()
    {
        for (bool running = true; running;) {
            std::this_thread::sleep_for(TICK);
            const std::lock_guard<std::mutex> lock(mutex_);
            for (Watch *watch : watches_) {
                watch->Tick();
            }
            running = running_ = !watches_.empty();
        }
    }

    std::mutex mutex_;
    std::vector<Watch *> watches_;
    bool running_ = false;
};

long LimitSeconds()
{
    const char *text = std::getenv("OP_SIM_TIMEOUT");
    const long seconds = text == nullptr ? 0 : std::atol(text);
    return seconds > 0 ? std::min(seconds, 1000000L) : DEFAULT_SECONDS;
}

nanoseconds CpuTime(pthread_t thread)
{
    clockid_t clock{};
    timespec time{};
    pthread_getcpuclockid(thread, &clock);
    clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

// Every core makes a watch, so it saves system calls.
long ThreadId()
{
    thread_local long id = 0;
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { id = 0; });
    return id != 0 ? id : id = syscall(SYS_gettid);
}

bool IsAsleep(long threadId)
{
    std::string status;
    std::getline(std::ifstream(Concat("/proc/self/task/", threadId, "/stat")), status);
    const size_t nameEnd = status.rfind(')');
    return nameEnd != std::string::npos && status.compare(nameEnd, 3, ") S") == 0;
}

std::atomic<bool> g_interrupted{false};
uint64_t g_interrupting = 0;
struct sigaction g_displaced[SIGNAL_BITS];

void OnInterrupt(int signal, siginfo_t *info, void *context)
{
    g_interrupted = true;
    const struct sigaction &previous = g_displaced[signal];
    if ((previous.sa_flags & SA_SIGINFO) != 0) {
        previous.sa_sigaction(signal, info, context);
    } else if (previous.sa_handler == SIG_DFL) {
        sigaction(signal, &previous, nullptr);
        raise(signal);
    } else if (previous.sa_handler != SIG_IGN) {
        previous.sa_handler(signal);
    }
}
}  // namespace

Watch::Watch()
    : limitSeconds(LimitSeconds()),
      thread_(pthread_self()),
      threadId_(ThreadId()),
      waitsForCores_(g_waitsForCores),
      left_(std::chrono::seconds(limitSeconds))
{
    Watchdog::Get().Add(this);
}

Watch::~Watch()
{
    Watchdog::Get().Remove(this);
    g_asked -= asked_ ? 1 : 0;
}

// Code that sleeps for ever uses no CPU, so it is charged by the tick. A pause, however long, is one tick.
void Watch::Tick()
{
    if (waitsForCores_) {
        return;
    }
    const nanoseconds now = CpuTime(thread_);
    left_ -= IsAsleep(threadId_) ? nanoseconds(TICK) : now - cpuTime_.value_or(now);
    cpuTime_ = now;
    if (!asked_ && (left_.count() <= 0 || g_interrupted)) {
        asked_ = true;
        ++g_asked;
        left_ = GRACE;
    } else if (left_.count() <= 0 && !forced_.exchange(true)) {
        pthread_kill(thread_, SIGNAL);
    }
}

void InterruptOn(uint64_t signals)
{
    struct sigaction action{};
    action.sa_sigaction = OnInterrupt;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (int signal = 1; signal < SIGNAL_BITS; ++signal) {
        struct sigaction current{};
        // A callback may have put a handler of its own in our place, and that one stays.
        if ((g_interrupting >> signal & 1) != 0 && sigaction(signal, nullptr, &current) == 0 &&
            current.sa_sigaction == OnInterrupt) {
            sigaction(signal, &g_displaced[signal], nullptr);
        }
    }
    g_interrupted = false;
    g_interrupting = signals;
    for (int signal = 1; signal < SIGNAL_BITS; ++signal) {
        if ((signals >> signal & 1) != 0) {
            sigaction(signal, nullptr, &g_displaced[signal]);
            sigaction(signal, &action, nullptr);
        }
    }
}

bool IsInterrupted()
{
    return g_interrupted;
}
}  // namespace op_sim::guard
