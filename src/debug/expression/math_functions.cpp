#include "debug/expression/math_functions.h"

#include <cmath>

namespace warpstep::debug::expression {
namespace {

constexpr MathFunction kFunctions[] = {
    {"isnan", 1, true, [](double x, double) -> double { return std::isnan(x); }},
    {"isinf", 1, true, [](double x, double) -> double { return std::isinf(x); }},
    {"isfinite", 1, true, [](double x, double) -> double { return std::isfinite(x); }},
    {"signbit", 1, true, [](double x, double) -> double { return std::signbit(x); }},
    {"fabs", 1, false, [](double x, double) { return std::fabs(x); }},
    {"sqrt", 1, false, [](double x, double) { return std::sqrt(x); }},
    {"rsqrt", 1, false, [](double x, double) { return 1 / std::sqrt(x); }},
    {"floor", 1, false, [](double x, double) { return std::floor(x); }},
    {"ceil", 1, false, [](double x, double) { return std::ceil(x); }},
    {"round", 1, false, [](double x, double) { return std::round(x); }},
    {"trunc", 1, false, [](double x, double) { return std::trunc(x); }},
    {"exp", 1, false, [](double x, double) { return std::exp(x); }},
    {"log", 1, false, [](double x, double) { return std::log(x); }},
    {"log2", 1, false, [](double x, double) { return std::log2(x); }},
    {"sin", 1, false, [](double x, double) { return std::sin(x); }},
    {"cos", 1, false, [](double x, double) { return std::cos(x); }},
    {"tan", 1, false, [](double x, double) { return std::tan(x); }},
    {"tanh", 1, false, [](double x, double) { return std::tanh(x); }},
    {"fmin", 2, false, [](double x, double y) { return std::fmin(x, y); }},
    {"fmax", 2, false, [](double x, double y) { return std::fmax(x, y); }},
    {"fmod", 2, false, [](double x, double y) { return std::fmod(x, y); }},
    {"pow", 2, false, [](double x, double y) { return std::pow(x, y); }},
    {"atan2", 2, false, [](double x, double y) { return std::atan2(x, y); }},
};

}  // namespace

std::span<const MathFunction> mathFunctions() {
  return kFunctions;
}

}  // namespace warpstep::debug::expression
