// Hoare partition (Hoare, 1962) that produces one half at a time, on any number of threads. O(n).
//
// A first pass counts each block's swap candidates, which gives the split and the partner of
// every candidate (see hoare_partition.h). Blocks of a half are then written independently.
// Invariant: each half is computed from the source alone, so one that is never needed is never
// written. The half that is written last may replace its source.
#pragma once

#include "sfocus/cpu/matching/cell_sources.h"

namespace sfocus::cpu {

template <class V, class Source>
class HalfPartitioner {
 public:
  using Key = typename V::Key;

  // Partitions [begin, end) of `source`.
  HalfPartitioner(const Source& source, int64_t begin, int64_t end, Key pivot, int thread_count)
      : source_(source),
        begin_(begin),
        end_(end),
        origin_(begin & -kLanes),
        pivot_(pivot),
        block_count_(get_block(end - 1) + 1),
        thread_count_(end - begin < kMinParallelSize ? 1 : thread_count) {
    std::tie(counts_[kLeft], counts_[kRight]) =
        reserve_arrays<int32_t, int32_t>(buffer_, block_count_ + 1);
    share_among_threads(0, block_count_, thread_count_, [&](int64_t first, int64_t last) {
      for (int64_t block = first; block < last; ++block) count_candidates(block);
    });
    for (int32_t* counts : counts_) {
      counts[0] = 0;
      std::partial_sum(counts, counts + block_count_ + 1, counts);
    }
    find_split();
  }

  int32_t split() const { return split_; }

  // Writes the aligned vectors that overlap [begin, split).
  void write_left_half(KeyIndexSpan<Key> output) const {
    write_half<kLeft>(begin_, split_, output);
  }

  // Writes the aligned vectors that overlap [split, end).
  void write_right_half(KeyIndexSpan<Key> output) const {
    // If both scans stop at the split, that element is not swapped.
    const bool is_split_fixed =
        count_before<kRight>(end_) - count_before<kRight>(split_) > count_before<kLeft>(split_);
    const int64_t offset = split_ & -kLanes;
    auto cursor = source_.seek(offset);
    const auto [keys, cells] = source_.template read<1>(offset, cursor);
    V::store(output.keys + offset, keys);
    V::store(output.cells + offset, cells);
    write_half<kRight>(split_ + is_split_fixed, end_, output);
  }

 private:
  using Vec = typename V::Vec;
  enum Scan { kLeft, kRight };
  static constexpr int kLanes = V::kLanes;
  static constexpr int64_t kBlockSize = 512;
  static constexpr int64_t kMinParallelSize = 64 << 10;

  template <Scan scan>
  static Mask get_candidate_mask(Vec keys, Vec pivot) {
    return scan == kLeft ? V::greater_equal(pivot, keys) : V::greater_equal(keys, pivot);
  }

  int64_t get_block_begin(int64_t block) const {
    return std::clamp(origin_ + block * kBlockSize, begin_, end_);
  }
  int64_t get_block(int64_t position) const { return (position - origin_) / kBlockSize; }

  // Returns the numbers of left and right candidates in [begin, end).
  std::pair<int32_t, int32_t> count_in_range(int64_t begin, int64_t end) const {
    const Source source = source_;
    const Vec pivot = V::broadcast(pivot_);
    Vec greater{}, less{};
    int64_t offset = begin;
    for (; offset + kLanes <= end; offset += kLanes) {
      const Vec keys = source.load_keys(offset);
      greater += keys > pivot;
      less += keys < pivot;
    }
    if (offset < end) {
      const Vec keys = V::iota() < Key(end - offset) ? source.load_keys(offset) : pivot;
      greater += keys > pivot;
      less += keys < pivot;
    }
    // A true comparison is -1.
    return {end - begin + V::sum_of_lanes(greater)[0], end - begin + V::sum_of_lanes(less)[0]};
  }

  void count_candidates(int64_t block) const {
    std::tie(counts_[kLeft][block + 1], counts_[kRight][block + 1]) =
        count_in_range(get_block_begin(block), get_block_begin(block + 1));
  }

  template <Scan scan>
  int32_t count_before(int64_t position) const {
    const int64_t block = get_block(position);
    return counts_[scan][block] + std::get<scan>(count_in_range(get_block_begin(block), position));
  }

  void find_split() {
    const int64_t right_total = counts_[kRight][block_count_];
    int64_t block = 0;
    while (int64_t{counts_[kLeft][block + 1]} + counts_[kRight][block + 1] <= right_total) ++block;
    int64_t surplus = right_total - counts_[kLeft][block] - counts_[kRight][block];
    const Vec pivot = V::broadcast(pivot_);
    for (int64_t offset = get_block_begin(block) & -kLanes;; offset += kLanes) {
      const Vec keys = source_.load_keys(offset);
      const Mask valid = ~V::first_n(std::max<int64_t>(begin_ - offset, 0));
      const Mask left = get_candidate_mask<kLeft>(keys, pivot) & valid,
                 right = get_candidate_mask<kRight>(keys, pivot) & valid;
      const int count = V::count_true(left) + V::count_true(right);
      if (count > surplus) {
        split_ = offset + V::find_nth_of_two(left, right, surplus);
        return;
      }
      surplus -= count;
    }
  }

  template <Scan scan>
  void write_half(int64_t begin, int64_t end, KeyIndexSpan<Key> output) const {
    if (begin >= end) return;
    constexpr Scan opposite = Scan(1 - scan);
    // The k-th candidate of this half takes the k-th of the other half, counted backwards.
    const int64_t partner_end = scan == kLeft ? end_ : split_;
    // Counted once, since the last vector before the split extends into what threads write.
    const int64_t partner_total = count_before<opposite>(partner_end);
    const int64_t rank_sum = count_before<scan>(begin) + partner_total;
    const auto write_blocks = [&](int64_t first, int64_t last) {
      const int64_t range_begin = std::max(begin, get_block_begin(first));
      const int64_t partner_count = rank_sum - count_before<scan>(range_begin);
      const int32_t* counts = counts_[opposite];
      const int64_t block =
          std::lower_bound(counts, counts + block_count_ + 1, partner_count) - counts;
      const int64_t position = std::min(get_block_begin(block), partner_end);
      write_range<scan>(range_begin, std::min(end, get_block_begin(last)), position,
                        std::min<int64_t>(counts[block], partner_total) - partner_count, output);
    };
    const int64_t first = get_block(begin), last = get_block(end - 1) + 1;
    if (thread_count_ == 1 || last - first <= 2) return write_blocks(first, last);
    // The outer blocks are not shared, since their vectors overlap what other blocks read or write.
    write_blocks(first, first + 1);
    write_blocks(last - 1, last);
    share_among_threads(first + 1, last - 1, thread_count_, write_blocks);
  }

  // Partners are read backwards from `partner_end`, after skipping `skip_count` of them.
  template <Scan scan>
  __attribute__((noinline)) void write_range(int64_t begin, int64_t end, int64_t partner_end,
                                             int64_t skip_count, KeyIndexSpan<Key> output) const {
    Key partner_keys[2 * kBlockSize + 2 * kLanes];
    uint32_t partner_cells[2 * kBlockSize + 2 * kLanes];
    const Source source = source_;
    const Vec pivot = V::broadcast(pivot_);
    int64_t read_count = skip_count, buffered_count = 0;
    int64_t partner_offset = (partner_end - 1) & -kLanes;
    Mask partner_lanes = V::first_n(partner_end - partner_offset);
    auto cursor = source.seek(begin & -kLanes), partner_cursor = source.seek(partner_offset);
    for (int64_t block = get_block(begin); begin < end; ++block) {
      const int64_t block_end = std::min(get_block_begin(block + 1), end);
      const int64_t candidate_count = block_end - begin == kBlockSize
                                          ? counts_[scan][block + 1] - counts_[scan][block]
                                          : std::get<scan>(count_in_range(begin, block_end));
      for (; buffered_count < read_count + candidate_count; partner_lanes = V::kAllLanes) {
        const auto [keys, cells] = source.template read<-1>(partner_offset, partner_cursor);
        partner_offset -= kLanes;
        const Mask partners = get_candidate_mask<Scan(1 - scan)>(keys, pivot) & partner_lanes;
        V::store(partner_keys + buffered_count, V::compress_reversed(partners, keys));
        V::store(partner_cells + buffered_count, V::compress_reversed(partners, cells));
        buffered_count += V::count_true(partners);
      }
      const auto write_vector = [&](int64_t offset, Mask valid) __attribute__((always_inline)) {
        const auto [keys, cells] = source.template read<1>(offset, cursor);
        const Mask candidates = get_candidate_mask<scan>(keys, pivot) & valid;
        V::store(output.keys + offset,
                 V::expand(candidates, V::load(partner_keys + read_count), keys));
        V::store(output.cells + offset,
                 V::expand(candidates, V::load(partner_cells + read_count), cells));
        read_count += V::count_true(candidates);
      };
      for_each_aligned_vector<V>(begin, block_end, write_vector);
      begin = block_end;
      // Fewer than one vector of partners is left over.
      V::store(partner_keys, V::load(partner_keys + read_count));
      V::store(partner_cells, V::load(partner_cells + read_count));
      buffered_count -= std::exchange(read_count, 0);
    }
  }

  const Source source_;
  const int64_t begin_, end_, origin_;
  const Key pivot_;
  const int64_t block_count_;
  const int thread_count_;
  Buffer buffer_;
  // For each scan, the number of its candidates before each block.
  int32_t* counts_[2];
  int64_t split_;
};

}  // namespace sfocus::cpu
