// The SIMD operations that the algorithms use, named as in Highway.
//
// The implementations here work at any width through GCC's vector extensions. A target
// derives from SimdOps and overrides those for which it has better instructions.
#pragma once

#include "sfocus/cpu/simd/dispatch.h"

namespace sfocus::cpu {

template <class T, int lanes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(lanes * sizeof(T))));
};

// One bit for each lane.
using Mask = uint32_t;

// `Target` is the derived class. It also gives code for different targets different
// symbol names, so that the linker never merges it.
template <class Target, class KeyType, int bytes>
struct SimdOps {
  using Key = KeyType;
  using Word = std::make_unsigned_t<Key>;
  static constexpr int kLanes = bytes / sizeof(Key);
  static constexpr Mask kAllLanes = (1u << kLanes) - 1;
  using Vec = typename VectorOf<Key, kLanes>::Type;
  using Words = typename VectorOf<Word, kLanes>::Type;

  static int count_true(Mask mask) { return __builtin_popcount(mask); }
  static int find_first_true(Mask mask) { return __builtin_ctz(mask); }
  static Mask first_n(int64_t lanes) { return lanes < kLanes ? (1u << lanes) - 1 : kAllLanes; }

  static Vec broadcast(Key key) { return Vec{} + key; }
  static Vec iota() { return iota(std::make_index_sequence<kLanes>{}); }
  static Vec max(Vec a, Vec b) { return a > b ? a : b; }
  static Vec min(Vec a, Vec b) { return a < b ? a : b; }
  static Vec reverse(Vec v) { return __builtin_shuffle(v, kLanes - 1 - iota()); }

  // Elements narrower than a lane are widened on load and narrowed on store.
  template <class T>
  static Vec load(const T* source) {
    typename VectorOf<T, kLanes>::Type elements;
    std::memcpy(&elements, source, sizeof elements);
    return __builtin_convertvector(elements, Vec);
  }
  template <class T>
  static void store(T* destination, Vec v) {
    const auto elements = __builtin_convertvector(v, typename VectorOf<T, kLanes>::Type);
    std::memcpy(destination, &elements, sizeof elements);
  }

  // An aligned non-temporal store.
  static void stream(void* destination, Vec v) { std::memcpy(destination, &v, sizeof v); }

  // Loads base[offsets[lane]] into each lane.
  template <class T, class Offsets>
  static Vec load_lanes(const T* base, const Offsets& offsets) {
    return load_lanes(base, offsets, std::make_index_sequence<kLanes>{});
  }
  static Vec gather(const Word* base, Words indices) { return load_lanes(base, indices); }

  // Returns the maximum in every lane.
  template <int distance = kLanes / 2>
  static Vec max_of_lanes(Vec v) {
    if constexpr (distance == 0) {
      return v;
    } else {
      return max_of_lanes<distance / 2>(max(v, __builtin_shuffle(v, iota() ^ distance)));
    }
  }

  // Returns the sum in every lane.
  template <int distance = kLanes / 2>
  static Vec sum_of_lanes(Vec v) {
    if constexpr (distance == 0) {
      return v;
    } else {
      return sum_of_lanes<distance / 2>(v + __builtin_shuffle(v, iota() ^ distance));
    }
  }

  // Returns the length of the longest prefix of lanes in which `a` and `b` together have at
  // most `count` bits. They must have more than that in all.
  static int find_nth_of_two(Mask a, Mask b, int count) {
    int length = 0;
    for (int step = kLanes / 2; step > 0; step /= 2) {
      const Mask prefix = (1u << (length + step)) - 1;
      length += step * (count_true(a & prefix) + count_true(b & prefix) <= count);
    }
    return length;
  }

  static Mask sign_mask(Vec v) {
    Mask mask = 0;
    for (int lane = 0; lane < kLanes; ++lane) mask |= Mask(v[lane] < 0) << lane;
    return mask;
  }
  static Mask greater(Vec a, Vec b) { return Target::sign_mask(a > b); }
  static Mask greater_equal(Vec a, Vec b) { return greater(b, a) ^ kAllLanes; }
  static Mask equal(Vec a, Vec b) { return Target::sign_mask(a == b); }

  // Moves the masked lanes to the front.
  static Vec compress(Mask mask, Vec v) { return permute(v, kPermutations.compress[mask]); }

  // Moves the masked lanes to the front, the last one first.
  static Vec compress_reversed(Mask mask, Vec v) {
    return permute(v, kPermutations.compress_reversed[mask]);
  }

  // Moves the masked lanes to the back, the last one first. The table has them there already.
  static Vec compress_reversed_to_back(Mask mask, Vec v) {
    return compress_reversed(mask ^ kAllLanes, v);
  }

  // Replaces the masked lanes of `v` with the front lanes of `source`.
  static Vec expand(Mask mask, Vec source, Vec v) {
    return permute_or(source, kPermutations.expand[mask], v);
  }

  // As expand(), but the last masked lane gets the first lane of `source`.
  static Vec expand_reversed(Mask mask, Vec source, Vec v) {
    return permute_or(source, kPermutations.expand_reversed[mask], v);
  }

  // Lanes are permuted as 32-bit parts, so that one instruction serves both key types.
  static constexpr int kParts = bytes / 4;
  using Parts = typename VectorOf<int32_t, kParts>::Type;
  // Long tables have narrow entries, to leave the L1 cache to the data. A target that uses such
  // tables must override load_indices().
  using PartIndices = std::array<std::conditional_t<(bytes > 16), int8_t, int32_t>, kParts>;

  static Parts load_indices(const PartIndices& indices) {
    return Parts(load(reinterpret_cast<const Key*>(&indices)));
  }
  static Parts select_if_negative(Parts condition, Parts a, Parts b) {
    return condition < 0 ? a : b;
  }

 private:
  template <size_t... lane>
  static Vec iota(std::index_sequence<lane...>) {
    return Vec{lane...};
  }
  template <class T, class Offsets, size_t... lane>
  static Vec load_lanes(const T* base, const Offsets& offsets, std::index_sequence<lane...>) {
    return Vec{Key(base[offsets[lane]])...};
  }

  static Vec permute(Vec v, const PartIndices& indices) {
    return Vec(__builtin_shuffle(Parts(v), Target::load_indices(indices)));
  }
  // A negative index selects the part of `fallback`.
  static Vec permute_or(Vec v, const PartIndices& indices, Vec fallback) {
    return Vec(Target::select_if_negative(Target::load_indices(indices), Parts(fallback),
                                          Parts(permute(v, indices))));
  }

  struct PermutationTables {
    alignas(64) PartIndices compress[kAllLanes + 1],
        compress_reversed[kAllLanes + 1], expand[kAllLanes + 1], expand_reversed[kAllLanes + 1];
  };
  static constexpr PermutationTables make_permutation_tables() {
    constexpr int parts_per_lane = kParts / kLanes;
    PermutationTables tables{};
    for (Mask mask = 0; mask <= kAllLanes; ++mask) {
      const int count = __builtin_popcount(mask);
      for (int part = 0; part < kParts; ++part) {
        const int lane = part / parts_per_lane, remainder = part % parts_per_lane;
        const bool is_selected = mask >> lane & 1;
        // The rank among the selected lanes, or among the others, which are placed after them.
        const int rank = __builtin_popcount((is_selected ? mask : ~mask) & ((1u << lane) - 1));
        const int forward = (is_selected ? rank : count + rank) * parts_per_lane + remainder;
        const int reversed =
            ((is_selected ? count : kLanes) - 1 - rank) * parts_per_lane + remainder;
        tables.compress[mask][forward] = tables.compress_reversed[mask][reversed] = part;
        tables.expand[mask][part] = is_selected ? forward : -1;
        tables.expand_reversed[mask][part] = is_selected ? reversed : -1;
      }
    }
    return tables;
  }
  static const PermutationTables kPermutations;
};

template <class Target, class Key, int bytes>
constexpr typename SimdOps<Target, Key, bytes>::PermutationTables
    SimdOps<Target, Key, bytes>::kPermutations = make_permutation_tables();

// Calls visit(offset, valid_lanes) for each aligned vector that overlaps [begin, end). A store to
// one is never split between cache lines, and can be forwarded to the next pass's load.
template <class V, class Visitor>
__attribute__((always_inline)) inline void for_each_aligned_vector(int64_t begin, int64_t end,
                                                                   Visitor visit) {
  int64_t offset = begin & -V::kLanes;
  Mask valid = ~Mask{} << (begin - offset);
  for (; offset + V::kLanes < end; offset += V::kLanes, valid = ~Mask{}) visit(offset, valid);
  visit(offset, valid & ((1u << (end - offset)) - 1));
}

}  // namespace sfocus::cpu
