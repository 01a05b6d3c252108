#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/coordinates.h"
#include "ptx/body.h"

namespace warpstep::ptx {

class Module;

/// What `__launch_bounds__` and its kin ask of a kernel.
struct LaunchBounds {
  std::optional<Dim3> maxThreads;
  std::optional<Dim3> requiredThreads;
  std::optional<Dim3> requiredCluster;
  uint32_t minBlocksPerMultiprocessor = 0;
  uint32_t maxRegisters = 0;
};

/// A kernel or device function. Its address identifies it for as long as its Module lives.
class Function {
 public:
  const Module* module = nullptr;
  std::string_view name;
  Linkage linkage = Linkage::Internal;
  bool isKernel = false;
  std::vector<Variable> parameters;
  std::vector<Variable> results;
  LaunchBounds bounds;
  std::string_view bodyText;  ///< With its braces; empty where the module only declares it.

  bool isDefined() const { return !bodyText.empty(); }

  /// Parses on first use; any thread may call it. Throws Error if the text is malformed.
  const Body& body() const;

  /// The location of every `.loc`, in order, for a fraction of the cost of `body()`.
  std::vector<Location> scanLocations() const;

 private:
  mutable std::mutex parsing_;
  mutable std::unique_ptr<const Body> body_;
};

/// One PTX file. Making it reads the declarations and only skims bodies and debug sections.
/// It never changes afterwards, so threads may share it.
///
/// Limits: 2^22 registers a function, 64 levels of nesting, 2^40 bytes a variable.
class Module {
 public:
  /// Throws Error, with the line of the text, if it is not PTX.
  explicit Module(std::string text);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  std::string_view text() const { return text_; }
  /// From 1, for a view into `text()`. Counts, so it is slow.
  size_t lineOf(std::string_view part) const;

  /// `.version 9.0` is 90.
  unsigned version() const { return version_; }
  /// `.target sm_75` is 75.
  unsigned architecture() const { return architecture_; }
  /// Whether `.target` says `debug`, as it does with -G.
  bool isDebug() const { return isDebug_; }

  /// The `.file` table.
  const std::map<uint32_t, std::string>& files() const { return files_; }
  /// Empty if there is no such entry.
  std::string_view fileName(uint32_t file) const;

  /// One entry a name, in the order of first mention.
  const std::deque<Function>& functions() const { return functions_; }
  const std::deque<Variable>& variables() const { return variables_; }
  /// Null if there is none. Follows `.alias`.
  const Function* findFunction(std::string_view name) const;
  const Variable* findVariable(std::string_view name) const;

  /// The text between the braces of each `.section`, by names such as ".debug_info".
  const std::multimap<std::string_view, std::string_view>& sections() const { return sections_; }
  /// The first of that name; empty if there is none.
  std::string_view section(std::string_view name) const;

 private:
  friend class ModuleParser;

  std::string text_;
  unsigned version_ = 0;
  unsigned architecture_ = 0;
  bool isDebug_ = false;
  std::map<uint32_t, std::string> files_;
  std::deque<Function> functions_;
  std::deque<Variable> variables_;
  std::unordered_map<std::string_view, Function*> functionsByName_;
  std::unordered_map<std::string_view, Variable*> variablesByName_;
  std::multimap<std::string_view, std::string_view> sections_;
};

}  // namespace warpstep::ptx
