// The paper's formulas at one point. The variance recursion multiplies by a fixed 2 x 2 matrix,
// whose power is taken by repeated squaring, with an exponent of its own so that it never
// underflows.
#pragma once

#include <cmath>
#include <cstdint>

namespace dynhom {

struct Point {
  double h_pos;
  double h_neg;
  std::uint32_t layers;
  double mu;
  double sigma;

  [[nodiscard]] double contrast() const { return h_pos + h_neg - 1; }
};

// The variances for sigma = 1 are pos and neg, times 2 to the exponent.
struct UnitVariances {
  double pos = 1;
  double neg = 1;
  int exponent = 0;

  [[nodiscard]] double scaled(double value) const {
    return exponent == 0 ? value : std::ldexp(value, exponent);
  }
};

inline double power(double base, std::uint32_t count) {
  double result = (count & 1U) != 0 ? base : 1;
  while ((count >>= 1U) != 0) {
    base *= base;
    if ((count & 1U) != 0) result *= base;
  }
  return result;
}

inline UnitVariances unit_variances(const Point& point) {
  double a = point.h_pos * point.h_pos;
  double b = (1 - point.h_pos) * (1 - point.h_pos);
  double c = (1 - point.h_neg) * (1 - point.h_neg);
  double d = point.h_neg * point.h_neg;
  int exponent = 0;
  UnitVariances v;
  for (std::uint32_t left = point.layers;;) {
    if ((left & 1U) != 0)
      v = {(a * v.pos) + (b * v.neg), (c * v.pos) + (d * v.neg), v.exponent + exponent};
    left >>= 1U;
    if (left == 0) return v;
    const double trace = a + d;
    const double cross = b * c;
    a = (a * a) + cross;
    d = (d * d) + cross;
    b *= trace;
    c *= trace;
    exponent *= 2;
    if (point.layers < 256) continue;  // a layer at most halves a variance
    const int shift = std::ilogb(a + b + c + d);
    for (double* entry : {&a, &b, &c, &d}) *entry = std::ldexp(*entry, -shift);
    exponent += shift;
  }
}

inline double separation_at(const Point& point) {
  return 2 * point.mu * power(point.contrast(), point.layers);
}

inline double auroc_at(const Point& point) {
  double per_layer = point.contrast();
  if (point.sigma == 0) {
    const double sign = per_layer == 0 ? 0 : std::copysign(1.0, per_layer);
    return point.mu == 0 ? 0.5 : (1 + power(sign, point.layers)) / 2;
  }
  const UnitVariances v = unit_variances(point);
  // Separation and variances underflow long before their ratio does, so divide layer by layer.
  if (v.exponent != 0) per_layer *= std::exp2(-0.5 * v.exponent / point.layers);
  const double signal =
      2 * point.mu * power(per_layer, point.layers) / std::sqrt(2 * (v.pos + v.neg));
  return std::erfc(-signal / point.sigma) / 2;
}

// Each column of the matrix sums to at least contrast^2, so no layer takes the AUROC further from
// 0.5. Only where the first layer reverses the ranking does a second one help.
inline double best_depth_at(const Point& point) {
  return 1 + static_cast<int>(point.contrast() < 0) *
                 static_cast<int>(point.layers > 1 && point.mu > 0);
}

}  // namespace dynhom
