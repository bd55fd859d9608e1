#ifdef SFOCUS_WITH_CUDA
#include <stdexcept>

#include "ops/backend.h"
#include "ops/compat/cuda_stream.h"
#include "sfocus/cuda/kernels.h"

namespace sfocus::ops {
namespace {

// Paddle propagates only its own exception type to Python; any other aborts the process.
template <class Function>
auto translate_cuda_error(Function function) {
  try {
    return function();
  } catch (const std::runtime_error& error) {
    PADDLE_THROW(phi::errors::External("%s", error.what()));
  }
}

// Queues every kernel on Paddle's current stream, and never synchronizes.
class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(const Tensor& input)
      : place_(input.place()),
        device_guard_(place_.GetDeviceId()),
        stream_(get_current_stream(input)) {}

  phi::Place place() const override { return place_; }

  void validate_lengths(const CubeLayout& layout) const override {
    translate_cuda_error([&] { cuda::validate_lengths(layout, stream_); });
  }

  void match_planes(const CubeLayout& layout, const void* scores, const Selection& selection,
                    int32_t* match_indices) const override {
    translate_cuda_error([&] {
      const Tensor workspace = allocate_tensor(
          {cuda::get_workspace_bytes(layout, selection.index_count)}, DataType::UINT8, place_);
      cuda::match_planes(layout, scores, selection, match_indices, get_data(workspace), stream_);
    });
  }

  void compute_matches(const CubeLayout& layout, const void* scores, const Selection& selection,
                       MatchOutputs outputs) const override {
    const Tensor match_indices = compute_match_indices(layout, scores, selection);
    translate_cuda_error([&] {
      cuda::write_match_outputs(layout, scores, selection.order, get_data<int32_t>(match_indices),
                                outputs, stream_);
    });
  }

  void compute_mask(const CubeLayout& layout, const void* scores, const Selection& selection,
                    void* mask) const override {
    const Tensor match_indices = compute_match_indices(layout, scores, selection);
    translate_cuda_error([&] {
      cuda::write_mask(layout, get_data<int32_t>(match_indices), selection.index_count, mask,
                       stream_);
    });
  }

  void write_focused_cube(const CubeLayout& layout, const int32_t* match_indices,
                          int64_t index_count, double floor, const void* x,
                          void* out) const override {
    translate_cuda_error([&] {
      cuda::write_focused_cube(layout, match_indices, index_count, floor, x, out, stream_);
    });
  }

  void fill_zeros(void* data, size_t byte_count) const override {
    translate_cuda_error([&] { cuda::fill_zeros(data, byte_count, stream_); });
  }

 private:
  Tensor compute_match_indices(const CubeLayout& layout, const void* scores,
                               const Selection& selection) const {
    Tensor match_indices =
        allocate_tensor({layout.batch_size, selection.index_count, layout.plane.row_count},
                        DataType::INT32, place_);
    match_planes(layout, scores, selection, get_data<int32_t>(match_indices));
    return match_indices;
  }

  const phi::Place place_;
  const cuda::DeviceGuard device_guard_;
  const cuda::Stream stream_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const Tensor& input) {
  if (!cuda::supports_device(input.place().GetDeviceId())) return nullptr;
  return translate_cuda_error([&] { return std::make_unique<CudaBackend>(input); });
}

}  // namespace sfocus::ops
#endif
