// Texture objects and surface objects.

#include <algorithm>
#include <cmath>

#include "vgpu/instructions/bits.h"
#include "vgpu/instructions/opcodes.h"
#include "vgpu/instructions/sampler.h"
#include "vgpu/instructions/vector_units.h"
#include "vgpu/machine/lane_memory.h"

namespace warpstep::vgpu {
namespace {

enum class Lookup : uint8_t { Sample, Fetch, Gradient, Gather };
enum class Overrun : uint8_t { Trap, Clamp, Zero };

/// The `detail` of these steps.
struct TextureForm {
  Geometry geometry : 2;
  Lookup lookup : 2;
  Overrun overrun : 2;
  uint8_t channel : 2;  ///< To gather.
  bool isLayered : 1;
  bool hasLevel : 1;  ///< Given, or from gradients. Only then does the bias count.
  uint8_t size : 6;   ///< Of a surface's access.
};

/// Every step reads these, in this order, and then what is its own.
enum Read : uint8_t { Handle = 0, Layer = 2, Position = 3, Extra = 6 };

/// The lanes of an op that use the same object.
struct Request {
  Request(Warp& running, const Op* op, LaneMask alike, uint64_t handle)
      : warp(running),
        step(*op->step),
        lanes(alike),
        form(std::bit_cast<TextureForm>(op->detail)),
        sampler(warp, lanes, handle) {}

  const Row& row(unsigned read) const { return warp.row(step.reads[read]); }

  Warp& warp;
  const Step& step;
  LaneMask lanes;
  TextureForm form;
  Sampler sampler;
};

template <void (*Meaning)(const Request&, Texels&)>
const Op* forEachObject(LaneState& lanes, const Op* op) {
  Warp& warp = Warp::of(lanes);
  const Row& lows = warp.row(op->slots[op->writeCount + Handle]);
  const Row& highs = warp.row(op->slots[op->writeCount + Handle + 1]);
  for (LaneMask rest = warp.active; rest != 0;) {
    const auto [low, high] = std::pair(lows[firstLane(rest)], highs[firstLane(rest)]);
    Row isAlike;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      isAlike[lane] = predicate(((lows[lane] ^ low) | (highs[lane] ^ high)) == 0) &
                      predicate((rest & kLaneBits[lane]) != 0);
    }
    const Request request(warp, op, trueLanes(isAlike), joinWords(low, high));
    Texels results;
    Meaning(request, results);
    for (unsigned word = 0; word < op->writeCount; ++word) {
      copyLanes(warp.frameRow(op->slots[word]), results[word], isAlike);
    }
    rest &= ~request.lanes;
  }
  return op + 1;
}

using Vector = std::array<float, 3>;

/// As the hardware estimates it.
float lengthOf(Vector vector) {
  for (float& part : vector) part = std::isnan(part) ? 0 : std::abs(part);
  std::ranges::sort(vector);
  return vector[2] + vector[1] * 11 / 32 + vector[0] / 4;
}

Vector vectorAt(const Request& request, unsigned firstRead, unsigned lane) {
  return std::bit_cast<Vector>(std::array{request.row(firstRead)[lane],
                                          request.row(firstRead + 1)[lane],
                                          request.row(firstRead + 2)[lane]});
}

Vector sumOf(Vector first, const Vector& second, float factor = 1) {
  for (size_t axis = 0; axis < first.size(); ++axis) first[axis] += factor * second[axis];
  return first;
}

Vector onUnitCube(const Vector& direction) {
  return sumOf(
      {}, direction,
      0.5F / std::max({std::abs(direction[0]), std::abs(direction[1]), std::abs(direction[2])}));
}

/// A gradient in texels.
Vector stepOf(const Request& request, unsigned firstRead, unsigned lane) {
  const TextureDescriptor& texture = request.sampler.texture();
  const auto [width, height, depth] =
      Vector{static_cast<float>(texture.width), static_cast<float>(texture.height),
             static_cast<float>(texture.depth)};
  const Vector step = vectorAt(request, firstRead, lane);
  if (request.form.geometry == Geometry::Cube) {
    const Vector from = vectorAt(request, Position, lane);
    return sumOf({}, sumOf(onUnitCube(sumOf(from, step)), onUnitCube(from), -1), width);
  }
  return {step[0] * width, step[1] * height, step[2] * depth};
}

/// The hardware takes the longest of a pixel's sides and, scaled, its diagonals.
float levelOfGradients(const Request& request, unsigned lane) {
  constexpr float kDiagonalShare = 11.0F / 16;
  const Vector across = stepOf(request, Extra, lane);
  const Vector down = stepOf(request, Extra + 3, lane);
  return std::log2(
      std::max({lengthOf(across), lengthOf(down), kDiagonalShare * lengthOf(sumOf(across, down)),
                kDiagonalShare * lengthOf(sumOf(across, down, -1))}));
}

Levels levelsOf(const Request& request) {
  Levels levels{};
  const TextureDescriptor& texture = request.sampler.texture();
  if (!request.form.hasLevel || texture.nextLevel == 0) return levels;
  for (const unsigned lane : EachLane{request.lanes}) {
    const float level = request.form.lookup == Lookup::Gradient
                            ? levelOfGradients(request, lane)
                            : std::bit_cast<float>(request.row(Extra)[lane]);
    levels[lane] = texture.levelBias;
    if (!std::isnan(level)) levels[lane] += std::trunc(level * kWeightSteps) / kWeightSteps;
  }
  return levels;
}

/// Of whole coordinates, the layer is the third.
const Row& sliceOf(const Request& request) {
  return request.row(request.form.geometry == Geometry::Volume ? Position + 2 : Layer);
}

void readTexture(const Request& request, Texels& texels) {
  const Sampler& sampler = request.sampler;
  if (request.form.lookup == Lookup::Fetch) {
    if (request.form.geometry == Geometry::Line && !request.form.isLayered &&
        !sampler.texture().isLinearMemory) {
      texels = {};  // As a card's tex1Dfetch of an array.
      return;
    }
    sampler.fetch(request.row(Position), request.row(Position + 1), sliceOf(request),
                  /*hasBorder=*/false, texels);
    return;
  }
  TexturePoints points;
  for (unsigned axis = 0; axis < 3; ++axis)
    copyRow(points.position[axis], request.row(Position + axis));
  copyRow(points.layer, request.row(Layer));
  points.geometry = request.form.geometry;
  // The hardware reads a plain line as a plane at y = 0, where half of a filter lies on the border.
  if (points.geometry == Geometry::Line && !request.form.isLayered &&
      sampler.texture().addressModes[1] == AddressMode::Border) {
    points.geometry = Geometry::Plane;
  }
  if (request.form.lookup == Lookup::Gather) {
    sampler.gather(points, request.form.channel, texels);
    return;
  }
  sampler.sampleLevels(points, levelsOf(request), texels);
}

/// A surface's first coordinate counts bytes. Nothing where the access is to be left out.
std::optional<uint64_t> surfaceAddress(const Request& request, unsigned lane) {
  const TextureDescriptor& surface = request.sampler.texture();
  const int64_t rowBytes = int64_t{surface.width} * surface.channels * surface.channelBytes;
  const std::array<int64_t, 3> last = {rowBytes - request.form.size, surface.height - 1,
                                       surface.depth - 1};
  const std::array<uint64_t, 3> pitches = {1, surface.rowPitch, surface.slicePitch};
  const auto wanted = std::bit_cast<std::array<int32_t, 3>>(std::array{
      request.row(Position)[lane], request.row(Position + 1)[lane], sliceOf(request)[lane]});
  uint64_t address = surface.address;
  for (size_t axis = 0; axis < wanted.size(); ++axis) {
    const int64_t within = std::max<int64_t>(std::min<int64_t>(wanted[axis], last[axis]), 0);
    if (within != wanted[axis] && request.form.overrun == Overrun::Zero) return std::nullopt;
    if (within != wanted[axis] && request.form.overrun == Overrun::Trap) {
      throw LaneFault{
          lane,
          {.kind = FaultKind::Trap,
           .detail = "A surface's coordinates are out of range; the first counts bytes."}};
    }
    address += within * pitches[axis];
  }
  return address;
}

/// Loads if the step has results, else stores its extra reads.
void accessSurface(const Request& request, Texels& results) {
  const AccessKind kind = request.step.writes.empty() ? AccessKind::Write : AccessKind::Read;
  for (const unsigned lane : EachLane{request.lanes}) {
    std::array<uint32_t, 4> words{};
    for (size_t read = Extra; read < request.step.reads.size(); ++read) {
      words[read - Extra] = request.row(read)[lane];
    }
    if (const auto address = surfaceAddress(request, lane)) {
      std::byte* texel = placeOf(request.warp, lane, *address, request.form.size, kind).bytes;
      auto* own = reinterpret_cast<std::byte*>(words.data());
      std::copy_n(kind == AccessKind::Read ? texel : own, request.form.size,
                  kind == AccessKind::Read ? own : texel);
    }
    for (size_t word = 0; word < words.size(); ++word) results[word][lane] = words[word];
  }
}

/// `channel` picks the width, height or depth.
void querySize(const Request& request, Texels& results) {
  results = {};
  results[0].fill(request.sampler.texture().reportedSize[request.form.channel]);
}

/// The first `count` of a vector's words, and zeros up to three.
void appendAxes(const Decoder& d, std::span<const ptx::Operand> parts, size_t count, Type type,
                std::vector<Slot>& reads) {
  require(parts.size() >= count);
  for (size_t axis = 0; axis < 3; ++axis) {
    reads.push_back(axis < count ? d.read(parts[axis], type).low() : d.constant(0));
  }
}

size_t axesOf(Geometry geometry) {
  return std::min<size_t>(static_cast<size_t>(geometry) + 1, 3);
}

/// Takes the geometry into `form`, and reads the operand `[handle, {layer, coordinates}]`.
std::vector<Slot> readPlace(Decoder& d, size_t operand, Type coordinateType, TextureForm& form) {
  const unsigned choice = d.takeRequired({"1d", "2d", "3d", "cube", "a1d", "a2d", "a3d", "acube"});
  form.geometry = static_cast<Geometry>(choice % 4);
  const bool isLayered = choice >= 4;
  form.isLayered = isLayered;
  const std::vector<ptx::Operand>& parts = d.operand(operand).parts;
  require(parts.size() == 2);
  const std::span<const ptx::Operand> coordinates =
      parts[1].parts.empty() ? std::span(&parts[1], 1) : std::span(parts[1].parts);
  std::vector<Slot> reads = wordsOf(
      {d.read(parts[0], Type::U64), isLayered ? d.read(coordinates[0], Type::U32) : d.constant(0)});
  appendAxes(d, coordinates.subspan(isLayered ? 1 : 0), axesOf(form.geometry), coordinateType,
             reads);
  return reads;
}

std::vector<Slot> emit(Decoder& d, Handler run, std::vector<Slot> reads, TextureForm form,
                       unsigned words) {
  return d.builder().addWithResults(
      {.run = run, .reads = std::move(reads), .detail = std::bit_cast<uint16_t>(form)}, words);
}

/// `tex` and `tld4`.
void decodeTexture(Decoder& d) {
  require(d.takeVectorLength() == 4 && sizeOf(d.takeType()) == 4);
  const Type coordinateType = d.takeType();
  TextureForm form{};
  std::vector<Slot> reads = readPlace(d, 1, coordinateType, form);
  const unsigned mode = d.takeOneOf({"base", "level", "grad"}).value_or(0);
  require(d.operandCount() == 2 + mode);
  form.hasLevel = mode != 0;
  if (d.name() == "tld4") {
    form.lookup = Lookup::Gather;
    form.channel = d.takeRequired({"r", "g", "b", "a"});
  } else if (!isFloat(coordinateType)) {
    form.lookup = Lookup::Fetch;
  } else if (mode == 2) {
    form.lookup = Lookup::Gradient;
    for (const size_t operand : {2, 3}) {
      appendAxes(d, d.elements(operand), axesOf(form.geometry), Type::F32, reads);
    }
  } else if (mode == 1) {
    reads.push_back(d.read(2, Type::F32).low());
  }
  const Handler run = vectorised<forEachObject<readTexture>>(d.builder().options().vectors);
  const std::vector<Slot> texel = emit(d, run, std::move(reads), form, 4);
  if (d.operand(0).kind != ptx::Operand::Kind::Pair) {
    d.writeAll(texel);
    return;
  }
  // The predicate says whether the texel is resident, and all are.
  const std::vector<ptx::Operand>& targets = d.operand(0).parts[0].parts;
  require(targets.size() == texel.size());
  for (size_t channel = 0; channel < texel.size(); ++channel)
    d.write(targets[channel], texel[channel]);
  d.write(d.operand(0).parts[1], d.constant(kTrue));
}

/// `suld` and `sust`.
void decodeSurface(Decoder& d) {
  require(d.take("b"));
  d.takeOneOf({"ca", "cg", "cs", "cv", "wb", "wt"});
  const bool isLoad = d.name() == "suld";
  const unsigned length = d.takeVectorLength();
  const Type type = d.takeType();
  TextureForm form{};
  form.overrun = static_cast<Overrun>(d.takeRequired({"trap", "clamp", "zero"}));
  const unsigned size = length * sizeOf(type);
  form.size = size;
  const std::span<const ptx::Operand> values = d.elements(isLoad ? 0 : 1);
  require(size <= sizeof(Texels) / kWarpSize && values.size() == length);
  std::vector<Slot> reads = readPlace(d, isLoad ? 1 : 0, Type::S32, form);
  if (isLoad) {
    const std::vector<Slot> words =
        emit(d, forEachObject<accessSurface>, std::move(reads), form, rowsFor(form.size));
    for (unsigned index = 0; index < length; ++index) {
      d.writeExtended(values[index], unpackElement(d, words, index, sizeOf(type)), type);
    }
    return;
  }
  std::vector<Value> elements;
  for (const ptx::Operand& value : values) elements.push_back(d.read(value, type));
  for (const Slot word : packElements(d, elements, sizeOf(type))) reads.push_back(word);
  emit(d, forEachObject<accessSurface>, std::move(reads), form, 0);
}

void decodeQuery(Decoder& d) {
  require(d.take("b32") && d.operand(1).parts.size() == 1);
  TextureForm form{};
  form.channel = d.takeRequired({"width", "height", "depth"});
  d.writeAll(emit(d, forEachObject<querySize>, wordsOf({d.read(d.operand(1).parts[0], Type::U64)}),
                  form, 1));
}

constexpr Opcode kOpcodes[] = {
    {"tex", decodeTexture},  {"tld4", decodeTexture}, {"suld", decodeSurface},
    {"sust", decodeSurface}, {"txq", decodeQuery},    {"suq", decodeQuery},
};

}  // namespace

std::span<const Opcode> textureOpcodes() {
  return kOpcodes;
}

}  // namespace warpstep::vgpu
