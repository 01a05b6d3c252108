#pragma once

#include <map>
#include <optional>
#include <random>
#include <string>

#include "base/error.h"
#include "base/files.h"

namespace warpstep::test {

/// Sets an environment variable of this process while it lives.
class ScopedVariable {
 public:
  ScopedVariable(std::string name, const std::optional<std::string>& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  std::string name_;
  std::optional<std::string> previous_;
};

/// Contents by relative path.
using Files = std::map<std::string, std::string>;

/// A user's folder that a test may change, with an empty cache of its own. Its path holds a space,
/// an apostrophe, a dollar, a comma and a letter outside ASCII.
class Sandbox {
 public:
  explicit Sandbox(const Files& files = {});

  const fs::path& root() const { return root_; }
  fs::path operator/(const fs::path& relative) const { return root_ / relative; }

  /// Files that start with `#!` become executable.
  void write(const Files& files) const;
  /// Every file and folder as it is now.
  Files snapshot() const;

 private:
  TemporaryFolder folder_;
  fs::path root_;
  ScopedVariable cache_;
};

/// The cause and cure of the Error that `action` throws, or "no error".
template <typename Action>
std::string errorOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return describe(error);
  }
  return "no error";
}

/// `text` with a few pieces overwritten, repeated or cut out.
std::string damaged(std::string text, std::mt19937& random);

}  // namespace warpstep::test
