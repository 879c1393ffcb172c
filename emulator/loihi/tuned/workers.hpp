#pragma once

#include <algorithm>
#include <cstddef>

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace sspmap::emulator::loihi::tuned {

/// Threads that are only started, and only woken, for work that is worth it.
class Workers {
public:
    explicit Workers(int threads)
        : threads_(threads > 0 ? threads : tbb::info::default_concurrency()),
          arena_(std::min(threads_, tbb::info::default_concurrency())) {}

    [[nodiscard]] int threads() const { return threads_; }

    /// Calls `job` with each number below `count`. Together they take about `work_ns`.
    template <typename Job>
    void for_each(std::size_t count, double work_ns, const Job& job) {
        if (threads_ == 1 || count < 2 || work_ns < least_shared_ns) {
            for (std::size_t index = 0; index < count; ++index) {
                job(index);
            }
            return;
        }
        arena_.execute([&] { tbb::parallel_for(std::size_t{0}, count, job); });
    }

    /// The same for a few equal jobs, each of which keeps to its thread, and so to its cache, from call to
    /// call.
    template <typename Job>
    void one_each(std::size_t count, const Job& job) {
        arena_.execute([&] { tbb::parallel_for(std::size_t{0}, count, job, tbb::static_partitioner()); });
    }

private:
    static constexpr double least_shared_ns = 60000;

    int threads_;
    tbb::task_arena arena_;
};

} // namespace sspmap::emulator::loihi::tuned
