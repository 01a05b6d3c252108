import type { Dim3, GpuThread } from './protocol';

export function countOf([x, y, z]: Dim3): number {
  return x * y * z;
}

/** CUDA's order within `size`: x runs fastest. */
export function indexOf([x, y, z]: Dim3, size: Dim3): number {
  return (z * size[1] + y) * size[0] + x;
}

export function positionAt(index: number, [x, y]: Dim3): Dim3 {
  return [index % x, Math.floor(index / x) % y, Math.floor(index / x / y)];
}

/** "(3,2,0)" */
export function positionText(position: Dim3): string {
  return `(${position.join(',')})`;
}

export function threadText({ block, thread }: GpuThread): string {
  return `block ${positionText(block)} thread ${positionText(thread)}`;
}

/** "64 × 64", without trailing ones. */
export function sizeText(size: Dim3): string {
  return size.slice(0, Math.max(1, size.findLastIndex((extent) => extent > 1) + 1)).join(' × ');
}
