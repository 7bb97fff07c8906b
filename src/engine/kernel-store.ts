import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { digest, readRecord, writeRecord } from "../cache/store.ts";
import type { Dim3 } from "../findings/finding.ts";
import { LANES } from "../machine/abi.ts";
import { type CompiledKernel, mayBeIn, type Root, type Variant } from "../machine/compiled.ts";
import type { GpuOptions } from "./api.ts";
import type { Plugin } from "./checker.ts";
import { withHelpers } from "./helper-store.ts";
import type { KernelImage } from "./job.ts";
import type { ProgramKernel } from "./program.ts";
import { hasService } from "./services/index.ts";
import { hasFusedMultiplyAdd } from "./wasm-host.ts";

export interface PreparedKernel {
  kernel: ProgramKernel;
  image: KernelImage;
  /** Where its pointers into global memory may come from. */
  globalRoots: Root[];
  writtenRoots: Root[];
  usesCluster: boolean;
  /** It calls the device runtime, and so may launch kernels. */
  spawns: boolean;
  /** The site records of each worker that has run it. */
  siteTables: Set<number>;
  rowLanes: number;
  checked: boolean;
  /** For each plugin, whether it has a part in this kernel. */
  involves: boolean[];
}

type Common = Omit<Variant, "rowLanes" | "block" | "plugins" | "checked">;

function shapeOf([x, y, z]: Dim3): Pick<Variant, "rowLanes" | "block"> {
  if (x % LANES === 0) return { rowLanes: LANES, block: "rows" };
  if (y === 1 && z === 1) return { rowLanes: LANES, block: "line" };
  const wholeRows = [4, 8, 16].includes(x) && (z === 1 || (x * y) % LANES === 0);
  return wholeRows ? { rowLanes: x, block: "rows" } : { rowLanes: LANES, block: "irregular" };
}

/** Compiles each kernel when it is first launched in a shape, and keeps the result in memory and on disk. */
export class KernelStore {
  private readonly prepared = new Map<ProgramKernel, Map<string, PreparedKernel>>();
  private readonly common: Common;
  private count = 0;

  constructor(
    private readonly plugins: Plugin[],
    private readonly options: Pick<GpuOptions, "cachesKernels" | "checksKernel" | "debug">,
  ) {
    const debug = options.debug !== undefined;
    this.common = { fusedMultiplyAdd: hasFusedMultiplyAdd(), debug };
  }

  variantsOf(kernel: ProgramKernel): PreparedKernel[] {
    return [...(this.prepared.get(kernel)?.values() ?? [])];
  }

  kernels(): ProgramKernel[] {
    return [...this.prepared.keys()];
  }

  get(kernel: ProgramKernel, block: Dim3): PreparedKernel | Promise<PreparedKernel> {
    const shape = shapeOf(block);
    const key = shape.block + shape.rowLanes;
    return this.prepared.get(kernel)?.get(key) ?? this.prepare(kernel, key, this.variantOf(kernel, shape));
  }

  private variantOf({ symbol }: ProgramKernel, shape: Pick<Variant, "rowLanes" | "block">): Variant {
    const checked = this.options.checksKernel?.(symbol) ?? true;
    const plugins = this.plugins.filter(({ upkeep }) => checked || upkeep).map(({ name }) => name);
    return { ...this.common, ...shape, checked, plugins };
  }

  private async prepare(kernel: ProgramKernel, key: string, variant: Variant): Promise<PreparedKernel> {
    const { program } = kernel;
    const { facts, wasm } = await this.compiled(kernel, variant);
    const accesses = facts.sites.flatMap(({ access }) => (access && mayBeIn(access, "global") ? access : []));
    const image: KernelImage = {
      id: this.count++,
      module: new WebAssembly.Module(wasm as BufferSource),
      facts,
      symbols: facts.symbols.map((index) => program.allocationOf(program.linked.variables[index]).address),
    };
    const prepared = {
      kernel,
      image,
      usesCluster: facts.reachesPeers || facts.sites.some(({ barrier }) => barrier?.mode.startsWith("cluster")),
      spawns: facts.sites.some(({ service }) => service?.modifiers[0] === "runtime"),
      globalRoots: [...new Set(accesses.flatMap(({ roots }) => roots))],
      writtenRoots: [...new Set(accesses.flatMap(({ kind, roots }) => (kind === "load" ? [] : roots)))],
      siteTables: new Set<number>(),
      rowLanes: variant.rowLanes,
      checked: variant.checked,
      involves: this.plugins.map(({ name }) => name in facts.plugins),
    };
    this.prepared.set(kernel, (this.prepared.get(kernel) ?? new Map()).set(key, prepared));
    return prepared;
  }

  private async compiled({ program, linked, symbol }: ProgramKernel, variant: Variant): Promise<CompiledKernel> {
    const userFiles = program.linked.modules.flatMap(({ files }) => [...files.values()].filter(program.isUserFile));
    const identity = JSON.stringify([buildStamp(), process.version, program.digest, symbol, variant, userFiles]);
    const key = digest(identity);
    const { cachesKernels, debug } = this.options;
    const usesDisk = cachesKernels === true && !debug;
    const cached = usesDisk ? readRecord<CompiledKernel>("kernels", key) : undefined;
    if (cached) return cached;
    const [{ compileKernel }, ...codes] = await Promise.all([
      import("../compiler/compile.ts"),
      ...this.plugins.flatMap(({ code, upkeep }) => (variant.checked ? code() : (upkeep?.() ?? []))),
    ]);
    const compiled = withHelpers(JSON.stringify([buildStamp(), variant]), usesDisk, (library) =>
      compileKernel(program.linked, linked, variant, {
        isUserFile: program.isUserFile,
        hasService,
        instrumenters: codes.map(({ instrument }) => instrument),
        library,
        ...debug,
      }),
    );
    if (usesDisk) writeRecord("kernels", key, compiled);
    return compiled;
  }
}

/** Changes with every build and every installation of drywarp. */
function buildStamp(): string {
  const path = fileURLToPath(import.meta.url);
  return `${path} ${statSync(path).ctimeMs}`;
}
