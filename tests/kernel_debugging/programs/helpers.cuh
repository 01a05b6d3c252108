#pragma once

__device__ inline int clampToByte(int value) {
  // CLAMP_COMMENT
  return value > 255 ? 255 : value;  // CLAMP
}  // CLAMP_END
