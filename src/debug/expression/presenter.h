#pragma once

#include <memory>
#include <string>
#include <vector>

#include "debug/expression/object.h"
#include "debug/model.h"

namespace warpstep::debug::expression {

/// Turns objects into Variables whose children are read when they are asked for.
class Presenter {
 public:
  /// `types` owns whichever of the objects' types nothing else does.
  Presenter(std::shared_ptr<const Machine> machine, std::shared_ptr<const void> types)
      : machine_(std::move(machine)), types_(std::move(types)) {}

  Variable present(const std::string& name, const std::string& expression,
                   const Object& object) const;

 private:
  size_t countChildren(const Object& object) const;
  Variable child(const Object& parent, const std::string& expression, size_t index) const;

  std::shared_ptr<const Machine> machine_;
  std::shared_ptr<const void> types_;
};

}  // namespace warpstep::debug::expression
