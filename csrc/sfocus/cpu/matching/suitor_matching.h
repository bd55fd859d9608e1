// The Suitor algorithm (Manne and Halappanavar, 2014), a form of deferred acceptance.
//
// Each row proposes to its best column whose current suitor has a smaller key, and the
// displaced suitor proposes again. Invariant: a column's suitor key only increases. The
// result is the greedy matching, typically after a few scans for each row. The number of
// scans is limited, which bounds the time by O(cells log cells).
//
// The rows of a round are all scanned before any proposes, so that the scans overlap, on one
// thread or on several. By the invariant, a proposal that is still accepted is still the best.
#pragma once

#include "sfocus/cpu/matching/key_rows.h"
#include "sfocus/cpu/matching/line_scan.h"

namespace sfocus::cpu {

enum class MatchStatus {
  kMatched,
  kTieDetected,        // The legacy tie order may determine a match.
  kScanLimitExceeded,  // Displacements cascade, as when all rows rank the columns alike.
};

template <TiePolicy ties, class V, class F>
class SuitorMatcher {
 public:
  SuitorMatcher(const KeyRows<V, F>& plane, int thread_count, Workspace& workspace)
      : plane_(plane),
        thread_count_(thread_count),
        // Random planes need less than half of this.
        scans_per_row_(34 - __builtin_clz(plane.shape.max_match_count())) {
    const auto [row_count, column_count] = plane.shape;
    std::tie(suitor_keys_, suitor_rows_) =
        reserve_arrays<Key, int32_t>(workspace.primary, column_count);
    std::tie(proposals_, free_rows_) =
        reserve_arrays<Proposal, int32_t>(workspace.per_row, get_round_size(row_count));
    for (int64_t column = 0; column < column_count; column += V::kLanes) {
      const auto is_valid = V::iota() < Key(column_count - column);
      V::store(suitor_keys_ + column,
               is_valid ? V::broadcast(plane.min_key) : V::broadcast(kMaxSentinelKey<Key>));
      V::store(suitor_rows_ + column, V::broadcast(kUnmatched));
    }
  }

  // Calls record_match(row, column) for each match only if it returns kMatched.
  template <class RecordMatch>
  MatchStatus run(RecordMatch record_match) {
    const auto [row_count, column_count] = plane_.shape;
    // Padding shows in the last row, which must be matched unless the plane is tall.
    if (ties == TiePolicy::kLegacy && row_count > 2 * get_round_size(0) &&
        row_count <= column_count) {
      const Proposal last = scan_row(row_count - 1);
      if (last.has_tie && last.key != kMinSentinelKey<Key>) return MatchStatus::kTieDetected;
    }

    int64_t free_count = 0;
    for (bool is_contended = false;
         !is_contended && (free_count > 0 || started_count_ < row_count);) {
      const int64_t round_size = get_round_size(started_count_);
      while (free_count < round_size && started_count_ < row_count)
        free_rows_[free_count++] = start_next_row();
      if ((scan_budget_ -= free_count) < 0) return MatchStatus::kScanLimitExceeded;
      scan_free_rows(free_count);
      int64_t rejected_count = 0;
      const int64_t proposal_count = std::exchange(free_count, 0);
      for (int64_t slot = 0; slot < proposal_count; ++slot) {
        const int32_t row = free_rows_[slot], free_row = propose(row, proposals_[slot]);
        if (has_legacy_tie()) return MatchStatus::kTieDetected;
        rejected_count += free_row == row;
        free_rows_[free_count] = free_row;
        free_count += free_row != kUnmatched;
      }
      is_contended = 2 * rejected_count > round_size;
    }

    // Rows that rank the columns alike would propose to the same one, so they take turns.
    for (int64_t slot = 0; slot < free_count || started_count_ < row_count;) {
      int32_t row = slot < free_count ? free_rows_[slot++] : start_next_row();
      while (row != kUnmatched) {
        if (--scan_budget_ < 0) return MatchStatus::kScanLimitExceeded;
        row = propose(row, scan_row(row));
        if (has_legacy_tie()) return MatchStatus::kTieDetected;
      }
    }
    for (int32_t column = 0; column < column_count; ++column) {
      if (suitor_rows_[column] != kUnmatched) record_match(suitor_rows_[column], column);
    }
    return MatchStatus::kMatched;
  }

 private:
  using Key = typename V::Key;
  using Vec = typename V::Vec;
  // The key is kMinSentinelKey if no column accepts the row.
  using Proposal = LineMaximum<Key>;

  enum class ScanMode {
    kFirstMaximum,    // Selects the first best column whose suitor key is not larger.
    kDetectTies,      // Selects any such column, and reports whether there is another.
    kBreakTiesByRow,  // As kFirstMaximum, but an equal key displaces only a later row.
  };
  static constexpr int64_t kMinParallelCellCount = 32 << 10;

  // Rounds start small, so that a tie or a cascade wastes few scans.
  static int64_t get_round_size(int64_t started_count) {
    return std::min<int64_t>(4 + started_count / 4, 1024);
  }

  bool has_legacy_tie() const { return ties == TiePolicy::kLegacy && has_seen_tie_; }

  int32_t start_next_row() {
    // Except in a cascade, most displacements occur while the last columns get their suitors.
    const int32_t match_count = plane_.shape.max_match_count();
    scan_budget_ += started_count_ < match_count / 2 ? 4
                    : started_count_ < match_count   ? 2 * scans_per_row_
                                                     : scans_per_row_;
    return started_count_++;
  }

  template <ScanMode mode>
  __attribute__((always_inline)) Proposal scan_row_in_mode(int32_t row) const {
    const Vec sentinel = V::broadcast(kMinSentinelKey<Key>);
    LineScan<V, mode == ScanMode::kDetectTies> scan;
    plane_.for_each_vector(row, [&](int64_t column, Vec keys) {
      Vec effective_keys = keys;
      if constexpr (mode == ScanMode::kBreakTiesByRow) {
        // As an unsigned number, kUnmatched follows every row.
        effective_keys += typename V::Words(V::load(suitor_rows_ + column)) < typename V::Word(row);
      }
      scan.add(effective_keys >= V::load(suitor_keys_ + column) ? keys : sentinel);
    });
    return scan.get_maximum();
  }

  __attribute__((always_inline)) Proposal scan_row(int32_t row) const {
    if constexpr (ties == TiePolicy::kLegacy) return scan_row_in_mode<ScanMode::kDetectTies>(row);
    return has_seen_tie_ ? scan_row_in_mode<ScanMode::kBreakTiesByRow>(row)
                         : scan_row_in_mode<ScanMode::kFirstMaximum>(row);
  }

  __attribute__((always_inline)) void scan_slots(int64_t begin, int64_t end) const {
    for (int64_t slot = begin; slot < end; ++slot) proposals_[slot] = scan_row(free_rows_[slot]);
  }

  __attribute__((always_inline)) void scan_free_rows(int64_t count) const {
    if (thread_count_ == 1 || count * plane_.shape.column_count < kMinParallelCellCount)
      return scan_slots(0, count);
    // Threads get a copy, so that this object can stay in registers.
    const auto scan = [self = *this](int64_t begin, int64_t end) { self.scan_slots(begin, end); };
    share_among_threads(0, count, thread_count_, scan);
  }

  // Returns the row that must propose next: the displaced one, the rejected one, or kUnmatched.
  __attribute__((always_inline)) int32_t propose(int32_t row, const Proposal& proposal) {
    const auto [key, column, has_tie] = proposal;
    if (key == kMinSentinelKey<Key>) return kUnmatched;
    const Key suitor_key = suitor_keys_[column];
    const int32_t suitor_row = suitor_rows_[column];
    has_seen_tie_ |= has_tie | (key == suitor_key);
    const bool wins_tie = ties == TiePolicy::kFirst && uint32_t(row) < uint32_t(suitor_row);
    if (key + wins_tie <= suitor_key) return row;
    suitor_keys_[column] = key;
    suitor_rows_[column] = row;
    return suitor_row;
  }

  const KeyRows<V, F> plane_;
  const int thread_count_, scans_per_row_;
  Key* suitor_keys_;
  int32_t *suitor_rows_, *free_rows_;
  Proposal* proposals_;
  int64_t scan_budget_ = 16;
  int32_t started_count_ = 0;
  bool has_seen_tie_ = false;
};

}  // namespace sfocus::cpu
