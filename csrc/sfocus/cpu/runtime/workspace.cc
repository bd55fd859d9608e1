#include "sfocus/cpu/runtime/workspace.h"

#include <sys/mman.h>

#include <cstdint>
#include <initializer_list>

namespace sfocus::cpu {
namespace {

constexpr size_t kHugePageBytes = 2 << 20;
// The kernel takes longer to zero new pages than the matching takes, so repeated calls keep theirs.
constexpr size_t kMaxRetainedBytes = 256 << 20, kMaxIdleBytes = 2 << 20;
constexpr int kMaxUnusedCount = 8;

thread_local Workspace thread_workspace;

void trim_workspace(bool is_idle) {
  Workspace& workspace = thread_workspace;
  for (Buffer* buffer : {&workspace.primary, &workspace.auxiliary, &workspace.swaps,
                         &workspace.bitset, &workspace.per_row})
    buffer->trim(is_idle);
}

}  // namespace

void advise_huge_pages(void* memory, size_t byte_count) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(memory);
  const uintptr_t begin = (address + kHugePageBytes - 1) & -kHugePageBytes;
  const uintptr_t end = (address + byte_count) & -kHugePageBytes;
  // If this fails, the kernel uses small pages.
  if (begin < end) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
}

void Buffer::reallocate(size_t byte_count) {
  memory_.reset();
  size_ = 0;
  memory_.reset(static_cast<char*>(operator new(byte_count, std::align_val_t{kPaddingBytes})));
  size_ = byte_count;
  advise_huge_pages(memory_.get(), byte_count);
}

void Buffer::trim(bool is_idle) {
  const bool is_unused = is_idle || ++unused_count_ > kMaxUnusedCount;
  if (size_ > (is_unused ? kMaxIdleBytes : kMaxRetainedBytes)) *this = {};
  if (is_unused) unused_count_ = 0;
}

void release_workspace() { trim_workspace(/*is_idle=*/true); }

WorkspaceGuard::WorkspaceGuard() : workspace_(thread_workspace) { ++workspace_.guard_count; }

WorkspaceGuard::~WorkspaceGuard() {
  if (--workspace_.guard_count == 0) trim_workspace(/*is_idle=*/false);
}

}  // namespace sfocus::cpu
