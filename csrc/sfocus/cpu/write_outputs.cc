// Writes the mask and the focused cube from match indices, in parallel over ranges of rows.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "sfocus/cpu/kernels.h"
#include "sfocus/cpu/runtime/thread_pool.h"
#include "sfocus/cpu/simd/dispatch.h"

namespace sfocus::cpu {
namespace {

// Tens of microseconds of work, the least that amortizes waking a thread.
constexpr int64_t kMinBytesPerThread = 512 << 10;
// Small enough that the written bytes are still cached when the matches are marked.
constexpr int64_t kGrainSizeBytes = 128 << 10;
constexpr int64_t kMinSpanBytes = 16 << 10;
// An output of this size is written with non-temporal stores, since it would evict its input.
constexpr int64_t kMinStreamingBytes = 8 << 20;

// Rows [begin, end) of every plane of one sample.
struct RowRange {
  int64_t sample, begin, end;
};

// Calls write(range, workspace) in parallel, for row ranges that cover `output`.
template <class Function>
void for_each_row_range(const CubeLayout& layout, void* output, Function write) {
  const int64_t row_count = layout.plane.row_count;
  const int64_t byte_count = layout.size() * get_element_size(layout.dtype);
  if (byte_count == 0) return;
  advise_huge_pages(output, byte_count);
  const int64_t row_bytes = byte_count / (layout.batch_size * row_count);
  // On axis 1 a range has one contiguous span for each plane.
  const int64_t span_count = layout.axis == 1 ? layout.axis_size : 1;
  int64_t grain_size = std::max(kGrainSizeBytes, span_count * kMinSpanBytes) / row_bytes + 1;
  // A whole sample is a single span.
  if (grain_size >= row_count) grain_size -= grain_size % row_count;
  const auto write_rows = [&](int64_t begin, int64_t end, Workspace& workspace) {
    for (int64_t sample = begin / row_count; sample * row_count < end; ++sample) {
      write(RowRange{sample, std::max<int64_t>(begin - sample * row_count, 0),
                     std::min(end - sample * row_count, row_count)},
            workspace);
    }
  };
  parallel_for(layout.batch_size * row_count, grain_size, byte_count / kMinBytesPerThread,
               std::cref(write_rows));
}

// Calls visit(offset, size) for each contiguous span of `range`.
template <class Visitor>
void for_each_span(const CubeLayout& layout, RowRange range, Visitor visit) {
  const int64_t row_count = range.end - range.begin;
  const int64_t cell_count = row_count * layout.plane.column_count;
  if (row_count <= 0) return;
  if (layout.axis != 1 || row_count == layout.plane.row_count) {
    return visit(layout.get_offset(range.sample, 0, range.begin), cell_count * layout.axis_size);
  }
  for (int64_t index = 0; index < layout.axis_size; ++index) {
    visit(layout.get_offset(range.sample, index, range.begin), cell_count);
  }
}

// Writes `value` at each matched cell of `range`, in the first `plane_count` planes.
// `out` points to the first cell of the range.
template <class T>
void mark_matches(const CubeLayout& layout, RowRange range, const int32_t* match_indices,
                  int64_t index_count, int64_t plane_count, T* out, T value) {
  const int64_t axis_stride = layout.axis_stride, first_plane = range.sample * index_count;
  for (int64_t plane = first_plane; plane < first_plane + index_count; ++plane) {
    for (int64_t row = range.begin; row < range.end; ++row) {
      const int32_t column = match_indices[plane * layout.plane.row_count + row];
      if (column == kUnmatched) continue;
      T* cell = out + layout.get_offset(0, 0, row - range.begin, column);
      for (int64_t index = 0; index < plane_count; ++index) cell[index * axis_stride] = value;
    }
  }
}

struct WeightCodes {
  WeightCode* data;
  int64_t size;
};

// Returns the codes of a range of valid rows. Each span of the range repeats them.
WeightCodes build_weight_codes(const CubeLayout& layout, RowRange range,
                               const int32_t* match_indices, int64_t index_count, Buffer& buffer) {
  const int64_t row_count = range.end - range.begin;
  const int64_t cell_count = row_count * layout.plane.column_count;
  // On axis 1 all planes share one plane's codes, unless it is too small to amortize a call.
  const bool is_shared =
      layout.axis == 1 && (row_count < layout.plane.row_count || cell_count >= 256);
  const int64_t plane_count = is_shared ? 1 : layout.axis_size, size = cell_count * plane_count;
  const WeightCodes codes{reinterpret_cast<WeightCode*>(buffer.reserve(size)), size};
  std::fill_n(codes.data, size, kFloor);
  // Along the columns, each `period` elements are valid ones followed by padding.
  const int64_t period = layout.plane.column_count * layout.column_stride;
  const int64_t valid_size =
      layout.get_valid_shape(range.sample).column_count * layout.column_stride;
  for (int64_t offset = 0; valid_size < period && offset < size; offset += period) {
    std::memset(codes.data + offset + valid_size, kZero, period - valid_size);
  }
  mark_matches(layout, range, match_indices, index_count, plane_count, codes.data, kOne);
  return codes;
}

}  // namespace

void write_match_outputs(const CubeLayout& layout, const void* scores, ScoreOrder order,
                         const int32_t* match_indices, MatchOutputs outputs) {
  dispatch_dtype(layout.dtype, [&](auto traits) {
    for (int64_t item = 0; item < layout.batch_size * layout.plane.row_count; ++item) {
      write_match_output<decltype(traits)>(layout, scores, order, match_indices, outputs, item);
    }
  });
}

void write_mask(const CubeLayout& layout, const int32_t* match_indices, int64_t index_count,
                void* mask) {
  dispatch_dtype(layout.dtype, [&](auto traits) {
    using F = decltype(traits);
    auto* out = static_cast<typename F::Bits*>(mask);
    for_each_row_range(layout, mask, [&](RowRange range, Workspace&) {
      for_each_span(layout, range,
                    [=](int64_t offset, int64_t size) { std::fill_n(out + offset, size, 0); });
      mark_matches(layout, range, match_indices, index_count, layout.axis_size,
                   out + layout.get_offset(range.sample, 0, range.begin), F::kOne);
    });
  });
}

void write_focused_cube(const CubeLayout& layout, const int32_t* match_indices, int64_t index_count,
                        double floor, const void* x, void* out) {
  const DispatchTable& table = get_dispatch_table();
  const int64_t element_size = get_element_size(layout.dtype);
  const bool is_streaming = layout.size() * element_size >= kMinStreamingBytes;
  const char* const x_bytes = static_cast<const char*>(x);
  char* const out_bytes = static_cast<char*>(out);
  for_each_row_range(layout, out, [&](RowRange range, Workspace& workspace) {
    const int64_t valid_row_count = layout.get_valid_shape(range.sample).row_count;
    const int64_t split = std::clamp(valid_row_count, range.begin, range.end);
    const RowRange valid{range.sample, range.begin, split}, padding{range.sample, split, range.end};
    const WeightCodes codes =
        build_weight_codes(layout, valid, match_indices, index_count, workspace.primary);
    for_each_span(layout, valid, [&](int64_t begin, int64_t size) {
      for (int64_t offset = begin; offset < begin + size; offset += codes.size) {
        table.apply_weights(layout.dtype, x_bytes + offset * element_size, codes.data,
                            out_bytes + offset * element_size, codes.size, floor, is_streaming);
      }
    });
    if (is_streaming) std::atomic_thread_fence(std::memory_order_seq_cst);
    for_each_span(layout, padding, [&](int64_t offset, int64_t size) {
      std::memset(out_bytes + offset * element_size, 0, size * element_size);
    });
  });
}

}  // namespace sfocus::cpu
