// Distributes the selected planes among threads.
#include <algorithm>

#include "sfocus/cpu/kernels.h"
#include "sfocus/cpu/runtime/thread_pool.h"
#include "sfocus/cpu/simd/dispatch.h"

namespace sfocus::cpu {
namespace {

// Tens of microseconds of work, the least that amortizes waking a thread.
constexpr int64_t kMinCellsPerThread = 16 << 10;
constexpr int64_t kGrainSizeCells = 8 << 10;
// The fixed cost of a plane, in cells.
constexpr int64_t kPlaneOverheadCells = 64;
// Small planes are matched one in each lane, so their ranges are multiples of this.
constexpr int64_t kMaxLaneCount = 16;

}  // namespace

void match_planes(const CubeLayout& layout, const void* scores, const Selection& selection,
                  int32_t* match_indices) {
  const int64_t plane_count = layout.batch_size * selection.index_count;
  if (plane_count == 0 || layout.plane.row_count == 0) return;
  int64_t cell_count = plane_count * kPlaneOverheadCells;
  for (int64_t sample = 0; sample < layout.batch_size; ++sample) {
    cell_count += layout.get_valid_shape(sample).cell_count() * selection.index_count;
  }

  const bool is_one_large_plane = plane_count == 1 && cell_count >= 2 * kMinCellsPerThread;
  const PlaneBatch batch{layout, scores, selection, match_indices,
                         is_one_large_plane ? get_thread_count() : 1};
  const DispatchTable& table = get_dispatch_table();
  const auto match_range = [&](int64_t begin, int64_t end, Workspace& workspace) {
    table.match_plane_range(batch, begin, end, workspace);
  };
  int64_t grain_size = kGrainSizeCells / (cell_count / plane_count) + 1;
  if (grain_size > kMaxLaneCount / 2)
    grain_size = (grain_size + kMaxLaneCount - 1) & -kMaxLaneCount;
  parallel_for(plane_count, grain_size, std::min(plane_count, cell_count / kMinCellsPerThread),
               std::cref(match_range));
}

}  // namespace sfocus::cpu
