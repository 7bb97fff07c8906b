import type { Device } from "../devices/device.ts";
import { checkArchitecture } from "../devices/launch/architecture.ts";
import type { Finding, Location } from "../findings/finding.ts";
import { runsOn, targetName } from "./architecture.ts";
import { type KernelResources, readResources } from "./cubin.ts";
import { type Image, ptxText, readFatbin } from "./fatbin.ts";
import type { Code } from "./images.ts";
import { assembleResources } from "./ptxas.ts";
import { dropInCompiler, fix, type Words } from "./words.ts";

/** Why no kernel of a fat binary can be launched. */
export interface CodeProblem {
  /** What hardware would return. Undefined when hardware could run the code and drywarp cannot. */
  error: "cudaErrorNoKernelImageForDevice" | undefined;
  finding(kernel: string, location: Location | undefined): Finding;
}

export interface DeviceCode {
  /** PTX, one module for each source file. */
  readonly modules: string[];
  readonly problem?: CodeProblem;
  /** As in `cudaFuncAttributes`: 90 for compute_90. */
  readonly ptxVersion: number;
  readonly binaryVersion: number;
  /** Without one, asking for resources runs ptxas. */
  readonly hasCubin: boolean;
  /** By mangled name. */
  resources(symbol: string): KernelResources | undefined;
}

const noPtx = (kernel: string, builtFor: string[], sm: number): Words => ({
  message: {
    en: `\`${kernel}\` was built without PTX${builtFor.length > 0 ? ` (${builtFor.join(", ")})` : ""}, and drywarp cannot run machine code`,
    zh: `\`${kernel}\` 编译时没有保留 PTX${builtFor.length > 0 ? `（${builtFor.join("、")}）` : ""}，而 drywarp 无法执行机器码`,
  },
  fixes: [
    fix(
      `add \`-gencode arch=compute_${sm},code=compute_${sm}\` for every source file; in CMake, drop \`-real\` from CUDA_ARCHITECTURES`,
      `为每个源文件加上 \`-gencode arch=compute_${sm},code=compute_${sm}\`；使用 CMake 时，去掉 CUDA_ARCHITECTURES 中的 \`-real\``,
    ),
    dropInCompiler,
  ],
});

const newestFirst = (a: Image, b: Image): number => b.sm - a.sm || b.suffix.length - a.suffix.length;

function bestFor(images: readonly Image[], kind: Image["kind"], sm: number): Image | undefined {
  return images.filter((image) => image.kind === kind && runsOn(image, sm)).sort(newestFirst)[0];
}

/** Where the device would run machine code that has no PTX of its own, the closest PTX does the same work. */
function choosePtx(images: readonly Image[], sm: number): Image | undefined {
  const all = images.filter((image) => image.kind === "ptx");
  const closest = all.sort((a, b) => Math.abs(a.sm - sm) - Math.abs(b.sm - sm))[0];
  return bestFor(images, "ptx", sm) ?? closest;
}

function findProblem(units: readonly Image[][], sm: number, device: Device): CodeProblem | undefined {
  const targets = [...new Set(units.flat().map(targetName))];
  const mismatch = sm === device.sm ? checkArchitecture({ targets }, device) : undefined;
  if (mismatch)
    return { error: "cudaErrorNoKernelImageForDevice", finding: (_, location) => ({ ...mismatch, location }) };
  if (units.every((unit) => unit.some((image) => image.kind === "ptx"))) return undefined;
  return {
    error: undefined,
    finding: (kernel, location) => ({
      rule: "unsupported",
      severity: "error",
      location,
      ...noPtx(kernel, targets, sm),
    }),
  };
}

function once<T>(make: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= make());
}

/**
 * Reads what one call of `__cudaRegisterFatBinary` hands over. After separate compilation that is the linked
 * machine code first, and then the fat binaries of the objects, which alone have PTX.
 */
export function codeOfFatbins(fatbins: readonly Uint8Array[]): Code {
  const [linked = [], ...units] = fatbins.map(readFatbin);
  return { linked, units };
}

/** With `standIn`, code that `build` made for the toolkit's oldest architecture counts as the device's own. */
export function chooseCode({ linked, units: objects }: Code, device: Device, standIn = false): DeviceCode {
  const units = objects.length > 0 ? objects : [linked];
  const oldest = Math.min(...units.flat().map((image) => image.sm));
  const sm = standIn && Number.isFinite(oldest) ? Math.max(device.sm, oldest) : device.sm;
  const ptx = units.flatMap((unit) => choosePtx(unit, sm) ?? []);
  const cubin = bestFor(linked, "cubin", sm);

  const modules = once(() => ptx.map(ptxText));
  const resources = once(() =>
    cubin
      ? readResources(cubin.contents(), sm, device.sm)
      : new Map(ptx.flatMap((image) => [...assembleResources(image, device.sm)])),
  );
  return {
    get modules() {
      return modules();
    },
    problem: findProblem(units, sm, device),
    ptxVersion: ptx[0]?.sm ?? 0,
    binaryVersion: cubin?.sm ?? sm,
    hasCubin: cubin !== undefined,
    resources: (symbol) => resources().get(symbol),
  };
}
