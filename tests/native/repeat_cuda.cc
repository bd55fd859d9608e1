// Repeats a verified batch on the device until it has ELEMENTS elements, and checks that the
// outputs repeat too. This reaches sizes that the reference cannot: repeat_cuda ELEMENTS
#include "cases.h"
#include "device_array.h"

namespace {

// In half precision, to save memory, and with planes that need workspace.
testing::Case make_case() {
  for (testing::Random random;;) {
    testing::Case test(random, 200, 3, 140);
    if (testing::get_element_size(test.layout.dtype) == 2 && test.layout.batch_size > 1 &&
        test.layout.lengths)
      return test;
  }
}

template <class T>
void fill(const testing::DeviceArray<T>& array, const std::vector<T>& elements, int64_t copies) {
  for (int64_t copy = 0; copy < copies; ++copy) array.write(elements, copy * elements.size());
}

// Reads the first copy, and returns whether all others equal it.
bool has_identical_copies(const testing::DeviceArray<char>& array, std::vector<char>& first,
                          int64_t copies) {
  std::vector<char> other(first.size());
  array.read(first);
  for (int64_t copy = 1; copy < copies; ++copy) {
    array.read(other, copy * other.size());
    if (other != first) return false;
  }
  return true;
}

}  // namespace

int main(int, char** argv) {
  const testing::Case test = make_case();
  const int64_t copies = std::atol(argv[1]) / test.layout.size() + 2, count = test.indexes.size();
  sfocus::CubeLayout layout = test.layout;
  layout.batch_size *= copies;

  using testing::DeviceArray;
  const int64_t bytes = copies * test.x.size();
  const DeviceArray<char> x(bytes), out(bytes);
  const DeviceArray<char> workspace(sfocus::cuda::get_workspace_bytes(layout, count));
  const DeviceArray<int64_t> lengths(2 * layout.batch_size);
  const DeviceArray<int32_t> match_indices(layout.batch_size * count * layout.plane.row_count);
  fill(x, test.x, copies);
  fill(lengths, test.lengths, copies);
  layout.lengths = lengths.get();

  std::vector<char> mask(test.x.size()), focused(test.x.size());
  sfocus::cuda::match_planes(layout, x.get(), test.get_selection(), match_indices.get(),
                             workspace.get(), nullptr);
  sfocus::cuda::write_mask(layout, match_indices.get(), count, out.get(), nullptr);
  bool agree = has_identical_copies(out, mask, copies);
  sfocus::cuda::write_focused_cube(layout, match_indices.get(), count, -1, x.get(), out.get(),
                                   nullptr);
  agree &= has_identical_copies(out, focused, copies);
  agree &= test.verify_outputs(test.compute_expected_matches(), mask.data(), focused.data());
  std::printf("%ld elements %s\n", layout.size(), agree ? "agree" : "DIFFER");
  return !agree;
}
