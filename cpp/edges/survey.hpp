// The checks on a caller's columns, each in one parallel pass at the speed of memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <span>
#include <type_traits>

#include "support/simd.hpp"
#include "support/team.hpp"
#include "support/types.hpp"

namespace dynhom {

inline constexpr Offset kSurveyGrain = 1 << 17;

template <class T>
struct Extent {
  T least;
  T most;
  bool sorted = true;
  bool has_nan = false;
};

template <class T>
Extent<T> extent_of(const Team& team, std::span<const T> values) {
  require(!values.empty(), "an empty column has no extent");
  Extent<T> whole{values[0], values[0]};
  std::mutex turn;
  team.ranges(std::ssize(values), kSurveyGrain, [&](Offset begin, Offset end, int) {
    const T* value = values.data();
    const Extent<T> part = vectorized([=] {
      using Flag = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;
      Flag descents = 0;
      for (Offset at = std::max<Offset>(begin, 1); at < end; ++at) {
        descents += static_cast<Flag>(!(value[at - 1] <= value[at]));
      }
      // NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself
      Extent<T> found{value[begin], value[end - 1], descents == 0, value[begin] != value[begin]};
      if (found.sorted) return found;
      for (Offset at = begin; at < end; ++at) {
        found.least = std::min(found.least, value[at]);
        found.most = std::max(found.most, value[at]);
        if constexpr (std::is_floating_point_v<T>) found.has_nan |= value[at] != value[at];
      }
      // NOLINTEND(misc-redundant-expression)
      return found;
    });
    const std::scoped_lock held(turn);
    whole = {std::min(whole.least, part.least), std::max(whole.most, part.most),
             whole.sorted && part.sorted, whole.has_nan || part.has_nan};
  });
  return whole;
}

struct EndsSurvey {
  std::uint64_t largest = 0;  // read as unsigned, so a negative id is huge
  Offset self_loops = 0;
};

template <class Id>
EndsSurvey survey_ends(const Team& team, std::span<const Id> src, std::span<const Id> dst) {
  require(src.size() == dst.size(), "src and dst differ in length");
  EndsSurvey whole;
  std::mutex turn;
  team.ranges(std::ssize(src), kSurveyGrain, [&](Offset begin, Offset end, int) {
    const EndsSurvey part = vectorized([=] {
      using Unsigned = std::make_unsigned_t<Id>;
      Unsigned largest = 0;
      Id loops = 0;
      for (Offset at = begin; at < end; ++at) {
        largest = std::max(
            largest, std::max(static_cast<Unsigned>(src[at]), static_cast<Unsigned>(dst[at])));
        loops += static_cast<Id>(src[at] == dst[at]);
      }
      return EndsSurvey{largest, loops};
    });
    const std::scoped_lock held(turn);
    whole = {std::max(whole.largest, part.largest), whole.self_loops + part.self_loops};
  });
  return whole;
}

}  // namespace dynhom
