#pragma once

// CUDA's rules of order: what work in a stream waits for, and what a captured stream records.

#include <memory>
#include <vector>

#include "vgpu/runtime/graph.h"
#include "vgpu/runtime/work_queue.h"

namespace warpstep::vgpu::runtime {

class Call;
struct Stream;

/// `cudaStreamCaptureMode`
enum class CaptureMode : uint32_t { Global, ThreadLocal, Relaxed };

struct Capture {
  uint64_t graph = 0;
  CaptureMode mode = CaptureMode::Global;
  uint64_t thread = 0;           ///< The serial of the one that began it.
  std::vector<Stream*> streams;  ///< The one where it began, then those that joined.
  bool isInvalid = false;
};

struct Stream {
  static constexpr uint32_t kNonBlocking = 1;

  uint32_t flags = 0;
  int priority = 0;
  uint64_t id = 0;
  Operations frontier;  ///< What its next operation waits for.

  std::shared_ptr<Capture> capture;
  NodeHandles captureFrontier;
};

struct Event {
  static constexpr uint32_t kDisableTiming = 2;

  uint32_t flags = 0;
  Operations marker;  ///< Empty until it is recorded.

  std::weak_ptr<Capture> capture;
  NodeHandles captured;
};

/// Also knows null and the two special handles. Throws CallFailure for an unknown one.
std::shared_ptr<Stream> streamOf(Call& call, uint64_t handle);
/// Queues a task, or records it if the stream is captured. Tasks that need the calling thread have
/// run when it returns.
void enqueue(Call& call, Stream& stream, Task task);
/// Runs a task in the default stream and synchronises with it.
void runNow(Call& call, Task task);

/// What must end before the stream counts as idle. Throws CallFailure while it is captured.
Operations outstandingWork(Call& call, Stream& stream);
void recordEvent(Call& call, Stream& stream, Event& event);
void awaitEvent(Call& call, Stream& stream, const Event& event);

/// Adds a node to the graph of a captured stream.
void captureNode(Call& call, Stream& stream, Node node);
/// Spoils the captures that forbid a call such as cudaMalloc, and throws if there were any.
void forbidDuringCapture(Call& call, bool evenIfRelaxed = false);

}  // namespace warpstep::vgpu::runtime
