#include "vgpu/runtime/api_table.h"

namespace warpstep::vgpu::runtime {
namespace {

/// A real card drops its work when the program ends. Waiting a little brings a last kernel's fault
/// to light, while a kernel that never ends still lets the program go.
constexpr std::chrono::seconds kWaitAtExit{5};

void registerBinary(Call& call, uint64_t wrapper) {
  call.session().registry.addBinary(wrapper);
  call.session().code.forget();
  call.result = wrapper;
}

void finishBinary(Call& call, uint64_t binary) {
  const auto& onModule = call.session().options.onModule;
  if (!onModule) return;
  const Program::Modules modules = call.session().registry.modules(binary, call.channel());
  call.unlocked([&] {
    for (const std::shared_ptr<const ptx::Module>& module : modules) onModule(module);
  });
}

void unregisterBinary(Call& call, uint64_t binary) {
  Session& session = call.session();
  session.registry.removeBinary(binary);
  if (session.hasAbandonedWork) return;
  bool isIdle = false;
  call.unlocked([&] {
    isIdle = session.device.queue().awaitAll(kWaitAtExit);
    if (isIdle || !session.options.onNote) return;
    session.options.onNote("the program ends while the GPU is still at work for it");
  });
  session.hasAbandonedWork = !isIdle;
}

void registerKernel(Call& call, uint64_t binary, uint64_t function, uint64_t /*unused*/,
                    Pointer<char> name) {
  call.session().registry.addKernel(binary, function, call.readText(name));
}

void registerVariable(Call& call, uint64_t binary, uint64_t variable, uint64_t /*unused*/,
                      Pointer<char> name) {
  call.session().registry.addVariable(binary, variable, call.readText(name));
}

void registerManagedVariable(Call& call, uint64_t binary, uint64_t pointer, uint64_t /*unused*/,
                             Pointer<char> name) {
  call.session().registry.addManagedVariable(binary, pointer, call.readText(name));
}

/// Host code calls it before it first touches a `__managed__` variable.
void initialiseModule(Call& call, uint64_t binary) {
  call.session().registry.load(binary, call.channel(), call.device());
  call.result = 1;
}

/// A `cudaKernel_t` or `cudaFunction_t` is the host function's address here.
void getKernel(Call& call, Pointer<uint64_t> kernel, uint64_t function) {
  call.write(kernel, function);
}

}  // namespace

void addRegistrationCalls(ApiTable& table) {
  table.add("__cudaRegisterFatBinary", registerBinary, Needs::Nothing);
  table.add("__cudaRegisterFatBinaryEnd", finishBinary, Needs::Nothing);
  table.add("__cudaUnregisterFatBinary", unregisterBinary, Needs::Nothing);
  table.add("__cudaRegisterFunction", registerKernel, Needs::Nothing);
  table.add("__cudaRegisterVar", registerVariable, Needs::Nothing);
  table.add("__cudaRegisterManagedVar", registerManagedVariable, Needs::Nothing);
  table.add("__cudaInitModule", initialiseModule, Needs::Device);
  table.add("__cudaGetKernel", getKernel, Needs::Nothing);
  table.add({"cudaGetKernel", "cudaGetFuncBySymbol"}, getKernel);
}

}  // namespace warpstep::vgpu::runtime
