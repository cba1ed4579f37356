#include "labels/packed.hpp"

#include <algorithm>
#include <array>

#include "support/simd.hpp"

#ifdef DYNHOM_X86
#include <immintrin.h>
#endif

namespace dynhom {
namespace {

// Node k of a tile lies in word k % 256, so that packing needs no shuffles across vector lanes.
constexpr Offset kWords = 256;
constexpr Offset kTile = 16 * kWords;
constexpr Offset kFitsAnyway = 1 << 18;  // nodes

Node word_of(Node node) { return (node / kTile * kWords) | (node % kWords); }
Node shift_of(Node node) { return node / kWords % 16 * 2; }

#ifdef DYNHOM_X86
// NOLINTBEGIN(portability-simd-intrinsics): compilers shy away from gathers
DYNHOM_AVX512 void gather_wide(const std::uint32_t* words, Node* places, Offset size) {
  for (Offset at = 0; at < size; at += 16) {
    const auto live = static_cast<__mmask16>(size - at >= 16 ? 0xFFFF : (1U << (size - at)) - 1);
    const __m512i place = _mm512_maskz_loadu_epi32(live, places + at);
    _mm512_storeu_si512(places + at, _mm512_mask_i32gather_epi32(place, live, place, words, 4));
  }
}
// NOLINTEND(portability-simd-intrinsics)
#endif

// Replaces each place by the word there.
void gather(const std::uint32_t* words, Node* places, Offset size) {
#ifdef DYNHOM_X86
  if (simd_in_use == Simd::kAvx512) {
    gather_wide(words, places, size);
    return;
  }
#endif
  for (Offset at = 0; at < size; ++at) places[at] = words[places[at]];
}

}  // namespace

void PackingReader::expect(const Team& team, Step row, Offset lookups) {
  const Offset nodes = labels_->nodes();
  if (labels_->classes() > 3 || nodes < kFitsAnyway || lookups < nodes / 4) return;
  std::uint32_t* words = words_.reset(ceil_div(nodes, kTile) * kWords);
  team.ranges(nodes, 16 * kTile, [&](Offset begin, Offset end, int) {
    alignas(64) std::array<Code, kTile> codes{};
    for (Offset first = begin; first < end; first += kTile) {
      reader_->now(row, {.first = static_cast<Node>(first), .size = std::min(kTile, end - first)},
                   codes.data());
      vectorized([&codes, tile = words + (first / 16)] {
        for (Offset word = 0; word < kWords; ++word) {
          std::uint32_t bits = 0;
          for (int nth = 0; nth < 16; ++nth)
            bits |= static_cast<std::uint32_t>(codes[(nth * kWords) + word] + 1) << (2 * nth);
          tile[word] = bits;
        }
      });
    }
  });
  packed_row_ = row;
}

void PackingReader::now(Step row, const NodeRun& nodes, Code* codes) const {
  if (row != packed_row_ || nodes.listed == nullptr) {
    reader_->now(row, nodes, codes);
    return;
  }
  alignas(64) std::array<Node, 1024> found;
  for (Offset begin = 0; begin < nodes.size; begin += std::ssize(found)) {
    const Node* node = nodes.listed + begin;
    const Offset size = std::min(std::ssize(found), nodes.size - begin);
    vectorized([=, &found] { std::transform(node, node + size, found.data(), word_of); });
    gather(words_.data(), found.data(), size);
    vectorized([=, &found, code = codes + begin] {
      for (Offset at = 0; at < size; ++at)
        code[at] = static_cast<Code>(((found[at] >> shift_of(node[at])) & 3) - 1);
    });
  }
}

}  // namespace dynhom
