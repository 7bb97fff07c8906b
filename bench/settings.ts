/** By the name of the kernel in programs/kernels.h, what it does and its unit of work. */
export const KERNELS = {
  stream: { title: "Streaming triad", unit: "elements" },
  stencil: { title: "Guarded 5-point stencil", unit: "cells" },
  naiveProduct: { title: "Naive matrix product", unit: "multiply-adds" },
  tiledProduct: { title: "Tiled matrix product", unit: "multiply-adds" },
  sharedReduction: { title: "Shared-memory reduction", unit: "elements" },
  shuffleReduction: { title: "Shuffle reduction", unit: "elements" },
  scan: { title: "Block scan", unit: "elements" },
  histogram: { title: "Atomic histogram", unit: "elements" },
  gather: { title: "Random gather", unit: "elements" },
  collatz: { title: "Divergent integer loop", unit: "sequences" },
  pixelFft: { title: "Per-pixel FFT", unit: "pixels" },
} as const;

export type KernelName = keyof typeof KERNELS;

export interface Settings {
  kernels: KernelName[];
  /** Multiplies every problem size. */
  scale: number;
  /** Rounds of timed launches. */
  repeats: number;
  /** The share of each problem that Oclgrind is given. */
  oclgrindShare: number;
}
