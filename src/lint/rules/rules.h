#pragma once

#include "lint/rules/context.h"

namespace warpstep::lint {

void checkLostAllocations(Context& context, const Function& function);
void checkHostAccesses(Context& context, const Function& function);
void checkKernelArguments(Context& context, const Function& function);
void checkCopies(Context& context, const Function& function);
void checkLaunchShapes(Context& context, const Function& function);
void checkBarriers(Context& context, const Function& function);
void checkErrorHandling(Context& context, const Function& function);

}  // namespace warpstep::lint
