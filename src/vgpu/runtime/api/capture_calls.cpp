#include <algorithm>
#include <set>

#include "vgpu/runtime/api_table.h"

namespace warpstep::vgpu::runtime {
namespace {

/// `cudaStreamCaptureStatus`
enum class CaptureStatus : uint32_t { None, Active, Invalidated };

void begin(Call& call, Stream& stream, uint64_t graph, CaptureMode mode) {
  require(&stream != call.context().legacyStream.get(), CudaError::StreamCaptureUnsupported,
          "the default stream cannot be captured");
  require(!stream.capture, CudaError::IllegalState, "the stream is being captured already");
  require(mode <= CaptureMode::Relaxed, "the mode is no cudaStreamCaptureMode");
  if (graph == 0) graph = call.context().graphs.add(std::make_shared<Graph>());
  stream.capture = std::make_shared<Capture>(Capture{graph, mode, call.threadSerial(), {&stream}});
}

void beginCapture(Call& call, uint64_t stream, CaptureMode mode) {
  begin(call, *streamOf(call, stream), 0, mode);
}

void beginCaptureToGraph(Call& call, uint64_t handle, uint64_t graph, Pointer<uint64_t> after,
                         uint64_t /*edgeData*/, uint64_t count, CaptureMode mode) {
  const std::shared_ptr<Stream> stream = streamOf(call, handle);
  const NodeHandles nodes = call.readWords(after, count);
  const std::shared_ptr<Graph> target = call.context().graphs.at(graph);
  for (const uint64_t node : nodes) target->at(node);
  begin(call, *stream, graph, mode);
  stream->captureFrontier = nodes;
}

/// Whether the first stream has waited for the last work of all that joined.
bool isJoined(const Capture& capture, Graph& graph) {
  std::set<uint64_t> awaited;
  for (NodeHandles open = capture.streams.front()->captureFrontier; !open.empty();) {
    const uint64_t node = open.back();
    open.pop_back();
    if (!awaited.insert(node).second) continue;
    open.insert(open.end(), graph.at(node).after.begin(), graph.at(node).after.end());
  }
  return std::ranges::all_of(capture.streams, [&](const Stream* stream) {
    return stream == nullptr || std::ranges::all_of(stream->captureFrontier, [&](uint64_t node) {
             return awaited.contains(node);
           });
  });
}

void endCapture(Call& call, uint64_t handle, Pointer<uint64_t> graph) {
  const std::shared_ptr<Stream> origin = streamOf(call, handle);
  const std::shared_ptr<Capture> capture = origin->capture;
  require(capture != nullptr, CudaError::IllegalState, "the stream is not being captured");
  require(capture->streams.front() == origin.get(), CudaError::StreamCaptureUnmatched,
          "the capture began in another stream");
  const bool wasJoined = isJoined(*capture, *call.context().graphs.at(capture->graph));
  for (Stream* stream : capture->streams) {
    if (stream == nullptr) continue;
    stream->capture.reset();
    stream->captureFrontier.clear();
  }
  call.writeIfWanted(graph, wasJoined && !capture->isInvalid ? capture->graph : 0);
  require(!capture->isInvalid, CudaError::StreamCaptureInvalidated,
          "an earlier error has spoilt the capture");
  require(wasJoined, CudaError::StreamCaptureUnjoined,
          "the first stream has not waited for the work of every other stream in the capture");
}

void isCapturing(Call& call, uint64_t stream, Pointer<CaptureStatus> status) {
  const std::shared_ptr<Capture> capture = streamOf(call, stream)->capture;
  call.write(status, !capture             ? CaptureStatus::None
                     : capture->isInvalid ? CaptureStatus::Invalidated
                                          : CaptureStatus::Active);
}

void getCaptureInfo(Call& call, uint64_t handle, Pointer<CaptureStatus> status,
                    Pointer<uint64_t> id, Pointer<uint64_t> graph, Pointer<uint64_t> nodes,
                    Pointer<uint64_t> countOrEdges, Pointer<uint64_t> laterCount) {
  isCapturing(call, handle, status);
  const std::shared_ptr<Stream> stream = streamOf(call, handle);
  if (!stream->capture) return;
  call.writeIfWanted(id, stream->capture->graph);
  if (call.cudaMajor() < 13 && call.name() == "cudaStreamGetCaptureInfo") return;
  call.writeIfWanted(graph, stream->capture->graph);
  const NodeHandles frontier = stream->captureFrontier;
  const std::string_view bytes(reinterpret_cast<const char*>(frontier.data()), frontier.size() * 8);
  const bool hasEdges = !call.name().ends_with("_v2");
  if (nodes) call.write(nodes, call.keepText(bytes));
  if (hasEdges && countOrEdges)
    call.write(countOrEdges, call.keepText(std::string(bytes.size(), 0)));
  call.writeIfWanted(hasEdges ? laterCount : countOrEdges, frontier.size());
}

void updateDependencies(Call& call, uint64_t handle, Pointer<uint64_t> nodes, uint64_t third,
                        uint64_t fourth, uint64_t fifth) {
  constexpr uint32_t kReplace = 1;
  const bool hasEdges = call.cudaMajor() >= 13 || call.name().ends_with("_v2");
  const std::shared_ptr<Stream> stream = streamOf(call, handle);
  require(stream->capture != nullptr, CudaError::IllegalState, "the stream is not being captured");
  NodeHandles& frontier = stream->captureFrontier;
  if (static_cast<uint32_t>(hasEdges ? fifth : fourth) == kReplace) frontier.clear();
  for (const uint64_t node : call.readWords(nodes, hasEdges ? fourth : third)) {
    call.context().graphs.at(stream->capture->graph)->at(node);
    if (std::ranges::count(frontier, node) == 0) frontier.push_back(node);
  }
}

void exchangeMode(Call& call, Pointer<CaptureMode> mode) {
  call.write(mode, std::exchange(call.thread().captureMode, call.read(mode)));
}

}  // namespace

void addCaptureCalls(ApiTable& table) {
  table.add("cudaStreamBeginCapture", beginCapture);
  table.add("cudaStreamBeginCaptureToGraph", beginCaptureToGraph);
  table.add("cudaStreamEndCapture", endCapture);
  table.add("cudaStreamIsCapturing", isCapturing);
  table.add(
      {"cudaStreamGetCaptureInfo", "cudaStreamGetCaptureInfo_v2", "cudaStreamGetCaptureInfo_v3"},
      getCaptureInfo);
  table.add({"cudaStreamUpdateCaptureDependencies", "cudaStreamUpdateCaptureDependencies_v2"},
            updateDependencies);
  table.add("cudaThreadExchangeStreamCaptureMode", exchangeMode, Needs::Device);
}

}  // namespace warpstep::vgpu::runtime
