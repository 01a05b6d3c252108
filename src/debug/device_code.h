#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/source_map.h"
#include "debug/model.h"

namespace warpstep::ptx {
class Module;
}

namespace warpstep::debug {

class Constants;
class ModuleMap;
class SourceFiles;

/// What a program's PTX says about its device code: which lines and functions there are, and
/// whose. It serves both devices. One thread at a time may use it.
class DeviceCode {
 public:
  struct Kernel {
    std::string symbol;    ///< Mangled.
    std::string name;      ///< Without parameters: "multiply<float>".
    SourceLine firstLine;  ///< Of its first statement; empty without line information.
  };

  /// `sourceMap` leads from folders that the debug information names to the user's.
  explicit DeviceCode(SourceMap sourceMap = {});
  DeviceCode(const DeviceCode&) = delete;
  DeviceCode& operator=(const DeviceCode&) = delete;
  ~DeviceCode();

  /// Cheap: a module is read when it is first asked about. Adding the same PTX again is harmless.
  void add(std::shared_ptr<const ptx::Module> module);

  /// Where a breakpoint at `place` stops, or nothing if the place is in no device function.
  /// A line without code moves to the next one in its function that has some; a function, or its
  /// signature, means its first statement. Names match the user's functions only.
  std::optional<SourceLine> resolve(const Place& place) const;

  /// Whether a function, named as gdb does with or without parameters, is a kernel. The host has
  /// a stub of the same name for each.
  bool isKernel(std::string_view functionName) const;
  std::vector<Kernel> kernels() const;

  /// The user's `__device__`, `__constant__` and `__managed__` variables outside functions, by
  /// their qualified names.
  std::vector<std::string> variableNames() const;

  /// Whether a thread that has arrived at this resolved line surely never arrives again: the line
  /// is in kernels' own bodies only, and in no loop.
  bool runsOncePerThread(const SourceLine& line) const;
  /// Whether the line is a kernel's own, rather than one of a function that a kernel calls.
  bool isInKernelBody(const SourceLine& line) const;

  /// The sources of the device code, as `userPath` gives them; the toolkit's too.
  std::vector<fs::path> files() const;
  /// Whether any module was compiled with -G.
  bool hasDebugInfo() const;

  /// A path from debug information, mapped, with links and dots resolved.
  fs::path userPath(const fs::path& path) const;
  /// False for the CUDA toolkit's, the compiler's and the system's headers, and for nvcc's
  /// generated files.
  bool isUserFile(const fs::path& path) const;

  const std::vector<std::unique_ptr<ModuleMap>>& modules() const { return modules_; }
  /// The details of a module, which is added if need be. They live as long as this object.
  const ModuleMap& mapOf(const std::shared_ptr<const ptx::Module>& module);

  /// Null where nothing is known of the program beyond its PTX.
  Constants* constants() const { return constants_; }
  void setConstants(Constants* constants) { constants_ = constants; }

 private:
  bool isKernelsOwn(const SourceLine& line, bool allowsLoops) const;

  Constants* constants_ = nullptr;
  std::unique_ptr<SourceFiles> sources_;
  std::vector<std::unique_ptr<ModuleMap>> modules_;
  /// Modules with the text of one of those. A launch knows its functions by their addresses.
  std::vector<std::unique_ptr<ModuleMap>> copies_;
};

}  // namespace warpstep::debug
