#include <cstring>
#include <new>

#include "ops/backend.h"
#include "ops/validation.h"
#include "sfocus/cpu/kernels.h"

namespace sfocus::ops {
namespace {

// Paddle propagates only its own exception type to Python; any other aborts the process.
template <class Function>
void translate_bad_alloc(const CubeLayout& layout, Function function) {
  try {
    function();
  } catch (const std::bad_alloc&) {
    PADDLE_THROW(phi::errors::ResourceExhausted("out of memory while matching planes of %d x %d",
                                                layout.plane.row_count, layout.plane.column_count));
  }
}

int64_t get_match_count(const CubeLayout& layout, const Selection& selection) {
  return layout.batch_size * selection.index_count * layout.plane.row_count;
}

std::unique_ptr<int32_t[]> compute_match_indices(const CubeLayout& layout, const void* scores,
                                                 const Selection& selection) {
  std::unique_ptr<int32_t[]> match_indices(new int32_t[get_match_count(layout, selection)]);
  cpu::match_planes(layout, scores, selection, match_indices.get());
  return match_indices;
}

class CpuBackend final : public Backend {
 public:
  phi::Place place() const override { return phi::CPUPlace(); }

  void validate_lengths(const CubeLayout& layout) const override { validate_length_values(layout); }

  void match_planes(const CubeLayout& layout, const void* scores, const Selection& selection,
                    int32_t* match_indices) const override {
    translate_bad_alloc(layout,
                        [&] { cpu::match_planes(layout, scores, selection, match_indices); });
  }

  void compute_matches(const CubeLayout& layout, const void* scores, const Selection& selection,
                       MatchOutputs outputs) const override {
    translate_bad_alloc(layout, [&] {
      cpu::write_match_outputs(layout, scores, selection.order,
                               compute_match_indices(layout, scores, selection).get(), outputs);
    });
  }

  void compute_mask(const CubeLayout& layout, const void* scores, const Selection& selection,
                    void* mask) const override {
    translate_bad_alloc(layout, [&] {
      cpu::write_mask(layout, compute_match_indices(layout, scores, selection).get(),
                      selection.index_count, mask);
    });
  }

  void write_focused_cube(const CubeLayout& layout, const int32_t* match_indices,
                          int64_t index_count, double floor, const void* x,
                          void* out) const override {
    translate_bad_alloc(layout, [&] {
      cpu::write_focused_cube(layout, match_indices, index_count, floor, x, out);
    });
  }

  void fill_zeros(void* data, size_t byte_count) const override {
    if (byte_count > 0) std::memset(data, 0, byte_count);
  }
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace sfocus::ops
