// Prints the seconds that the mask takes on the GPU, and by the original's path:
// time_cuda FILE ITEM_BYTES AXIS SHAPE... INDEXES...
#include <chrono>
#include <fstream>

#include "cases.h"
#include "device_array.h"

namespace {

// The original kernel's algorithm, in the input's dtype.
template <class T>
void compute_mask_by_sorting(const sfocus::CubeLayout& layout, const std::vector<int32_t>& indexes,
                             const T* x, T* mask) {
  const int column_count = layout.plane.column_count;
  std::fill_n(mask, layout.size(), 0);
  std::vector<std::pair<T, int64_t>> cells(layout.plane.cell_count());
  for (int64_t sample = 0; sample < layout.batch_size; ++sample) {
    for (const int32_t index : indexes) {
      for (int position = 0; position < int(cells.size()); ++position) {
        cells[position] = {
            x[layout.get_offset(sample, index, position / column_count, position % column_count)],
            position};
      }
      testing::match_greedily(cells, layout.plane, sfocus::TiePolicy::kLegacy,
                              [&](int row, int column) {
                                for (int64_t k = 0; k < layout.axis_size; ++k)
                                  mask[layout.get_offset(sample, k, row, column)] = 1;
                              });
    }
  }
}

template <class Work>
double measure_best_seconds(int calls, Work work) {
  double best = INFINITY;
  for (int round = 0; round < 3; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) work();
    testing::check_cuda_status(cudaDeviceSynchronize());
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    best = std::min(best, elapsed.count() / calls);
  }
  return best;
}

template <class Work>
double measure_graph_seconds(Work work) {
#ifdef __CUDACC__
  // Capture fails if the kernels synchronise or copy to the host.
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  testing::check_cuda_status(cudaStreamCreate(&stream));
  testing::check_cuda_status(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work(stream);
  testing::check_cuda_status(cudaStreamEndCapture(stream, &graph));
  testing::check_cuda_status(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  return measure_best_seconds(
      20, [&] { testing::check_cuda_status(cudaGraphLaunch(executable, stream)); });
#else
  return measure_best_seconds(1, [&] { work(nullptr); });
#endif
}

template <class T>
int compare_and_time(const char* file, const sfocus::CubeLayout& layout,
                     const std::vector<int32_t>& indexes) {
  std::vector<T> host(layout.size()), expected(layout.size());
  std::ifstream input(file, std::ios::binary);
  if (!input.read(reinterpret_cast<char*>(host.data()), layout.size() * sizeof(T))) {
    return std::fprintf(stderr, "Cannot read %ld elements from %s\n", layout.size(), file), 1;
  }
  const int64_t count = indexes.size();
  testing::DeviceArray<T> x(host), mask(layout.size()), copied_back(layout.size());
  testing::DeviceArray<int32_t> match_indices(layout.batch_size * count * layout.plane.row_count);
  testing::DeviceArray<char> workspace(sfocus::cuda::get_workspace_bytes(layout, count));

  const double baseline_seconds = measure_best_seconds(1, [&] {
    x.read(host);
    compute_mask_by_sorting(layout, indexes, host.data(), expected.data());
    copied_back.write(expected);
  });
  const double sfocus_seconds = measure_graph_seconds([&](sfocus::cuda::Stream stream) {
    const sfocus::Selection selection{indexes.data(), count, sfocus::TiePolicy::kLegacy};
    sfocus::cuda::match_planes(layout, x.get(), selection, match_indices.get(), workspace.get(),
                               stream);
    sfocus::cuda::write_mask(layout, match_indices.get(), count, mask.get(), stream);
  });
  mask.read(host);
  if (host != expected) return std::fprintf(stderr, "The masks differ\n"), 1;
  return std::printf("%g %g\n", baseline_seconds, sfocus_seconds), 0;
}

}  // namespace

int main(int argc, char** argv) {
  int64_t shape[4];
  std::vector<int32_t> indexes(argc - 8);
  std::transform(argv + 4, argv + 8, shape, [](char* text) { return std::atol(text); });
  std::transform(argv + 8, argv + argc, indexes.begin(),
                 [](char* text) { return std::atoi(text); });
  const bool is_float64 = std::atoi(argv[2]) == 8;
  const sfocus::CubeLayout layout(is_float64 ? sfocus::Dtype::kFloat64 : sfocus::Dtype::kFloat32,
                                  shape, std::atoi(argv[3]));
  return is_float64 ? compare_and_time<double>(argv[1], layout, indexes)
                    : compare_and_time<float>(argv[1], layout, indexes);
}
