// Runs the texture and surface instructions on objects of every shape, format and setting, and
// prints a row for each: the object, the form and the results. With an argument, it prints every
// thread's operands and results instead, for finding out why a row differs.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <string>

#include "texture_forms.cuh"
#include "texture_objects.cuh"

/// What the hardware works out with 8 bits: levels from gradients, sRGB, filters of signed bytes.
constexpr int kCoarse = 100;
/// It filters other narrow texels at 16 bits or as halves, and rounds sums of floats its own way.
constexpr int kFine = 5;

bool showsEverything = false;

/// The last threads get edge values, those before them quarters of texels, the rest random ones.
float coordinateOf(unsigned thread, float size, bool isNormalised, Random& random) {
  const float edges[] = {0, -0.0F, 1e-40F, -1e-40F, 1e30F, -1e30F, INFINITY, -INFINITY, NAN};
  if (thread >= kThreads - 32 && random() % 2 == 0) return edges[random() % std::size(edges)];
  float texels = between(-size / 2, size * 3 / 2, random);
  if (thread >= kThreads / 2) texels = std::floor(texels * 4) / 4;
  return isNormalised ? texels / size : texels;
}

/// The level that a gradient across a cube's edge picks is the hardware's own affair.
void keepOnOneFace(Operands& point) {
  const auto faceAt = [&](const float* step, float factor) {
    std::array<float, 3> to{};
    for (int axis = 0; axis < 3; ++axis) to[axis] = point.position[axis] + factor * step[axis];
    const auto major = std::max_element(to.begin(), to.end(),
                                        [](float a, float b) { return std::abs(a) < std::abs(b); });
    return 2 * (major - to.begin()) + (*major < 0);
  };
  for (float* step : {point.alongX, point.alongY}) {
    if (faceAt(step, 1) != faceAt(step, 0)) std::fill_n(step, 3, 0);
  }
}

std::vector<Operands> samplePoints(const Shape& shape, bool isNormalised) {
  Random random(1);
  const cudaExtent texels = shape.texels(0);
  const size_t sizes[] = {texels.width, texels.height, texels.depth};
  std::vector<Operands> points(kThreads);
  for (unsigned thread = 0; thread < kThreads; ++thread) {
    Operands& point = points[thread];
    for (unsigned axis = 0; axis < 3; ++axis) {
      const float at = coordinateOf(thread, sizes[axis], isNormalised, random);
      const float direction = std::isfinite(at) ? at - (isNormalised ? 0.5F : 4) : 0.25F;
      point.position[axis] = shape.isCube() ? direction : at;
      point.index[axis] = static_cast<int>(random() % (sizes[axis] + 4)) - 2;
      point.alongX[axis] = between(-0.3F, 0.3F, random);
      point.alongY[axis] = between(-0.3F, 0.3F, random);
    }
    if (shape.isCube()) keepOnOneFace(point);
    point.level = coordinateOf(thread, 2, false, random);
    point.layer = random() % 4;
  }
  return points;
}

std::vector<uint4> run(const Form& form, uint64_t object, const std::vector<Operands>& operands) {
  std::vector<uint4> results(kThreads);
  Operands* in = onDevice(operands);
  uint4* out = onDevice(results);
  form.launch(object, in, out);
  require(cudaMemcpy(results.data(), out, kThreads * sizeof(uint4), cudaMemcpyDefault));
  require(cudaFree(in));
  require(cudaFree(out));
  return results;
}

/// With a tolerance, a row is "~", that bound and some results, all in ten-thousandths; else a
/// hash.
void printRow(const std::string& object, const Form& form, const std::vector<Operands>& operands,
              const std::vector<uint4>& results, int tolerance = 0) {
  constexpr unsigned kApproximateStride = 3;
  std::printf("%s\t%s\t", object.c_str(), form.text);
  if (showsEverything) {
    for (unsigned thread = 0; thread < results.size(); ++thread) {
      const Operands& in = operands[thread % kThreads];
      const uint4 out = results[thread];
      std::printf(
          "\n %u: %a %a %a level %a at %d %d %d layer %u along %a %a %a %a %a %a: %x %x %x %x",
          thread, in.position[0], in.position[1], in.position[2], in.level, in.index[0],
          in.index[1], in.index[2], in.layer, in.alongX[0], in.alongX[1], in.alongX[2],
          in.alongY[0], in.alongY[1], in.alongY[2], out.x, out.y, out.z, out.w);
    }
  } else if (tolerance != 0) {
    std::printf("~ %d", tolerance);
    // A gradient at an infinite point, or on a cube's edge, has no meaning.
    const unsigned threads = contains(form.text, "grad") ? kThreads / 2 : kThreads;
    for (unsigned thread = 0; thread < threads; thread += kApproximateStride) {
      float channels[4];
      std::memcpy(channels, &results[thread], sizeof channels);
      std::printf(" %.0f", channels[thread % 4] * 10000);
    }
  } else {
    unsigned hash = 0;
    for (const uint4& result : results) {
      for (const unsigned word : {result.x, result.y, result.z, result.w}) {
        hash = (hash ^ word ^ hash >> 15) * 0x9e3779b1U;
      }
    }
    std::printf("%08x", hash);
  }
  std::printf("\n");
}

std::string nameOf(const cudaTextureDesc& sampling) {
  const char* modes[] = {" wrap", " clamp", " mirror", " border"};
  std::string name = modes[sampling.addressMode[0]];
  if (sampling.normalizedCoords) name += " normalised";
  if (sampling.filterMode == cudaFilterModeLinear) name += " linear";
  if (sampling.mipmapFilterMode == cudaFilterModeLinear) name += " blended";
  if (sampling.readMode == cudaReadModeNormalizedFloat) name += " as-float";
  if (sampling.sRGB) name += " srgb";
  if (sampling.mipmapLevelBias != 0) name += " biased";
  return name;
}

/// Runs the forms for this shape whose text has one of `parts`.
void tryTexture(const std::string& name, const Shape& shape, const cudaResourceDesc& resource,
                const cudaTextureDesc& sampling, std::initializer_list<const char*> parts,
                int tolerance = 0) {
  static const Forms kForms = textureForms();
  cudaTextureObject_t texture = 0;
  require(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  const std::vector<Operands> points = samplePoints(shape, sampling.normalizedCoords);
  for (const Form& form : kForms) {
    const auto isInForm = [&](const char* part) { return contains(form.text, part); };
    if (!shape.suits(form) || std::none_of(parts.begin(), parts.end(), isInForm)) continue;
    printRow(shape.name + " " + name + nameOf(sampling), form, points, run(form, texture, points),
             tolerance);
  }
  require(cudaDestroyTextureObject(texture));
}

cudaTextureDesc samplingOf(int mode, int isNormalised, int isLinear) {
  cudaTextureDesc sampling{};
  std::fill_n(sampling.addressMode, 3, static_cast<cudaTextureAddressMode>(mode));
  sampling.normalizedCoords = isNormalised;
  sampling.filterMode = static_cast<cudaTextureFilterMode>(isLinear);
  return sampling;
}

void tryAddressing(const Shape& shape) {
  const cudaResourceDesc resource = arrayOf(shape, kFloats);
  const std::string sample = "tex." + shape.name + ".v4.f32.f32 {w0,w1,w2,w3},";
  for (int choice = 0; choice < 16; ++choice) {
    cudaTextureDesc sampling = samplingOf(choice / 4, choice / 2 % 2, choice % 2);
    std::fill_n(sampling.borderColor, 4, 0.75F);
    tryTexture("array", shape, resource, sampling, {sample.c_str(), "tld4.g", ".f32.s32"});
  }
  tryTexture("array", shape, resource, samplingOf(cudaAddressModeClamp, 1, 0), {""});
}

void tryLevels(const Shape& shape) {
  const cudaResourceDesc resource = mipmapOf(shape);
  for (int choice = 0; choice < 5; ++choice) {
    const bool isBiased = choice == 4;
    cudaTextureDesc sampling = samplingOf(cudaAddressModeWrap, 1, choice % 2);
    sampling.mipmapFilterMode = choice >= 2 ? cudaFilterModeLinear : cudaFilterModePoint;
    sampling.mipmapLevelBias = isBiased ? 0.75F : 0;
    sampling.minMipmapLevelClamp = isBiased ? 0.25F : 0;
    sampling.maxMipmapLevelClamp = isBiased ? 1.5F : 9;
    const std::string sample = "tex." + shape.name + ".v4.f32.f32 {w0,w1,w2,w3},";
    tryTexture("mipmap", shape, resource, sampling, {sample.c_str(), "tex.base", "tex.level"},
               choice == 3 ? kCoarse : 0);
    if (choice >= 2) tryTexture("mipmap", shape, resource, sampling, {"tex.grad"}, kCoarse);
  }
}

void tryFormat(const Format& format) {
  const Shape& plane = kShapes[0];
  const Shape& line = kShapes[1];
  constexpr size_t kPitch = 512;
  constexpr float kBorder[] = {0.3F, -0.62F, 0.9F, 1.5F};
  void* memory = onDevice(texelsOf(format, kPitch * plane.extent.height, 1));
  cudaResourceDesc linear{cudaResourceTypeLinear};
  linear.res.linear = {memory, format.description(), line.extent.width * format.size()};
  cudaResourceDesc pitched{cudaResourceTypePitch2D};
  pitched.res.pitch2D = {memory, format.description(), plane.extent.width, plane.extent.height,
                         kPitch};
  const cudaResourceDesc array = arrayOf(plane, format);
  const bool isFloat = format.kind == cudaChannelFormatKindFloat;
  const bool isSignedByte = format.kind == cudaChannelFormatKindSigned && format.bits == 8;
  const char* query = isFloat && format.size() == 16 ? "txq" : "none";
  for (int asFloat = 0; asFloat < (isFloat || format.bits == 32 ? 1 : 2); ++asFloat) {
    cudaTextureDesc sampling = samplingOf(cudaAddressModeBorder, 0, 0);
    std::copy_n(kBorder, 4, sampling.borderColor);
    sampling.readMode = static_cast<cudaTextureReadMode>(asFloat);
    const char* sample = isFloat || asFloat ? "tex.2d.v4.f32.f32 {w0,w1,w2,w3},"
                         : format.kind == cudaChannelFormatKindSigned ? "tex.2d.v4.s32"
                                                                      : "tex.2d.v4.u32";
    tryTexture(format.name() + " memory", line, linear, sampling, {".f32.s32", query});
    tryTexture(format.name() + " pitched", plane, pitched, sampling, {sample, query});
    tryTexture(format.name() + " array", plane, array, sampling, {sample});
    tryTexture(format.name() + " array", plane, array, sampling, {"tld4.r.2d.v4.u32"},
               isSignedByte && asFloat ? kFine : 0);
    if (!isFloat && !asFloat) continue;
    sampling.sRGB = format.kind == cudaChannelFormatKindUnsigned && format.bits == 8;
    if (sampling.sRGB)
      tryTexture(format.name() + " array", plane, array, sampling, {sample}, kCoarse);
    sampling.sRGB = 0;
    sampling.filterMode = cudaFilterModeLinear;
    tryTexture(format.name() + " array", plane, array, sampling, {sample},
               isSignedByte ? kCoarse : kFine);
  }
}

/// The larger a texture, the more bits of a normalised coordinate count.
void tryLargeSizes() {
  for (const Shape& shape : {Shape{"1d", {1000, 0, 0}},
                             {"1d", {8000, 0, 0}},
                             {"1d", {8200, 0, 0}},
                             {"1d", {20000, 0, 0}},
                             {"1d", {100000, 0, 0}},
                             {"2d", {3, 20000, 0}},
                             {"3d", {3, 3, 2000}},
                             {"3d", {3, 3, 3000}},
                             {"3d", {16000, 3, 3}},
                             {"1d", {60000, 0, 0}}}) {
    const cudaResourceDesc resource = arrayOf(shape, kFloats);
    const std::string sample = "tex." + shape.name + ".v4.f32.f32 {w0,w1,w2,w3},";
    const cudaExtent size = shape.extent;
    for (int choice = 0; choice < 4; ++choice) {
      tryTexture("array of " + std::to_string(std::max({size.width, size.height, size.depth})),
                 shape, resource, samplingOf(cudaAddressModeWrap, choice / 2, choice % 2),
                 {sample.c_str()});
    }
  }
}

/// Threads that may reach one texel store the same value, so no result depends on their order.
std::vector<Operands> surfacePlaces(const Shape& shape, const Form& form, size_t rowBytes) {
  Random random(1);
  const cudaExtent texels = shape.texels(0);
  const int bytes = std::max<int>(form.bytes, 1);
  const int sizes[] = {static_cast<int>(rowBytes) / bytes, static_cast<int>(texels.height),
                       static_cast<int>(texels.depth)};
  const int beyond = contains(form.text, "trap") ? 0 : 1;
  std::vector<Operands> places(kThreads);
  for (Operands& place : places) {
    unsigned seed = 0;
    for (unsigned axis = 0; axis < 3; ++axis) {
      place.index[axis] = static_cast<int>(random() % (sizes[axis] + 2 * beyond)) - beyond;
      if (axis == 2 && shape.name != "3d") place.index[axis] = std::max(place.index[axis], 0);
      seed = seed * 1000 + std::clamp(place.index[axis], 0, sizes[axis] - 1);
    }
    place.index[0] *= bytes;
    place.layer = place.index[2];
    std::generate_n(place.data, 4, Random(seed));
  }
  return places;
}

void trySurfaces(const Shape& shape) {
  static const Forms kForms = surfaceForms();
  for (const Form& form : kForms) {
    if (!shape.suits(form)) continue;
    const int bits = std::clamp<int>(form.bytes * 8, 8, 32);
    const Format format = {cudaChannelFormatKindUnsigned, bits, std::max<int>(form.bytes / 4, 1)};
    const cudaResourceDesc resource = arrayOf(shape, format, cudaArraySurfaceLoadStore);
    const cudaArray_t array = resource.res.array.array;
    cudaSurfaceObject_t surface = 0;
    require(cudaCreateSurfaceObject(&surface, &resource));
    const auto places = surfacePlaces(shape, form, shape.extent.width * format.size());
    Bytes stored = fill(array, shape, format);
    std::vector<uint4> results = run(form, surface, places);
    if (contains(form.text, "sust")) {
      transfer(array, format, shape.texels(0), stored, cudaMemcpyDeviceToHost);
      results.assign(stored.size() / sizeof(uint4) + 1, {});
      std::memcpy(results.data(), stored.data(), stored.size());
    }
    printRow(shape.name + " surface", form, places, results);
    require(cudaDestroySurfaceObject(surface));
    require(cudaFreeArray(array));
  }
}

int main(int argc, char**) {
  showsEverything = argc > 1;
  for (const Shape& shape : kShapes) {
    tryAddressing(shape);
    tryLevels(shape);
    if (!shape.isCube()) trySurfaces(shape);
  }
  tryLargeSizes();
  for (const auto kind :
       {cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat}) {
    for (int bits = kind == cudaChannelFormatKindFloat ? 16 : 8; bits <= 32; bits *= 2) {
      for (const int channels : {1, 2, 4}) tryFormat({kind, bits, channels});
    }
  }
}
