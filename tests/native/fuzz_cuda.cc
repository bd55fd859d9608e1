// The CUDA kernels against std::sort, the CPU core's reference too: fuzz_cuda SEED CASES
// With INVALID_LENGTH set in the environment, it passes a length that is out of range.
#include "cases.h"
#include "device_array.h"

namespace {

// Some planes exceed shared memory, and some selections and batches exceed one launch.
testing::Case make_case(testing::Random& random, long case_index) {
#ifdef __CUDACC__
  if (case_index % 8 == 5) return {random, 700, 1, 140};
  if (case_index % 256 == 100) return {random, 4, 100000};
#endif
  if (case_index % 8 == 1) return {random, 70, 1, 62};
  if (case_index % 32 != 2) return {random, 45, 2};
  testing::Case test(random, 3, 2);
  while (test.indexes.size() < 70) test.indexes.push_back(random() % test.layout.axis_size);
  return test;
}

bool run_case(long seed, long case_index) {
  testing::Random random(seed * 1000003 + case_index);
  testing::Case test = make_case(random, case_index);
  if (std::getenv("INVALID_LENGTH")) {
    if (test.lengths.empty()) return true;
    test.lengths.back() = -7;
  }

  const auto expected = test.compute_expected_matches();
  const int64_t count = test.indexes.size();
  using testing::DeviceArray;
  const DeviceArray<char> x(test.x), mask(test.x.size()), focused(test.x.size());
  const DeviceArray<char> workspace(sfocus::cuda::get_workspace_bytes(test.layout, count));
  const DeviceArray<int64_t> lengths(test.lengths);
  const DeviceArray<int32_t> match_indices(expected.size());
  sfocus::CubeLayout layout = test.layout;
  if (layout.lengths) {
    layout.lengths = lengths.get();
    sfocus::cuda::validate_lengths(layout, nullptr);
  }
  sfocus::cuda::match_planes(layout, x.get(), test.get_selection(), match_indices.get(),
                             workspace.get(), nullptr);
  sfocus::cuda::write_mask(layout, match_indices.get(), count, mask.get(), nullptr);
  sfocus::cuda::write_focused_cube(layout, match_indices.get(), count, -1, x.get(), focused.get(),
                                   nullptr);

  std::vector<int32_t> actual_matches(expected.size());
  std::vector<char> actual_mask(test.x.size()), actual_focused(test.x.size());
  match_indices.read(actual_matches);
  mask.read(actual_mask);
  focused.read(actual_focused);
  if (actual_matches == expected &&
      test.verify_outputs(expected, actual_mask.data(), actual_focused.data()))
    return true;
  test.print_mismatch("cuda", case_index);
  return false;
}

}  // namespace

int main(int, char** argv) {
  const long seed = std::atol(argv[1]), cases = std::atol(argv[2]);
  long passed = 0;
  while (passed < cases && run_case(seed, passed)) ++passed;
  std::printf("cuda: %ld of %ld cases agree\n", passed, cases);
  return passed != cases;
}
