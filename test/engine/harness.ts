import { requireDevice } from "../../src/devices/index.ts";
import { createGpu } from "../../src/engine/gpu.ts";
import { CHECKERS } from "../../src/findings/rule-ids.ts";
import { checkersFor } from "../../src/session/checkers.ts";

export const ORIGIN = { call: "cudaMalloc", location: () => undefined };
const dim3 = (size) => (typeof size === "number" ? [size, 1, 1] : [size[0], size[1] ?? 1, size[2] ?? 1]);

/** What a launch has where a test does not say. */
export const describeLaunch = (kernel, parameters, { grid = 1, block = 32, shared = 0, ...rest } = {}) => ({
  kernel,
  grid: dim3(grid),
  block: dim3(block),
  dynamicSharedBytes: shared,
  parameters,
  residentBlocks: 264,
  cooperative: false,
  stackBytes: 1024,
  heapBytes: 2 ** 23,
  location: () => undefined,
  ...rest,
});

/** Device memory that nothing has written. */
export const unset = (bytes) => ({ unsetBytes: bytes });

/** A virtual GPU for tests. Arguments are numbers, bigints, or typed arrays, which are copied in and back out. */
export function openGpu({ device = "h100", checks = CHECKERS, timeoutSeconds = 60, readSource } = {}) {
  const gpu = createGpu({
    device: requireDevice(device),
    debug: {},
    checkers: checkersFor(new Set(checks)),
    timeoutSeconds,
    readSource,
    isUserFile: (path) => !path.includes("/include/"),
  });

  async function launch(ptx, name, { args = [], ...rest } = {}) {
    const kernel = (typeof ptx === "string" ? gpu.load([ptx]) : ptx).kernel(name);
    const parameters = new Uint8Array(kernel.parameterBytes);
    const buffers = args.map((argument, index) => {
      const bytes =
        ArrayBuffer.isView(argument) && new Uint8Array(argument.buffer, argument.byteOffset, argument.byteLength);
      const allocation =
        typeof argument === "object" && gpu.memory.allocate("device", argument.unsetBytes ?? bytes.length, ORIGIN);
      if (bytes) {
        gpu.memory.view(allocation, 0, bytes.length).set(bytes);
        gpu.memory.markInitialised(allocation, 0, bytes.length);
      }
      const { offset, size } = kernel.parameters[index];
      parameters.set(
        new Uint8Array(BigInt64Array.of(BigInt(allocation ? allocation.address : argument)).buffer, 0, size),
        offset,
      );
      return { bytes, allocation };
    });
    const result = await gpu.launch(describeLaunch(kernel, parameters, rest));
    for (const { bytes, allocation } of buffers) {
      if (bytes) bytes.set(gpu.memory.view(allocation, 0, bytes.length));
      if (allocation) gpu.memory.free(allocation, ORIGIN);
    }
    return { ...result, counters: gpu.counters(kernel) };
  }

  return { gpu, launch };
}

/** Runs one kernel on a GPU of its own. */
export async function runKernel(ptx, name, options = {}) {
  const { device, checks, timeoutSeconds, readSource, ...launchOptions } = options;
  const { gpu, launch } = openGpu({ device, checks, timeoutSeconds, readSource });
  try {
    return { ...(await launch(ptx, name, launchOptions)), findings: gpu.findings() };
  } finally {
    await gpu.close();
  }
}
