// Run-time selection of the SIMD target.
//
// This header also includes everything that must be compiled for the baseline
// processor, so a target's source file includes it before its target pragma.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "sfocus/common/introsort.h"
#include "sfocus/common/layout.h"
#include "sfocus/common/scaling.h"
#include "sfocus/cpu/runtime/thread_pool.h"

namespace sfocus::cpu {

// A plane's valid cells. A read past the end of a row is safe up to `readable_end`.
struct PlaneView {
  const void* data;
  const void* readable_end;
  PlaneShape shape;
  int64_t row_stride, column_stride;
  ScoreOrder order;
  // The number of threads that may work on this plane.
  int thread_count;
};

// The arguments of match_planes(). Planes are numbered in sample-major order.
struct PlaneBatch {
  const CubeLayout& layout;
  const void* scores;
  const Selection& selection;
  int32_t* match_indices;
  int threads_per_plane;
};

// The factor of a cell. kZero also replaces NaN with 0.
enum WeightCode : int8_t { kOne = -1, kZero = 0, kFloor = 1 };

// The kernels compiled for one SIMD target.
struct DispatchTable {
  const char* target_name;
  // Writes the match indices of planes [begin, end).
  void (*match_plane_range)(const PlaneBatch&, int64_t begin, int64_t end, Workspace&);
  // With `is_streaming` it uses non-temporal stores, which the caller must follow with a fence.
  void (*apply_weights)(Dtype, const void* x, const WeightCode* codes, void* out, int64_t size,
                        double floor, bool is_streaming);
};

extern const DispatchTable kAvx512Table, kAvx2Table, kPortableTable;

// Returns the targets that this CPU supports, widest first.
std::vector<const DispatchTable*> get_supported_targets();

// The default is the widest supported target. The setting is process-wide.
const DispatchTable& get_dispatch_table();
void set_dispatch_table(const DispatchTable& table);

}  // namespace sfocus::cpu
