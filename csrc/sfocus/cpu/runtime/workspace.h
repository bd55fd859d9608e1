// Scratch memory that a thread reuses across planes and calls.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

namespace sfocus::cpu {

// Page faults on newly mapped 4 KiB pages cost more than the matching does.
void advise_huge_pages(void* memory, size_t byte_count);

class Buffer {
 public:
  // Allows a vector access to extend past either end of an array.
  static constexpr size_t kPaddingBytes = 64;

  // Returns at least `byte_count` vector-aligned bytes. May discard the contents.
  char* reserve(size_t byte_count) {
    if (byte_count > size_ / 4) unused_count_ = 0;
    if (byte_count > size_) reallocate(byte_count);
    return memory_.get();
  }

  // Frees a large buffer that recent tasks have not needed, or any large one if `is_idle`.
  void trim(bool is_idle);

 private:
  struct Deleter {
    void operator()(char* memory) const {
      operator delete(memory, std::align_val_t{kPaddingBytes});
    }
  };

  void reallocate(size_t byte_count);

  std::unique_ptr<char, Deleter> memory_;
  size_t size_ = 0;
  int unused_count_ = 0;
};

// Returns two arrays of `count` elements in `buffer`, with padding around each.
template <class A, class B>
std::pair<A*, B*> reserve_arrays(Buffer& buffer, size_t count) {
  constexpr size_t padding = Buffer::kPaddingBytes;
  const size_t second_offset = (count * sizeof(A) / padding + 4) * padding;
  char* memory = buffer.reserve(second_offset + count * sizeof(B) + 2 * padding);
  return {reinterpret_cast<A*>(memory + padding), reinterpret_cast<B*>(memory + second_offset)};
}

struct Workspace {
  Buffer primary;    // The arrays of the running algorithm.
  Buffer auxiliary;  // The copy of a strided plane, and later a partition's swap buffer.
  Buffer swaps;      // The swap buffer, while that copy is still needed.
  Buffer bitset;     // The unmatched rows and columns.
  Buffer per_row;    // The proposals of a round, and later the row bounds.
  int guard_count = 0;
};

// Frees the calling thread's large buffers. No guard may exist on that thread.
void release_workspace();

// Provides the calling thread's workspace, which the outermost guard trims on destruction.
class WorkspaceGuard {
 public:
  WorkspaceGuard();
  WorkspaceGuard(const WorkspaceGuard&) = delete;
  ~WorkspaceGuard();

  Workspace& workspace() const { return workspace_; }

 private:
  Workspace& workspace_;
};

}  // namespace sfocus::cpu
