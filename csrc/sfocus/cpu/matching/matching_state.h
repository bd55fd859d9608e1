// The matches so far, with bitsets of the unmatched rows and columns.
#pragma once

#include "sfocus/cpu/simd/simd_ops.h"

namespace sfocus::cpu {

// The smallest unit that holds a bitset, which selects how its bits are looked up.
enum class BitsetSize { kOneWord, kTwoWords, kOneVector, kAny };

// A view of the bitsets. Unlike its owner's members, a local copy can stay in registers.
template <class V, BitsetSize size>
struct UnmatchedSet {
  using Vec = typename V::Vec;
  using Word = typename V::Word;
  using Words = typename V::Words;
  static constexpr int kWordBits = 8 * sizeof(Word);
  // Bits are numbered from the most significant, so that one shift moves any to the sign bit.
  static constexpr Word kTopBit = Word{1} << (kWordBits - 1);

  CellIndexCodec codec;
  Word *rows, *columns;

  bool contains(uint32_t cell) const {
    return get_bit(rows, codec.decode_row(cell)) & get_bit(columns, codec.decode_column(cell)) &
           kTopBit;
  }

  // Returns the lanes whose row and column are both unmatched. Every lane must hold a valid cell.
  __attribute__((always_inline)) Mask contains(Vec cells) const {
    return V::sign_mask(Vec(get_bits(rows, Words(cells) >> codec.shift) &
                            get_bits(columns, Words(cells) & codec.column_mask())));
  }

  void remove(uint32_t row, uint32_t column) const {
    rows[get_word_index(row)] ^= kTopBit >> row % kWordBits;
    columns[get_word_index(column)] ^= kTopBit >> column % kWordBits;
  }

 private:
  static uint32_t get_word_index(uint32_t vertex) {
    return size == BitsetSize::kOneWord ? 0 : vertex / kWordBits;
  }

  static Word get_bit(const Word* bitset, uint32_t vertex) {
    return bitset[get_word_index(vertex)] << vertex % kWordBits;
  }

  __attribute__((always_inline)) static Words get_bits(const Word* bitset, Words vertices) {
    // Unlike a vector load, a scalar one can be forwarded from the store in remove().
    if constexpr (size == BitsetSize::kOneWord) {
      return (Words{} + bitset[0]) << vertices;
    } else if constexpr (size == BitsetSize::kTwoWords) {
      return (Vec(vertices) < kWordBits ? Words{} + bitset[0] : Words{} + bitset[1])
             << vertices % kWordBits;
    } else if constexpr (size == BitsetSize::kOneVector) {
      return Words(__builtin_shuffle(V::load(bitset), vertices / kWordBits))
             << vertices % kWordBits;
    } else {
      return Words(V::gather(bitset, vertices / kWordBits)) << vertices % kWordBits;
    }
  }
};

template <class V>
class MatchingState {
 public:
  using Key = typename V::Key;

  const CellIndexCodec codec;

  MatchingState(PlaneShape shape, Buffer& bitset, int32_t* match_indices)
      : codec(shape.column_count),
        shape_(shape),
        remaining_match_count_(shape.max_match_count()),
        match_indices_(match_indices),
        word_count_((std::max(shape.row_count, shape.column_count) - 1) / kWordBits + 1) {
    std::tie(unmatched_rows_, unmatched_columns_) = reserve_arrays<Word, Word>(bitset, word_count_);
    for (int64_t offset = 0; offset < word_count_; offset += V::kLanes) {
      V::store(unmatched_rows_ + offset, V::broadcast(-1));
      V::store(unmatched_columns_ + offset, V::broadcast(-1));
    }
  }

  int32_t remaining_match_count() const { return remaining_match_count_; }
  int32_t match_count() const { return shape_.max_match_count() - remaining_match_count_; }

  // No unmatched cell has a larger key.
  Key max_key() const { return max_key_; }
  void lower_max_key(Key key) { max_key_ = std::min(max_key_, key); }

  // Whether two unmatched cells that share a row or a column are known to have max_key().
  bool is_maximum_tied() const { return remaining_count_at_tie_ == remaining_match_count_; }
  void set_tied_maximum(Key key) {
    max_key_ = key;
    remaining_count_at_tie_ = remaining_match_count_;
  }

  // Calls `function` with the fastest UnmatchedSet for this plane.
  template <class Function>
  decltype(auto) dispatch_unmatched_set(Function function) const {
    if (word_count_ == 1) return function(get_unmatched_set<BitsetSize::kOneWord>());
    if (word_count_ == 2) return function(get_unmatched_set<BitsetSize::kTwoWords>());
    if (word_count_ <= V::kLanes) return function(get_unmatched_set<BitsetSize::kOneVector>());
    return function(get_unmatched_set<BitsetSize::kAny>());
  }

  template <BitsetSize size = BitsetSize::kAny>
  UnmatchedSet<V, size> get_unmatched_set() const {
    return {codec, unmatched_rows_, unmatched_columns_};
  }

  // Sets the limit of each matched vertex to kMinSentinelKey.
  void exclude_matched(Side side, Key* limits) const {
    const Word* bitset = side == kRow ? unmatched_rows_ : unmatched_columns_;
    const int64_t count = side == kRow ? shape_.row_count : shape_.column_count;
    for (int64_t offset = 0; offset < count; offset += V::kLanes) {
      const Vec bits =
          Vec((Words{} + (bitset[offset / kWordBits] << offset % kWordBits)) << Words(V::iota()));
      V::store(limits + offset,
               bits < 0 ? V::load(limits + offset) : V::broadcast(kMinSentinelKey<Key>));
    }
  }

  // The last match of a square plane needs no search; add_last_match() records it.
  bool is_determined() const {
    return remaining_match_count_ <= (shape_.row_count == shape_.column_count);
  }

  // Leaves the remaining rows unmatched.
  void stop() { remaining_match_count_ = 0; }

  void add_last_match() {
    if (remaining_match_count_ > 0)
      match_indices_[find_first_unmatched(unmatched_rows_)] =
          find_first_unmatched(unmatched_columns_);
  }

  template <BitsetSize size>
  void add_match(UnmatchedSet<V, size> unmatched, uint32_t cell) {
    const uint32_t row = unmatched.codec.decode_row(cell),
                   column = unmatched.codec.decode_column(cell);
    unmatched.remove(row, column);
    match_indices_[row] = column;
    --remaining_match_count_;
  }

 private:
  using Vec = typename V::Vec;
  using Word = typename V::Word;
  using Words = typename V::Words;
  static constexpr int kWordBits = 8 * sizeof(Word);

  static int32_t find_first_unmatched(const Word* bitset) {
    int32_t word = 0;
    while (!bitset[word]) ++word;
    return word * kWordBits + __builtin_clzll(uint64_t{bitset[word]} << (64 - kWordBits));
  }

  PlaneShape shape_;
  int32_t remaining_match_count_, remaining_count_at_tie_ = -1;
  Key max_key_ = kMaxSentinelKey<Key>;
  int32_t* match_indices_;
  int32_t word_count_;
  Word *unmatched_rows_, *unmatched_columns_;
};

}  // namespace sfocus::cpu
