// Groups an unsorted stream by the step boundaries that its times fall between. That is a counting
// sort, not a sort by time: the order inside a step never matters.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "support/buffer.hpp"
#include "support/counting_sort.hpp"
#include "support/simd.hpp"
#include "support/team.hpp"

namespace dynhom {

struct GroupedEdges {
  Buffer<std::int32_t> src;
  Buffer<std::int32_t> dst;
  Buffer<double> weight;
  Offsets starts;  // of the events before the first boundary, then of those from each on
};

// The number of boundaries at or before a time. Steps are mostly even, so it tries a guess first.
template <class Bound>
class BoundaryIndex {
 public:
  explicit BoundaryIndex(std::span<const Bound> bounds)
      : bounds_(bounds.data()), size_(std::ssize(bounds)) {
    require(size_ >= 2, "steps need two boundaries");
    // The first boundary of a cumulative window lies far off, so the guess starts from the second.
    anchor_ = static_cast<double>(bounds[1]);
    const double span = static_cast<double>(bounds.back()) - anchor_;
    per_tick_ = span > 0 ? static_cast<double>(size_ - 2) / span : 0;
  }

  Offset operator()(Bound time) const {
    const double place = ((static_cast<double>(time) - anchor_) * per_tick_) + 2;
    const auto guess =
        static_cast<Offset>(std::min(static_cast<double>(size_ - 1), std::max(1.0, place)));
    if (bounds_[guess - 1] <= time && time < bounds_[guess]) return guess;
    const Bound* base = bounds_;
    for (Offset left = size_; left > 1; left -= left / 2)
      base += base[left / 2] <= time ? left / 2 : 0;
    return (base - bounds_) + static_cast<Offset>(*base <= time);
  }

 private:
  const Bound* bounds_;
  Offset size_;
  double anchor_;
  double per_tick_;
};

template <class Id, class Time, class Bound>
GroupedEdges group_by_time(const Team& team, std::span<const Id> src, std::span<const Id> dst,
                           std::span<const double> weight, std::span<const Time> time,
                           std::span<const Bound> bounds) {
  const Offset size = std::ssize(time);
  require(std::ssize(src) == size && std::ssize(dst) == size &&
              (weight.empty() || std::ssize(weight) == size),
          "the edge columns differ in length");
  GroupedEdges grouped;
  std::int32_t* new_src = grouped.src.reset(size);
  std::int32_t* new_dst = grouped.dst.reset(size);
  double* new_weight = grouped.weight.reset(std::ssize(weight));
  const BoundaryIndex<Bound> index(bounds);
  grouped.starts = counting_sort(
      team, size, std::ssize(bounds) + 1,
      [=](Offset event) { return index(static_cast<Bound>(time[event])); },
      [=](Offset event, Offset place) {
        new_src[place] = static_cast<std::int32_t>(src[event]);
        new_dst[place] = static_cast<std::int32_t>(dst[event]);
        // Too many streams are written at once for the processor to follow them by itself.
        const Offset ahead = std::min(place + 16, size - 1);
        prefetch(new_src + ahead);
        prefetch(new_dst + ahead);
        if (!weight.empty()) new_weight[place] = weight[event];
      });
  return grouped;
}

}  // namespace dynhom
