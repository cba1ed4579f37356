// Sums that do not depend on the order of their terms. They are why results are bit-identical at
// any thread count and in any row order. All-zero bytes are an empty sum.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace dynhom {

// Shares, which lie in [0, 1], are summed as whole numbers of this unit.
inline constexpr double kShareUnit = 0x1p-62;

inline std::uint64_t in_share_units(double share) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(share * (1 / kShareUnit)));
}

// A signed 128-bit integer.
class WideSum {
 public:
  void add(std::uint64_t term) { merge({term, 0}); }

  void add(std::uint64_t term, std::int64_t times) {
    constexpr std::uint64_t kHalf = 0xFFFFFFFF;
    const auto count = static_cast<std::uint64_t>(times < 0 ? -times : times);  // below 2^32
    const std::uint64_t upper = (term >> 32) * count;
    WideSum product{upper << 32, upper >> 32};
    product.add((term & kHalf) * count);
    merge(times < 0 ? product.negated() : product);
  }

  void merge(const WideSum& other) {
    low_ += other.low_;
    high_ += other.high_ + static_cast<std::uint64_t>(low_ < other.low_);
  }

  [[nodiscard]] bool empty() const { return (low_ | high_) == 0; }

  [[nodiscard]] double value() const {
    const bool negative = (high_ >> 63) != 0;
    const WideSum size = negative ? negated() : *this;
    const double sum = (static_cast<double>(size.high_) * 0x1p64) + static_cast<double>(size.low_);
    return negative ? -sum : sum;
  }

  WideSum() = default;

 private:
  WideSum(std::uint64_t low, std::uint64_t high) : low_(low), high_(high) {}

  [[nodiscard]] WideSum negated() const {
    return {0 - low_, 0 - high_ - static_cast<std::uint64_t>(low_ != 0)};
  }

  std::uint64_t low_ = 0;
  std::uint64_t high_ = 0;
};

// A sum of up to 2^33 doubles from 0 to kMaxWeight. Each term is cut into base-2^30 digits on one
// grid for all numbers; the top three places in use are summed as integers, with no carries. So at
// least 60 bits below the largest term count, and which bits are lost is the same in any order.
class WeightSum {
 public:
  static constexpr double kMaxWeight = 1e150;
  using Digits = std::array<std::int32_t, 3>;

  // An empty sum that need not rescale for terms in the range, if it can hold all of their bits.
  static WeightSum ready_for(double least, double most) {
    WeightSum sum;
    if (least * scale_for(most) >= 0x1p-8) sum.scale_ = scale_for(most);
    return sum;
  }

  void add(double term) {
    if (scale_ == 0 || term * scale_ >= kBase) [[unlikely]] {
      raise(scale_for(term));
    }
    add(digits_of(term));
  }

  // The two halves of add(), for terms that this sum is ready for. The first can be vectorised.
  [[nodiscard]] Digits digits_of(double term) const {
    const double whole = term * scale_;
    const auto top = static_cast<std::int32_t>(whole);
    const double rest = (whole - top) * kBase;
    const auto middle = static_cast<std::int32_t>(rest);
    return {top, middle, static_cast<std::int32_t>((rest - middle) * kBase)};
  }

  void add(const Digits& digits) {
    for (int place = 0; place < 3; ++place) places_[place] += digits[place];
  }

  [[nodiscard]] bool is_ready() const { return scale_ != 0; }

  void merge(WeightSum other) {
    if (other.scale_ != scale_) {
      if (other.empty()) return;
      raise(other.scale_);
      other.raise(scale_);
    }
    for (int place = 0; place < 3; ++place) places_[place] += other.places_[place];
  }

  [[nodiscard]] bool empty() const { return (places_[0] | places_[1] | places_[2]) == 0; }

  [[nodiscard]] double value() const {
    const double tail = static_cast<double>(places_[1]) + (static_cast<double>(places_[2]) / kBase);
    const auto unit = std::bit_cast<double>((std::uint64_t{2046} << 52) -
                                            std::bit_cast<std::uint64_t>(scale_));  // 1 / scale_
    return (static_cast<double>(places_[0]) + (tail / kBase)) * unit;
  }

 private:
  static constexpr double kBase = 0x1p30;

  // The power of kBase that brings the term's top digit into [1, kBase).
  static double scale_for(double term) {
    const std::uint64_t exponent =
        std::max<std::uint64_t>(std::bit_cast<std::uint64_t>(term) >> 52, 18);
    return std::bit_cast<double>((2028 - ((exponent - 18) / 30 * 30)) << 52);
  }

  void raise(double scale) {
    if (scale_ == 0) scale_ = scale;
    for (; scale_ > scale; scale_ /= kBase) places_ = {0, places_[0], places_[1]};
  }

  double scale_ = 0;
  std::array<std::int64_t, 3> places_{};
};

}  // namespace dynhom
