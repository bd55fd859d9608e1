// Matches a range of a batch's planes: small ones in groups, and the others one by one.
#pragma once

#include "sfocus/cpu/matching/match_plane.h"
#include "sfocus/cpu/matching/plane_group.h"

namespace sfocus::cpu {

template <class V, class F>
class PlaneRangeMatcher {
 public:
  PlaneRangeMatcher(const PlaneBatch& batch, int64_t begin, int64_t end, Workspace& workspace)
      : batch_(batch),
        workspace_(workspace),
        row_count_(batch.layout.plane.row_count),
        remaining_count_(end - begin),
        sample_(begin / batch.selection.index_count),
        position_(begin % batch.selection.index_count),
        match_indices_(batch.match_indices + begin * row_count_) {}

  void run() {
    std::fill_n(match_indices_, remaining_count_ * row_count_, kUnmatched);
    if (remaining_count_ >= kMinGroupSize && Group::supports_shape(batch_.layout.plane))
      match_groups();
    while (remaining_count_ > 0) {
      const Plane plane = take_next_plane();
      if (plane.shape.cell_count() > 0)
        match_plane<V, F>(make_view(plane), batch_.selection.ties, workspace_, plane.match_indices);
    }
  }

 private:
  using Bits = typename F::Bits;
  using Group = PlaneGroupMatcher<V, F>;
  static constexpr int kLanes = V::kLanes, kMinGroupSize = std::max(kLanes / 2, 2);

  struct Plane {
    int64_t offset;
    PlaneShape shape;
    int32_t* match_indices;
  };

  // A division for each plane would cost as much as matching a small one.
  __attribute__((always_inline)) Plane take_next_plane() {
    if (position_ == batch_.selection.index_count) position_ = 0, ++sample_;
    --remaining_count_;
    return {batch_.layout.get_offset(sample_, batch_.selection.indexes[position_++]),
            batch_.layout.get_valid_shape(sample_),
            std::exchange(match_indices_, match_indices_ + row_count_)};
  }

  PlaneView make_view(const Plane& plane) const {
    const CubeLayout& layout = batch_.layout;
    const Bits* scores = static_cast<const Bits*>(batch_.scores);
    return {scores + plane.offset,   scores + layout.size(), plane.shape,
            layout.row_stride,       layout.column_stride,   batch_.selection.order,
            batch_.threads_per_plane};
  }

  void sort_plane(const Plane& plane) {
    if (plane.shape.cell_count() == 0) return;
    const KeyRows<V, F> rows(make_view(plane), workspace_.auxiliary);
    LazyIntrosortMatcher<V, F>(rows, /*thread_count=*/1, workspace_, plane.match_indices).run();
  }

  void match_groups() {
    Group group(batch_.layout, batch_.scores, batch_.selection.order);
    const bool detects_ties = needs_introsort_order(batch_.layout.plane, batch_.selection.ties);
    while (remaining_count_ >= kMinGroupSize) {
      const int plane_count = std::min<int64_t>(remaining_count_, kLanes);
      int32_t* const match_indices = match_indices_;
      Plane planes[kLanes];
      for (int lane = 0; lane < plane_count; ++lane) {
        planes[lane] = take_next_plane();
        group.set_plane(lane, planes[lane].offset, planes[lane].shape);
      }
      const Mask tied_lanes = detects_ties
                                  ? group.template match<true>(plane_count, match_indices)
                                  : group.template match<false>(plane_count, match_indices);
      for (Mask lanes = tied_lanes; lanes; lanes &= lanes - 1) {
        const Plane& plane = planes[V::find_first_true(lanes)];
        std::fill_n(plane.match_indices, row_count_, kUnmatched);
        sort_plane(plane);
      }
      // A group costs a quarter of sorting its planes, so it does not pay while most are tied.
      if (8 * V::count_true(tied_lanes) >= 7 * kLanes) {
        for (int count = 0; count < 8 * kLanes && remaining_count_ > 0; ++count)
          sort_plane(take_next_plane());
      }
    }
  }

  const PlaneBatch& batch_;
  Workspace& workspace_;
  const int64_t row_count_;
  // The count of planes left, and the next one's sample, position in the indexes, and output.
  int64_t remaining_count_, sample_, position_;
  int32_t* match_indices_;
};

}  // namespace sfocus::cpu
