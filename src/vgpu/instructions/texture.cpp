// Texture objects and surface objects.

#include <algorithm>
#include <cmath>

#include "vgpu/instructions/bits.h"
#include "vgpu/instructions/opcodes.h"
#include "vgpu/instructions/sampler.h"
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
  uint8_t size;         ///< Of a surface's access.
};

/// Every step reads these, in this order, and then what is its own.
enum Read : uint8_t { Handle = 0, Layer = 2, Position = 3, Extra = 6 };

struct LaneRequest {
  LaneRequest(LaneState& lanes, const Op* op, unsigned number)
      : warp(Warp::of(lanes)),
        step(*op->step),
        lane(number),
        form(std::bit_cast<TextureForm>(op->detail)),
        sampler(warp, lane, joinWords(word(Handle), word(Handle + 1))) {}

  uint32_t word(unsigned read) const { return warp.row(step.reads[read])[lane]; }
  int32_t integer(unsigned read) const { return static_cast<int32_t>(word(read)); }
  float real(unsigned read) const { return std::bit_cast<float>(word(read)); }

  void setResults(const Texel& words) const {
    for (size_t index = 0; index < step.writes.size(); ++index) {
      warp.frameRow(step.writes[index])[lane] = words[index];
    }
  }

  /// With the layer as the third.
  std::array<int32_t, 3> wholePosition() const {
    return {integer(Position), integer(Position + 1), integer(Position + 2) + integer(Layer)};
  }

  Warp& warp;
  const Step& step;
  unsigned lane;
  TextureForm form;
  Sampler sampler;
};

float levelOfGradients(const LaneRequest& request) {
  const TextureDescriptor& texture = request.sampler.texture();
  const auto lengthAt = [&](unsigned first) {
    return std::hypot(request.real(first) * static_cast<float>(texture.width),
                      request.real(first + 1) * static_cast<float>(texture.height),
                      request.real(first + 2) * static_cast<float>(texture.depth));
  };
  return std::log2(std::max(lengthAt(Extra), lengthAt(Extra + 3)));
}

Texel lookUp(const LaneRequest& request) {
  const TexturePoint point{
      request.form.geometry,
      {request.real(Position), request.real(Position + 1), request.real(Position + 2)},
      request.word(Layer)};
  switch (request.form.lookup) {
    case Lookup::Fetch:
      return request.sampler.fetch(request.wholePosition());
    case Lookup::Gather:
      return request.sampler.gather(point, request.form.channel);
    case Lookup::Gradient:
      return request.sampler.sampleLevel(point, levelOfGradients(request));
    case Lookup::Sample:
      break;
  }
  return request.sampler.sampleLevel(point, request.real(Extra));
}

const Op* readTexture(LaneState& lanes, const Op* op) {
  for (const unsigned lane : EachLane{lanes.active}) {
    const LaneRequest request(lanes, op, lane);
    request.setResults(lookUp(request));
  }
  return op + 1;
}

/// A surface's first coordinate counts bytes. Nothing where the access is to be left out.
std::optional<uint64_t> surfaceAddress(const LaneRequest& request) {
  const TextureDescriptor& surface = request.sampler.texture();
  const int64_t rowBytes = int64_t{surface.width} * surface.channels * surface.channelBytes;
  const std::array<int64_t, 3> last = {rowBytes - request.form.size, surface.height - 1,
                                       surface.depth - 1};
  const std::array<uint64_t, 3> pitches = {1, surface.rowPitch, surface.slicePitch};
  const std::array<int32_t, 3> wanted = request.wholePosition();
  uint64_t address = surface.address;
  for (size_t axis = 0; axis < wanted.size(); ++axis) {
    const int64_t within = std::max<int64_t>(std::min<int64_t>(wanted[axis], last[axis]), 0);
    if (within != wanted[axis] && request.form.overrun == Overrun::Zero) return std::nullopt;
    if (within != wanted[axis] && request.form.overrun == Overrun::Trap) {
      throw LaneFault{
          request.lane,
          {.kind = FaultKind::Trap,
           .detail = "A surface's coordinates are out of range; the first counts bytes."}};
    }
    address += within * pitches[axis];
  }
  return address;
}

/// Loads if the step has results, else stores its extra reads.
const Op* accessSurface(LaneState& lanes, const Op* op) {
  const AccessKind kind = op->writeCount != 0 ? AccessKind::Read : AccessKind::Write;
  for (const unsigned lane : EachLane{lanes.active}) {
    const LaneRequest request(lanes, op, lane);
    Texel words{};
    for (size_t read = Extra; read < request.step.reads.size(); ++read) {
      words[read - Extra] = request.word(read);
    }
    if (const auto address = surfaceAddress(request)) {
      std::byte* texel = placeOf(request.warp, lane, *address, request.form.size, kind).bytes;
      auto* own = reinterpret_cast<std::byte*>(words.data());
      std::copy_n(kind == AccessKind::Read ? texel : own, request.form.size,
                  kind == AccessKind::Read ? own : texel);
    }
    request.setResults(words);
  }
  return op + 1;
}

/// `channel` picks the width, height or depth.
const Op* querySize(LaneState& lanes, const Op* op) {
  for (const unsigned lane : EachLane{lanes.active}) {
    const LaneRequest request(lanes, op, lane);
    const TextureDescriptor& texture = request.sampler.texture();
    request.setResults({Texel{texture.width, texture.height, texture.depth}[request.form.channel]});
  }
  return op + 1;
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
  } else {
    reads.push_back(mode == 1 ? d.read(2, Type::F32).low() : d.constant(0));
  }
  const std::vector<Slot> texel = emit(d, readTexture, std::move(reads), form, 4);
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
  form.size = length * sizeOf(type);
  const std::span<const ptx::Operand> values = d.elements(isLoad ? 0 : 1);
  require(form.size <= sizeof(Texel) && values.size() == length);
  std::vector<Slot> reads = readPlace(d, isLoad ? 1 : 0, Type::S32, form);
  if (isLoad) {
    const std::vector<Slot> words =
        emit(d, accessSurface, std::move(reads), form, rowsFor(form.size));
    for (unsigned index = 0; index < length; ++index) {
      d.writeExtended(values[index], unpackElement(d, words, index, sizeOf(type)), type);
    }
    return;
  }
  std::vector<Value> elements;
  for (const ptx::Operand& value : values) elements.push_back(d.read(value, type));
  for (const Slot word : packElements(d, elements, sizeOf(type))) reads.push_back(word);
  emit(d, accessSurface, std::move(reads), form, 0);
}

void decodeQuery(Decoder& d) {
  require(d.take("b32") && d.operand(1).parts.size() == 1);
  TextureForm form{};
  form.channel = d.takeRequired({"width", "height", "depth"});
  d.writeAll(emit(d, querySize, wordsOf({d.read(d.operand(1).parts[0], Type::U64)}), form, 1));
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
