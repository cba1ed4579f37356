// The one place that opens OpenMP regions. Kernels take a Team, so the same code runs on all
// threads for one huge job, and on one thread each for many small ones. Exceptions are carried out
// of the region, and the calling thread polls for Ctrl-C between tasks.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <utility>
#include <vector>

#include "support/types.hpp"

namespace dynhom {

// What the threads of one call share: the first failure, and the poll that may raise one.
class Watch {
 public:
  explicit Watch(std::function<void()> poll) : poll_(std::move(poll)) {}

  void check(int worker) {
    if (failed_.load(std::memory_order_relaxed)) throw Stopped{};
    if (worker != 0 || Clock::now() < next_poll_) return;
    poll_();
    next_poll_ = Clock::now() + kInterval;
  }

  void fail() noexcept {
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }

  void rethrow() const {
    if (failed_) std::rethrow_exception(failure_);
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Stopped : std::exception {};
  static constexpr std::chrono::milliseconds kInterval{50};

  std::function<void()> poll_;
  Clock::time_point next_poll_ = Clock::now() + kInterval;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

class Team {
 public:
  Team(int threads, Watch& watch) : size_(threads), watch_(&watch) {}

  // Workers are numbered leader() to leader() + size() - 1; scratch space is indexed by them.
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int leader() const { return leader_; }

  [[nodiscard]] Team solo(int worker) const {
    Team alone = *this;
    alone.size_ = 1;
    alone.leader_ = worker;
    return alone;
  }

  // Throws if Ctrl-C was pressed or another thread has failed.
  void check() const { watch_->check(leader_); }

  // Calls work(task, worker) for each task in [0, tasks).
  template <class Work>
  void each(Offset tasks, const Work& work) const {
    if (size_ > 1 && tasks > 1) {
      in_parallel(tasks, std::cref(work));
      return;
    }
    for (Offset task = 0; task < tasks; ++task) {
      if (task > 0) check();
      work(task, leader_);
    }
  }

  // Calls work(begin, end, worker) over [0, total), `grain` items at a time.
  template <class Work>
  void ranges(Offset total, Offset grain, const Work& work) const {
    each(ceil_div(total, grain), [&](Offset task, int worker) {
      work(task * grain, std::min(total, (task + 1) * grain), worker);
    });
  }

  // Calls work(item, team): large items in turn with the whole team, the rest with a thread each.
  template <class IsLarge, class Work>
  void share(Offset items, const IsLarge& is_large, const Work& work) const {
    std::vector<Offset> small;
    for (Offset item = 0; item < items; ++item) {
      if (size_ > 1 && is_large(item)) {
        work(item, *this);
      } else {
        small.push_back(item);
      }
    }
    // Neighbouring items share data, so a thread takes a few in a row; fewer towards the end.
    std::vector<Offset> starts{0};
    for (Offset left = std::ssize(small); left > 0; left = std::ssize(small) - starts.back())
      starts.push_back(starts.back() + std::clamp<Offset>(left / (Offset{2} * size_), 1, 8));
    each(std::ssize(starts) - 1, [&](Offset run, int worker) {
      for (Offset at = starts[run]; at < starts[run + 1]; ++at) work(small[at], solo(worker));
    });
  }

 private:
  void in_parallel(Offset tasks, const std::function<void(Offset, int)>& work) const {
    std::atomic<Offset> next = 0;
#pragma omp parallel num_threads(size_)
    {
      const int worker = omp_get_thread_num();
      try {
        for (Offset task = next++; task < tasks; task = next++) {
          watch_->check(worker);
          work(task, worker);
        }
      } catch (...) {
        watch_->fail();
      }
    }
    watch_->rethrow();
  }

  int size_;
  int leader_ = 0;
  Watch* watch_;
};

}  // namespace dynhom
