#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "debug/expression/node.h"
#include "debug/expression/warp_machine.h"

namespace warpstep::debug::expression {

struct WordStep;

/// The quick way for a bool that is made of 32-bit integers and floats alone, in variables or in
/// arrays. Its values take half the room of Scalars, and its addresses are offsets from one base.
class WordEvaluator {
 public:
  /// Nothing for any other node.
  static std::optional<WordEvaluator> of(const Node& node);

  /// Keeps those of `lanes` in which an Evaluator gives true. False, with nothing done, if the
  /// machine declines, or if one of them has an index that is negative or huge.
  bool keepWhere(WarpMachine& warp, uint32_t& lanes) const;

 private:
  std::shared_ptr<const std::vector<WordStep>> steps_;
};

}  // namespace warpstep::debug::expression
