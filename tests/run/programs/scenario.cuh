#pragma once

// A program is a list of scenarios, and its argument names the one to run.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <vector>

#define EXPECT(condition) expect((condition), #condition, __LINE__)
#define OK(call) EXPECT((call) == cudaSuccess)

inline void expect(bool holds, const char* text, int line) {
  if (holds) return;
  std::printf("line %d: %s (last error: %s)\n", line, text, cudaGetErrorName(cudaGetLastError()));
  std::exit(3);
}

struct Scenario {
  const char* name;
  void (*run)();
};

inline int runScenario(int argc, char** argv, std::initializer_list<Scenario> scenarios) {
  for (const Scenario& scenario : scenarios) {
    if (argc < 2 || std::strcmp(argv[1], scenario.name) != 0) continue;
    scenario.run();
    std::puts("done");
    return 0;
  }
  return 4;
}

template <typename Value>
Value* onDevice(const std::vector<Value>& values) {
  Value* pointer = nullptr;
  OK(cudaMalloc(&pointer, values.size() * sizeof(Value)));
  OK(cudaMemcpy(pointer, values.data(), values.size() * sizeof(Value), cudaMemcpyHostToDevice));
  return pointer;
}

template <typename Value>
std::vector<Value> onHost(const Value* pointer, size_t count) {
  std::vector<Value> values(count);
  OK(cudaMemcpy(values.data(), pointer, count * sizeof(Value), cudaMemcpyDefault));
  return values;
}
