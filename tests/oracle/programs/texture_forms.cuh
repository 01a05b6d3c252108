#pragma once

// The forms of tex, tld4, suld, sust, txq and suq, each as a kernel of its own.

#include <cstdint>
#include <functional>
#include <vector>

constexpr unsigned kThreads = 256;

/// What one thread's instruction may read. The comments give the registers' names.
struct alignas(16) Operands {
  float position[3];  ///< x y z
  float level;
  int index[3];  ///< i j k
  unsigned layer;
  float alongX[4];   ///< dx0 to dx3
  float alongY[4];   ///< dy0 to dy3
  unsigned data[4];  ///< w0 to w3; also as h0 to h3 of 16 bits, and d0 and d1 of 64
};

template <typename Instruction>
__global__ void runForm(Instruction instruction, uint64_t object, const Operands* operands,
                        uint4* results) {
  instruction(object, operands + threadIdx.x, results + threadIdx.x);
}

struct Form {
  const char* text;
  std::function<void(uint64_t object, const Operands*, uint4* results)> launch;
  unsigned bytes = 0;  ///< Of a surface's access.
};
using Forms = std::vector<Form>;

template <typename Instruction>
Form formOf(const char* text, Instruction instruction, unsigned bytes) {
  return {text,
          [=](uint64_t object, const Operands* operands, uint4* results) {
            runForm<<<1, kThreads>>>(instruction, object, operands, results);
          },
          bytes};
}

// clang-format off
/// The result is w0 to w3, after `packing` has run.
#define PACKED_FORM(text, packing, bytes)                                                          \
  formOf(text, [] __device__(uint64_t object, const Operands* operands, uint4* result) {           \
    asm volatile("{ .reg .b64 object, d<2>; .reg .f32 x, y, z, level, dx<4>, dy<4>;"               \
                 ".reg .b32 i, j, k, layer, w<4>; .reg .b16 h<4>; .reg .pred resident;"            \
                 "mov.b64 object, %0;"                                                             \
                 "ld.v4.f32 {x, y, z, level}, [%1]; ld.v4.b32 {i, j, k, layer}, [%1+16];"          \
                 "ld.v4.f32 {dx0, dx1, dx2, dx3}, [%1+32];"                                        \
                 "ld.v4.f32 {dy0, dy1, dy2, dy3}, [%1+48];"                                        \
                 "ld.v4.b32 {w0, w1, w2, w3}, [%1+64]; ld.v4.b16 {h0, h1, h2, h3}, [%1+64];"       \
                 "ld.v2.b64 {d0, d1}, [%1+64];"                                                    \
                 text ";" packing "st.v4.b32 [%2], {w0, w1, w2, w3}; }"                            \
                 :: "l"(object), "l"(operands), "l"(result) : "memory");                           \
  }, bytes)
#define FORM(text) PACKED_FORM(text, "", 0)

#define TEXTURE(name, types, place, more) FORM(name ".v4." types " {w0,w1,w2,w3}, [object, {" place "}]" more)
#define SAMPLES(shape, place) TEXTURE("tex." shape, "f32.f32", place, "")
#define FETCHES(shape, place) TEXTURE("tex." shape, "f32.s32", place, "")
#define LEVELS(shape, place, alongX, alongY)                                                       \
  SAMPLES(shape, place), TEXTURE("tex.base." shape, "f32.f32", place, ""),                         \
  TEXTURE("tex.level." shape, "f32.f32", place, ", level"),                                        \
  TEXTURE("tex.grad." shape, "f32.f32", place, ", {" alongX "}, {" alongY "}")
#define GATHERS(shape, place)                                                                      \
  TEXTURE("tld4.r." shape, "f32.f32", place, ""), TEXTURE("tld4.g." shape, "f32.f32", place, ""),  \
  TEXTURE("tld4.b." shape, "f32.f32", place, ""), TEXTURE("tld4.a." shape, "f32.f32", place, "")

#define ACCESS(form, place, values, packing, bytes)                                                \
  PACKED_FORM("suld.b." form " {" values "}, [object, {" place "}]", packing, bytes),              \
  PACKED_FORM("sust.b." form " [object, {" place "}], {" values "}", "", bytes)
#define FROM_HALVES "mov.b32 w0, {h0, h1}; mov.b32 w1, {h2, h3};"
#define FROM_DOUBLES "mov.b64 {w0, w1}, d0; mov.b64 {w2, w3}, d1;"
#define ACCESSES_OF_ALL_SIZES(shape, overrun, place)                                               \
  ACCESS(shape ".b8." overrun, place, "h0", FROM_HALVES, 1),                                       \
  ACCESS(shape ".v2.b8." overrun, place, "h0,h1", FROM_HALVES, 2),                                 \
  ACCESS(shape ".v4.b8." overrun, place, "h0,h1,h2,h3", FROM_HALVES, 4),                           \
  ACCESS(shape ".b16." overrun, place, "h0", FROM_HALVES, 2),                                      \
  ACCESS(shape ".v2.b16." overrun, place, "h0,h1", FROM_HALVES, 4),                                \
  ACCESS(shape ".v4.b16." overrun, place, "h0,h1,h2,h3", FROM_HALVES, 8),                          \
  ACCESS(shape ".v2.b32." overrun, place, "w0,w1", "", 8),                                         \
  ACCESS(shape ".v4.b32." overrun, place, "w0,w1,w2,w3", "", 16),                                  \
  ACCESS(shape ".b64." overrun, place, "d0", FROM_DOUBLES, 8),                                     \
  ACCESS(shape ".v2.b64." overrun, place, "d0,d1", FROM_DOUBLES, 16)
#define ACCESSES(shape, place)                                                                     \
  ACCESS(shape ".b32.trap", place, "w0", "", 4), ACCESS(shape ".b32.clamp", place, "w0", "", 4),   \
  ACCESS(shape ".b32.zero", place, "w0", "", 4), ACCESSES_OF_ALL_SIZES(shape, "zero", place)
#define QUERIES(name)                                                                              \
  FORM(name ".width.b32 w0, [object]"), FORM(name ".height.b32 w0, [object]"),                     \
  FORM(name ".depth.b32 w0, [object]")
// clang-format on

/// Each form names its shape, such as ".a2d.", which says what objects it is run on.
inline Forms textureForms() {
  return {
      LEVELS("1d", "x", "dx0", "dy0"),
      LEVELS("2d", "x,y", "dx0,dx1", "dy0,dy1"),
      LEVELS("3d", "x,y,z,z", "dx0,dx1,dx2,dx3", "dy0,dy1,dy2,dy3"),
      LEVELS("a1d", "layer,x", "dx0", "dy0"),
      LEVELS("a2d", "layer,x,y,y", "dx0,dx1", "dy0,dy1"),
      LEVELS("cube", "x,y,z,z", "dx0,dx1,dx2,dx3", "dy0,dy1,dy2,dy3"),
      LEVELS("acube", "layer,x,y,z", "dx0,dx1,dx2,dx3", "dy0,dy1,dy2,dy3"),
      FETCHES("1d", "i"),
      FETCHES("2d", "i,j"),
      FETCHES("3d", "i,j,k,k"),
      FETCHES("a1d", "layer,i"),
      FETCHES("a2d", "layer,i,j,j"),
      GATHERS("2d", "x,y"),
      GATHERS("a2d", "layer,x,y,y"),
      GATHERS("cube", "x,y,z,z"),
      GATHERS("acube", "layer,x,y,z"),
      TEXTURE("tex.2d", "s32.f32", "x,y", ""),
      TEXTURE("tex.2d", "u32.f32", "x,y", ""),
      TEXTURE("tld4.r.2d", "u32.f32", "x,y", ""),
      FORM(
          "tex.2d.v4.f32.f32 {w0,w1,w2,w3}|resident, [object, {x,y}]; selp.b32 w3, 1, 0, resident"),
      QUERIES("txq"),
  };
}

inline Forms surfaceForms() {
  return {
      ACCESSES("1d", "i"),
      ACCESSES("2d", "i,j"),
      ACCESSES("3d", "i,j,k,k"),
      ACCESSES("a1d", "layer,i"),
      ACCESSES("a2d", "layer,i,j,j"),
      ACCESSES_OF_ALL_SIZES("2d", "clamp", "i,j"),
      QUERIES("suq"),
  };
}
