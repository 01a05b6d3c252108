#pragma once

#include <memory>
#include <string>
#include <vector>

#include "vgpu/machine/journal.h"
#include "vgpu/schedule/debug_shadow.h"

namespace warpstep::vgpu {

/// Runs batches of blocks on all cores, with the results that they would have in order.
///
/// Blocks write in place while journals record what each touches. A batch is kept up to the first
/// block that did not simply finish, provided that no block touched what another wrote. The rest is
/// undone, and the caller runs some blocks in order: more of them after each failure.
class Speculation {
 public:
  explicit Speculation(Grid& grid);
  Speculation(const Speculation&) = delete;
  Speculation& operator=(const Speculation&) = delete;
  ~Speculation();

  /// Runs some of the blocks from `first` up to `end`, all before them being finished, and prints
  /// their output. Returns the first that is still to run.
  uint64_t advance(uint64_t first, uint64_t end, const Marks& marks, const Observer& observer);

 private:
  struct Worker;
  struct Batch;

  void work(Worker& worker, Batch& batch);
  uint64_t settle(Batch& batch);

  Grid& grid_;
  std::vector<std::unique_ptr<Worker>> workers_;
  PageBackup backup_;
  WrittenAllocations written_;
  uint64_t batchSize_;
  uint64_t penalty_ = 1;
  /// The first block always runs in order, so that a stop there costs nothing.
  uint64_t firstToTry_ = 1;
};

}  // namespace warpstep::vgpu
