#include "vgpu/schedule/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace warpstep::vgpu {
namespace {

struct Job {
  const std::function<void(unsigned)>& work;
  unsigned count;
  unsigned begun = 1;
  unsigned running = 1;
  std::exception_ptr failure;
};

class ThreadPool {
 public:
  void run(Job& job) {
    std::unique_lock lock(mutex_);
    for (; threadCount_ + 1 < job.count; ++threadCount_) std::thread([this] { serve(); }).detach();
    jobs_.push_back(&job);
    hasJob_.notify_all();
    perform(job, 0, lock);
    std::erase(jobs_, &job);
    hasEnded_.wait(lock, [&] { return job.running == 0; });
  }

 private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      hasJob_.wait(lock, [&] { return !jobs_.empty(); });
      Job& job = *jobs_.front();
      const unsigned core = job.begun++;
      if (job.begun == job.count) jobs_.pop_front();
      ++job.running;
      perform(job, core, lock);
      hasEnded_.notify_all();
    }
  }

  static void perform(Job& job, unsigned core, std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    std::exception_ptr failure;
    try {
      job.work(core);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure) job.failure = failure;
    --job.running;
  }

  std::mutex mutex_;
  std::condition_variable hasJob_;
  std::condition_variable hasEnded_;
  std::deque<Job*> jobs_;
  unsigned threadCount_ = 0;
};

}  // namespace

unsigned usableCores() {
  static const unsigned kUsable = [] {
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
  }();
  return kUsable;
}

void runOnCores(unsigned count, const std::function<void(unsigned core)>& work) {
  if (count <= 1) {
    work(0);
    return;
  }
  // Never destroyed, so that ending the process does not wait for a kernel.
  static ThreadPool& pool = *new ThreadPool;
  Job job{work, count};
  pool.run(job);
  if (job.failure) std::rethrow_exception(job.failure);
}

void forEachChunk(size_t bytes, const std::function<void(size_t offset, size_t size)>& work) {
  constexpr size_t kHugePage = size_t{2} << 20;  // Only one core should clear each.
  constexpr size_t kSmallChunk = size_t{256} << 10;
  const size_t chunk = bytes < 2 * kHugePage ? kSmallChunk : kHugePage;
  if (bytes < 4 * kSmallChunk) {
    work(0, bytes);
    return;
  }
  std::atomic<size_t> next = 0;
  runOnCores(std::min<size_t>(usableCores(), bytes / chunk), [&](unsigned) {
    for (size_t at = next.fetch_add(chunk); at < bytes; at = next.fetch_add(chunk)) {
      work(at, std::min(chunk, bytes - at));
    }
  });
}

}  // namespace warpstep::vgpu
