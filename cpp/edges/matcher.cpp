#include "edges/matcher.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "support/simd.hpp"

#ifdef DYNHOM_X86
#include <immintrin.h>
#endif

namespace dynhom {
namespace {

constexpr Offset kSlack = 16;  // vector stores write a whole register
constexpr Offset kShortPositions = 1 << 16;
constexpr Offset kFitsCache = 1 << 18;  // slots

struct Sifted {
  Offset read = 0;
  Offset kept = 0;
  Offset lost = 0;
};

#ifdef DYNHOM_X86
// NOLINTBEGIN(portability-simd-intrinsics): compilers do not vectorise a filter
DYNHOM_AVX512 Sifted sift_wide(const std::uint32_t* keys, const std::uint32_t* winners, Offset size,
                               std::uint32_t* kept, std::uint32_t* lost) {
  Sifted done;
  __m512i places = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  for (; done.read + 16 <= size; done.read += 16) {
    const __m512i key = _mm512_loadu_si512(keys + done.read);
    const __m512i winner = _mm512_loadu_si512(winners + done.read);
    const __mmask16 won = _mm512_cmpeq_epi32_mask(winner, places);
    const __m512i rival = _mm512_mask_i32gather_epi32(key, _knot_mask16(won), winner, keys, 4);
    const __mmask16 clashed = _mm512_cmpneq_epi32_mask(rival, key);
    _mm512_storeu_si512(kept + done.kept, _mm512_maskz_compress_epi32(won, key));
    _mm512_storeu_si512(lost + done.lost, _mm512_maskz_compress_epi32(clashed, key));
    done.kept += std::popcount(static_cast<unsigned>(won));
    done.lost += std::popcount(static_cast<unsigned>(clashed));
    places = _mm512_add_epi32(places, _mm512_set1_epi32(16));
  }
  return done;
}

DYNHOM_AVX512 Sifted sift_wide(const std::uint64_t* keys, const std::uint32_t* winners, Offset size,
                               std::uint64_t* kept, std::uint64_t* lost) {
  Sifted done;
  __m256i places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  for (; done.read + 8 <= size; done.read += 8) {
    const __m512i key = _mm512_loadu_si512(keys + done.read);
    const __m256i winner = _mm256_loadu_epi32(winners + done.read);
    const __mmask8 won = _mm256_cmpeq_epi32_mask(winner, places);
    const __m512i rival = _mm512_mask_i32gather_epi64(key, _knot_mask8(won), winner, keys, 8);
    const __mmask8 clashed = _mm512_cmpneq_epi64_mask(rival, key);
    _mm512_storeu_si512(kept + done.kept, _mm512_maskz_compress_epi64(won, key));
    _mm512_storeu_si512(lost + done.lost, _mm512_maskz_compress_epi64(clashed, key));
    done.kept += std::popcount(static_cast<unsigned>(won));
    done.lost += std::popcount(static_cast<unsigned>(clashed));
    places = _mm256_add_epi32(places, _mm256_set1_epi32(8));
  }
  return done;
}
// NOLINTEND(portability-simd-intrinsics)
#endif

// Copies the keys that won their slots to `kept`, and those that lost to another key to `lost`.
template <class Key>
Sifted sift(const Key* keys, const std::uint32_t* winners, Offset size, Key* kept, Key* lost) {
  Sifted done;
#ifdef DYNHOM_X86
  // A gather's positions are signed 32-bit numbers.
  if (simd_in_use == Simd::kAvx512 && size <= kMaxNodes)
    done = sift_wide(keys, winners, size, kept, lost);
#endif
  for (Offset at = done.read; at < size; ++at) {
    const Key key = keys[at];
    const std::uint32_t winner = winners[at];
    kept[done.kept] = key;
    lost[done.lost] = key;
    done.kept += static_cast<Offset>(winner == at);
    done.lost += static_cast<Offset>(keys[winner] != key);
  }
  return done;
}

template <class Position>
void elect(Position* table, std::uint32_t* slots, Offset size) {
  for (Offset at = 0; at < size; ++at) table[slots[at]] = static_cast<Position>(at);
  for (Offset at = 0; at < size; ++at) slots[at] = table[slots[at]];
}

}  // namespace

template <class Key>
const std::uint32_t* Matcher<Key>::hold_round(const Key* keys, Offset size, int round) {
  const int bits = std::clamp(bits_for(2 * size), 1, 32);
  const std::uint64_t mixed =
      0x9E3779B97F4A7C15ULL + (0xD6E8FEB86659FD92ULL * static_cast<unsigned>(round));
  const auto factor = static_cast<Key>((mixed >> (64 - (8 * sizeof(Key)))) | 1);
  std::uint32_t* slots = winners_.reset(size);
  vectorized([=] {
    for (Offset at = 0; at < size; ++at) {
      slots[at] = static_cast<std::uint32_t>((keys[at] * factor) >> ((8 * sizeof(Key)) - bits));
    }
  });
  if (size <= kShortPositions) {
    elect(short_table_.reset(Offset{1} << bits), slots, size);
  } else {
    elect(long_table_.reset(Offset{1} << bits), slots, size);
  }
  return slots;
}

template <class Key>
void Matcher<Key>::distinct(Buffer<Key>& keys) {
  Key* kept = kept_.reset(keys.size() + kSlack);
  Offset total = 0;
  for (int round = 0; keys.size() > 0; ++round) {
    const std::uint32_t* winners = hold_round(keys.data(), keys.size(), round);
    const Sifted done =
        sift(keys.data(), winners, keys.size(), kept + total, losers_.reset(keys.size() + kSlack));
    total += done.kept;
    losers_.truncate(done.lost);
    std::swap(keys, losers_);
  }
  kept_.truncate(total);
  std::swap(keys, kept_);
}

template <class Key>
void Matcher<Key>::representatives(const Buffer<Key>& keys, Offset limit, Buffer<Node>& chosen) {
  Node* result = chosen.reset(keys.size());
  if (limit <= std::min(kFitsCache, 64 * keys.size()) && keys.size() <= kShortPositions) {
    // With a slot for each possible key, none can clash.
    std::copy_n(keys.data(), keys.size(), result);
    elect(short_table_.reset(limit), result, keys.size());
    return;
  }
  const Key* key = keys.data();
  Offset size = keys.size();
  for (int round = 0; size > 0; ++round) {
    const std::uint32_t* winners = hold_round(key, size, round);
    const Node* place = places_.data();
    Node* loser_place = loser_places_.reset(size);
    Offset lost = 0;
    for (Offset at = 0; at < size; ++at) {
      const Node own = round == 0 ? static_cast<Node>(at) : place[at];
      result[own] = round == 0 ? winners[at] : place[winners[at]];
      loser_place[lost] = own;
      lost += static_cast<Offset>(key[winners[at]] != key[at]);
    }
    Key* loser = losers_.reset(lost);
    for (Offset at = 0; at < lost; ++at) loser[at] = keys[loser_place[at]];
    std::swap(places_, loser_places_);
    key = loser;
    size = lost;
  }
}

template class Matcher<std::uint32_t>;
template class Matcher<std::uint64_t>;

}  // namespace dynhom
