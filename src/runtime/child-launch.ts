import { checkLaunch, occupancyOf } from "../devices/index.ts";
import type { ChildLaunch, DeviceHost } from "../engine/api.ts";
import { cudaErrorByName } from "../findings/cuda-errors.ts";
import { volumeOf } from "../findings/dim3.ts";
import type { CallSite } from "./host.ts";
import type { LoadedKernel } from "./modules.ts";
import type { Runtime } from "./runtime.ts";

const REFUSED = cudaErrorByName("cudaErrorInvalidConfiguration").code;

/** Holds a launch from a kernel to the same limits as one from the host. `site` is where the host launched its ancestor. */
export function admitChild(
  runtime: Runtime,
  site: CallSite,
  { kernel, facts }: LoadedKernel,
  child: ChildLaunch,
): ReturnType<DeviceHost["admit"]> {
  const { device } = runtime.settings;
  const { grid, block, dynamicSharedBytes } = child;
  const shape = { grid, block, dynamicSharedBytes };
  const location = child.location();
  const { findings, error } = checkLaunch(
    { ...shape, kernel: { ...facts, location: kernel.location() }, location },
    device,
  );
  for (const finding of findings) runtime.ledger.add({ location, ...finding });
  if (error) return { error: REFUSED };
  runtime.launches.noteAttempt(kernel, { ...shape, facts, site });
  runtime.launches.noteRun(kernel, shape, child.parameters);
  const { blocksPerSM } = occupancyOf(device, { ...facts, blockSize: volumeOf(block), dynamicSharedBytes });
  return { residentBlocks: Math.max(blocksPerSM, 1) * device.multiprocessors };
}
