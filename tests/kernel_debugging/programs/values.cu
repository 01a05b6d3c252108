// Kernels whose variables cover the types and storage that people use.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace physics {
enum class Phase : unsigned char { Solid, Liquid, Gas = 200 };
__constant__ float gravity[3] = {0.0f, -9.5f, 0.25f};

struct Body {
  float3 position;
  double mass;
  Phase phase;
};

__device__ float weigh(const Body& body) {
  return static_cast<float>(body.mass) * gravity[1];  // WEIGH
}
}  // namespace physics

enum Colour { Red, Green = 5, Blue = -2 };
typedef unsigned long long Ticket;

struct Flags {
  unsigned ready : 1;
  int delta : 5;
  unsigned rest : 20;
  union {
    int whole;
    unsigned char bytes[4];
  };
};

struct Shape {
  int sides;
};

struct Named {
  const char* name;
};

class Square : public Shape, public Named {
 public:
  static constexpr int kCorners = 4;
  __device__ explicit Square(float edge) : edge_(edge) {
    sides = 4;
    name = "square";
  }
  __device__ float area() const {
    return edge_ * edge_;  // AREA
  }

 private:
  float edge_;
};

struct Settings {
  int count;
  float scale;
  short offsets[3];
};

struct Node {
  int value;
  Node* next;
};

__device__ int launches = 7;
__device__ int table[2][3] = {{1, 2, 3}, {4, 5, 6}};
__managed__ int managedCount = 3;
static __device__ float hiddenScale = 1.5f;
constexpr int kLimit = 12;

__device__ float2 swapped(float2 pair) {
  float2 result = make_float2(pair.y, pair.x);
  return result;  // SWAPPED
}

__global__ void scalars(int* out) {
  const int lane = threadIdx.x;
  bool even = lane % 2 == 0;
  char letter = 'a' + lane;
  short negative = -3 - lane;
  unsigned big = 4000000000u + lane;
  long long wide = -5000000000ll - lane;
  Ticket ticket = 18000000000000000000ull;
  float tenth = 0.1f * (lane + 1);
  double third = 1.0 / 3 + lane;
  __half half = __float2half(1.5f);
  __nv_bfloat16 brain = __float2bfloat16(-2.5f);
  Colour colour = lane ? Blue : Green;
  const char* text = "hello\n";
  int& slot = out[lane];
  constexpr int width = 8;
  int unused = 9;
  int late;
  if (lane == 1) late = 41;
  slot = even + letter + negative + big + wide + ticket + tenth + third + width;  // SCALARS
  slot += __half2float(half) + __bfloat162float(brain) + colour + text[0] + kLimit;
  if (lane == 1) slot += late;
}  // SCALARS_END

__global__ void aggregates(int* out, Settings settings) {
  physics::Body body = {{1, 2, 3}, 4.5, physics::Phase::Gas};
  float4 quad = make_float4(1, 2, 3, threadIdx.x);
  int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
  Flags flags = {1, -7, 99};
  flags.whole = 0x04030201;
  Square square(3);
  Node last = {2, nullptr};
  Node first = {1, &last};
  float2 pair = swapped(make_float2(5, 6));
  float weight = physics::weigh(body) + square.area();
  out[threadIdx.x] = weight + quad.w + grid[1][threadIdx.x % 3] + flags.delta;  // AGGREGATES
  out[threadIdx.x] += first.next->value + pair.x + settings.count * settings.scale;
  out[threadIdx.x] += launches + table[1][1] + managedCount + hiddenScale;
}

__global__ void tiles(int* out) {
  __shared__ int tile[8][8];
  __shared__ int total;
  extern __shared__ float extra[];
  tile[threadIdx.y][threadIdx.x] = threadIdx.y * 10 + threadIdx.x;
  if (threadIdx.y == 0) extra[threadIdx.x] = threadIdx.x * 0.5f;
  if (threadIdx.x + threadIdx.y == 0) total = 100;
  __syncthreads();  // TILE_BARRIER
  out[threadIdx.y * 8 + threadIdx.x] = tile[threadIdx.x][threadIdx.y] + total + extra[1];  // TILE
}

__global__ void scopes(int* out) {
  int value = 1;
  for (int i = 0; i < 2; ++i) {
    int value = 10 + i;
    out[threadIdx.x] += value;  // INNER
  }
  const int factor = out[0];
  auto scale = [factor, &value](int amount) {
    return amount * factor + value;  // LAMBDA
  };
  out[threadIdx.x] = scale(value);  // OUTER
}

__global__ void changes(int* out, int count) {
  const int lane = threadIdx.x;  // CHANGES
  out += lane;
  int kind = 0;
  if (lane % 2 == 1) {
    kind = 1;
  } else if (lane == 2) {
    kind = 2;
  }
  bool found = false;
  found = lane > 1;
  int last = -1;
  while (count > 0) {
    --count;
    const int square = count * count;  // SQUARE
    last = square + lane;
    *out += last;
  }
  *out += found;  // CHANGED
}

struct Scaler {
  int factor;
  __device__ int apply(int amount) const {
    const auto scale = [this](int value) {
      return value * factor;  // CAPTURED_THIS
    };
    return scale(amount);
  }
};

__global__ void joins(int* out) {
  const int lane = threadIdx.x;
  const bool low = lane < 2, odd = lane % 2 == 1;
  int first = lane + 10;
  int second = lane + 20;
  if (lane == 3) first = second = 30;
  const int picked = odd ? first : second;
  int total = picked;
  if (low) {
    total += 100;  // JOINS_BRANCH
  }
  out[lane] = Scaler{2}.apply(total) + first + second;  // JOINS
}  // JOINS_END

__global__ void leftovers(int* out, int count) {
  int steps = threadIdx.x;  // LEFTOVERS
  count = steps + 2;
  for (;;) {
    if (++steps > count) break;
  }
  out[0] = count;
  count = count * 3;
  out[1] = 1;  // LEFTOVERS_END
}
