#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpstep::oracle {

/// Each form runs as one block of this many threads, each with inputs of its own.
inline constexpr size_t kThreads = 768;
/// The 64-bit words of global memory that each thread may use.
inline constexpr size_t kOwnWords = 4;
/// Of an approximate form, this many results are kept; of an exact one, a hash of all.
inline constexpr size_t kApproximateResults = 96;

struct Tolerance {
  uint64_t units = 0;
  double absolute = 0;
};

struct Form {
  std::string text;
  std::vector<std::string> inputs;   ///< Their kinds.
  std::vector<std::string> results;  ///< Their types.
  std::optional<Tolerance> tolerance;
  /// A kernel without its name. It takes the addresses of its inputs, its results and its cells:
  /// columns of kThreads values of 64 bits.
  std::string kernelBody;
};

/// Every form that forms.txt stands for.
std::vector<Form> expandForms(std::string_view text);

/// A module in which form N is the kernel "formN".
std::string moduleOf(const std::vector<Form>& forms);

/// The same on every machine.
std::vector<uint64_t> inputsOf(const Form& form);

/// A form's results as the recording has them. Which NaN a double is does not count.
std::string summarise(const Form& form, std::vector<uint64_t> results);

}  // namespace warpstep::oracle
