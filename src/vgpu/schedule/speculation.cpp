#include "vgpu/schedule/speculation.h"

#include <algorithm>

#include "vgpu/machine/interpreter.h"
#include "vgpu/schedule/thread_pool.h"

namespace warpstep::vgpu {
namespace {

constexpr uint64_t kMaxBatchSize = 2048;
constexpr size_t kMaxOutputPerCore = size_t{4} << 20;

}  // namespace

struct Speculation::Batch {
  struct Outcome {
    bool isFinished = false;
    std::string output;
  };

  uint64_t first;
  const Marks& marks;
  const Observer& observer;
  std::vector<Footprint> footprints;
  std::vector<Outcome> outcomes;
  std::atomic<uint64_t> claimed = 0;
};

struct Speculation::Worker {
  explicit Worker(Grid& grid)
      : core(grid, [this](uint64_t, std::string_view text) { print(text); }), block(core) {}

  void print(std::string_view text) {
    outputBytes += text.size();
    if (outputBytes > kMaxOutputPerCore) throw NeedsItsTurn();
    *output += text;
  }

  Core core;
  Block block;
  std::optional<Journal> journal;
  std::string* output = nullptr;
  size_t outputBytes = 0;
};

Speculation::Speculation(Grid& grid)
    : grid_(grid), workers_(grid.cores()), batchSize_(grid.cores()) {}

Speculation::~Speculation() = default;

uint64_t Speculation::advance(uint64_t first, uint64_t end, const Marks& marks,
                              const Observer& observer) {
  const uint64_t size = std::min(end - first, batchSize_);
  if (first < firstToTry_ || size < 2) return first;
  Batch batch{first, marks, observer, std::vector<Footprint>(size),
              std::vector<Batch::Outcome>(size)};
  runOnCores(workers_.size(), [&](unsigned core) {
    if (!workers_[core]) workers_[core] = std::make_unique<Worker>(grid_);
    work(*workers_[core], batch);
  });
  const uint64_t kept = settle(batch);

  if (kept == size) {
    batchSize_ = std::min(2 * batchSize_, kMaxBatchSize);
    penalty_ = std::max<uint64_t>(penalty_ / 2, 1);
  } else {
    batchSize_ = std::max<uint64_t>(kept / 2, workers_.size());
    firstToTry_ = first + kept + penalty_;
    penalty_ *= 2;
  }
  return first + kept;
}

void Speculation::work(Worker& worker, Batch& batch) {
  Journal& journal = worker.journal.emplace(backup_, written_);
  worker.core.setJournal(&journal);
  worker.outputBytes = 0;
  DebugShadow shadow(batch.marks, batch.observer);
  for (uint64_t number = 0; (number = batch.claimed++) < batch.outcomes.size();) {
    const uint64_t index = batch.first + number;
    if (grid_.isPaused(index)) return;
    Batch::Outcome& outcome = batch.outcomes[number];
    journal.recordInto(batch.footprints[number]);
    worker.output = &outcome.output;
    DebugShadow::start(worker.block, index);
    try {
      outcome.isFinished = runBlock(worker.block, shadow) == BlockHalt::Finished;
    } catch (const NeedsItsTurn&) {
      outcome.isFinished = false;
    }
    if (!outcome.isFinished) grid_.pauseBlocksFrom(index);
  }
}

/// Keeps what it can of the batch, and returns how many blocks that is.
uint64_t Speculation::settle(Batch& batch) {
  uint64_t kept = 0;
  if (!haveConflict(batch.footprints)) {
    kept = std::ranges::find(batch.outcomes, false, &Batch::Outcome::isFinished) -
           batch.outcomes.begin();
  }
  for (const Footprint& undone : std::span(batch.footprints).subspan(kept)) {
    for (const ByteSpan span : undone.writes) backup_.restore(span);
  }
  backup_.clear();
  for (const Batch::Outcome& outcome : std::span(batch.outcomes).first(kept)) {
    if (!outcome.output.empty() && grid_.request().print) grid_.request().print(outcome.output);
  }
  for (const auto& worker : workers_) {
    if (!worker || !worker->journal) continue;
    written_.insert(worker->journal->refused().begin(), worker->journal->refused().end());
  }
  return kept;
}

}  // namespace warpstep::vgpu
