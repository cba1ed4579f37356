// Vector instructions are chosen at run time, so one wheel serves every x86-64 processor.
// vectorized(loop) inlines the loop into a copy compiled for each instruction set. Other
// processors and compilers get the baseline copy alone.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#if defined(__x86_64__) && defined(__GNUC__) && !defined(_MSC_VER)
#define DYNHOM_X86
#define DYNHOM_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt"), flatten))
#define DYNHOM_AVX512 \
  __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt"), flatten))
#endif

namespace dynhom {

enum class Simd : std::uint8_t { kBaseline, kAvx2, kAvx512 };

inline Simd best_simd() noexcept {
#ifdef DYNHOM_X86
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return Simd::kBaseline;
  const bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl");
  return wide ? Simd::kAvx512 : Simd::kAvx2;
#else
  return Simd::kBaseline;
#endif
}

inline std::atomic<Simd> simd_in_use = best_simd();

// Lets tests reach the narrower paths.
inline void limit_simd(Simd widest) { simd_in_use = std::min(widest, best_simd()); }

#ifdef DYNHOM_X86
template <class Loop>
DYNHOM_AVX2 auto with_avx2(Loop loop) {
  return loop();
}

template <class Loop>
DYNHOM_AVX512 auto with_avx512(Loop loop) {
  return loop();
}
#endif

// Capture by value: the compiler must see that the loop's stores leave its bounds alone.
template <class Loop>
auto vectorized(Loop loop) {
#ifdef DYNHOM_X86
  const Simd simd = simd_in_use.load(std::memory_order_relaxed);
  if (simd == Simd::kAvx512) return with_avx512(loop);
  if (simd == Simd::kAvx2) return with_avx2(loop);
#endif
  return loop();
}

// The second cache level allows more misses in flight than the first, so it suits scattered reads.
template <int Level = 1>
void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address, 0, 4 - Level);
  asm volatile("");  // or GCC deletes a loop that only prefetches
#endif
}

}  // namespace dynhom
