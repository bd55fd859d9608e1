// Breadth-first introsort of a plane in shared memory, with one segment for each warp.
//
// It sorts every segment that has an unmatched cell, which is more work than lazy introsort
// but far fewer sequential steps. Invariant: each queued segment holds the elements that
// std::sort would have there, in the same order. O(cells log cells) work.
#pragma once

#include "sfocus/cuda/hoare_partition.cuh"

namespace sfocus::cuda {

// Longer segments are partitioned by the whole block.
constexpr int kWarpSegmentSize = 768;

// Holds one recursion level at a time, in two arrays that alternate.
struct SegmentQueue {
  Segment *current, *next;
  // Both accumulate over all levels. Only `push_count` is shared between threads.
  uint32_t* push_count;
  uint32_t level_begin = 0;

  SFOCUS_HOST_DEVICE static uint32_t get_capacity(uint32_t cells, int max_excluded_size) {
    return cells / (max_excluded_size + 1);
  }
  __device__ void push(Segment segment) const {
    next[atomicAdd(push_count, 1u) - level_begin] = segment;
  }

  // Must be called by the whole block. Returns the size of the next level.
  __device__ uint32_t advance() {
    __syncthreads();
    const uint32_t count = *push_count - level_begin;
    __syncthreads();
    *this = {next, current, push_count, level_begin + count};
    return count;
  }
};

// In shared memory, followed by the queues' arrays.
struct alignas(16) SortTempStorage {
  WarpSwapCounts warp_counts;
  uint32_t push_count[2];

  SFOCUS_HOST_DEVICE static uint32_t get_byte_count(uint32_t cells) {
    const uint32_t segments = SegmentQueue::get_capacity(cells, kWarpSegmentSize) +
                              SegmentQueue::get_capacity(cells, kInsertionSortThreshold);
    return sizeof(SortTempStorage) + 2 * segments * sizeof(Segment);
  }
};

// Partitions, permutes or heap-sorts `segment`. After a partition, `push` receives both parts.
template <class Group, class Key, class Push>
__device__ void process_segment(Group group, const MatchingState<Key>& state, Segment segment,
                                WarpSwapCounts& warp_counts, Push push) {
  const KeyIndexSpan<Key> span = state.span;
  const PermutationView permuted = state.get_permutation_view();
  const uint32_t first = segment.begin + group.thread_rank, end = segment.end;
  bool has_unmatched = false,
       differs = state.ties == TiePolicy::kFirst || !fits_depth_limit(segment);
  SFOCUS_UNROLL(2)
  for (uint32_t position = first; position < end; position += group.thread_count) {
    has_unmatched |= span.cells[position] != kExcludedCell;
    differs |= span.keys[position] != span.keys[segment.begin];
  }
  if (!group.any(has_unmatched)) return;

  if (!group.any(differs)) {
    for (uint32_t position = first; position < end; position += group.thread_count) {
      permuted.cells[compute_equal_keys_rank(segment, position)] = span.cells[position];
    }
    group.synchronize();
    for (uint32_t position = first; position < end; position += group.thread_count)
      span.cells[position] = permuted.cells[position];
  } else if (segment.depth_limit > 0) {
    hoare_partition<2>(group, state, segment, warp_counts, [&](int32_t split) {
      push(segment.get_left_partition(split));
      push(segment.get_right_partition(split));
    });
  } else if (group.thread_rank == 0) {
    heap_sort(span + segment.begin, segment.size(), state.ties);
  }
}

// Returns a cell's position after the final insertion sort. It moves only within its own short
// segment, so its neighbors determine the result.
template <TiePolicy kTies, class Key>
__device__ uint32_t compute_final_position(KeyIndexSpan<Key> span, uint32_t size,
                                           uint32_t position) {
  // That segment's keys are equal if the keys on both sides of it are.
  if (position >= kInsertionSortThreshold && position + kInsertionSortThreshold < size &&
      !span.compare_greater(position - kInsertionSortThreshold, position + kInsertionSortThreshold,
                            kTies)) {
    return position;
  }
  uint32_t final_position = position;
  SFOCUS_UNROLL(kInsertionSortThreshold)
  for (uint32_t distance = 1; distance < kInsertionSortThreshold; ++distance) {
    final_position +=
        position + distance < size && span.compare_greater(position + distance, position, kTies);
    final_position -=
        position >= distance && span.compare_greater(position, position - distance, kTies);
  }
  return final_position;
}

template <class Key>
__device__ void match_by_block_introsort(const MatchingState<Key>& state, SortTempStorage& storage,
                                         int32_t remaining_match_count) {
  const uint32_t size = state.size();
  uint32_t* const cells = state.span.cells;
  const PermutationView permuted = state.get_permutation_view();
  for (uint32_t position = threadIdx.x; position < size; position += blockDim.x) {
    if (!state.is_unmatched(cells[position])) cells[position] = kExcludedCell;
  }

  Segment* next_array = reinterpret_cast<Segment*>(&storage + 1);
  const auto make_queue = [&](int max_excluded_size, uint32_t& push_count) {
    const uint32_t capacity = SegmentQueue::get_capacity(size, max_excluded_size);
    if (threadIdx.x == 0) push_count = 0;
    next_array += 2 * capacity;
    return SegmentQueue{next_array - 2 * capacity, next_array - capacity, &push_count};
  };
  SegmentQueue block_queue = make_queue(kWarpSegmentSize, storage.push_count[0]);
  SegmentQueue warp_queue = make_queue(kInsertionSortThreshold, storage.push_count[1]);
  const auto push = [&](Segment segment) {
    if (segment.size() > kWarpSegmentSize) {
      block_queue.push(segment);
    } else if (segment.size() > kInsertionSortThreshold) {
      warp_queue.push(segment);
    }
  };
  if (threadIdx.x == 0) push(make_root_segment(int32_t(size)));
  while (const uint32_t count = block_queue.advance()) {
    for (uint32_t k = 0; k < count; ++k) {
      process_segment(BlockGroup(), state, block_queue.current[k], storage.warp_counts, push);
    }
  }
  while (const uint32_t count = warp_queue.advance()) {
    for (uint32_t k = BlockGroup().warp_rank(); k < count; k += BlockGroup().warp_count()) {
      process_segment(WarpGroup(), state, warp_queue.current[k], storage.warp_counts, push);
    }
  }

  for (uint32_t position = threadIdx.x; position < size; position += blockDim.x)
    permuted.cells[position] = kExcludedCell;
  __syncthreads();
  for (uint32_t position = threadIdx.x; position < size; position += blockDim.x) {
    if (cells[position] == kExcludedCell) continue;
    permuted.cells[state.ties == TiePolicy::kFirst
                       ? compute_final_position<TiePolicy::kFirst>(state.span, size, position)
                       : compute_final_position<TiePolicy::kLegacy>(state.span, size, position)] =
        cells[position];
  }
  __syncthreads();
  if (threadIdx.x < kWarpSize) match_in_order(state, permuted.cells, size, remaining_match_count);
}

}  // namespace sfocus::cuda
