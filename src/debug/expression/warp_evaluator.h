#pragma once

#include <memory>
#include <optional>

#include "debug/expression/word_evaluator.h"

namespace warpstep::debug::expression {

struct WarpStep;

/// A bool, compiled to steps that each work on a whole warp. Threads may share it.
class WarpEvaluator {
 public:
  /// The node must outlive it.
  explicit WarpEvaluator(const Node& node);

  /// Those of `lanes` in which an Evaluator gives true. Throws if that would in any of them.
  uint32_t lanesWhere(WarpMachine& warp, uint32_t lanes) const;

 private:
  std::optional<WordEvaluator> quick_;
  std::shared_ptr<const WarpStep> root_;
};

}  // namespace warpstep::debug::expression
