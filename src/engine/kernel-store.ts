import { buildStamp } from "../cache/build-stamp.ts";
import { digest, readRecord, writeRecord } from "../cache/store.ts";
import type { Dim3 } from "../findings/finding.ts";
import { LANES } from "../machine/abi.ts";
import { type CompiledKernel, mayBeIn, type Root, type Variant } from "../machine/compiled.ts";
import type { AddressSpace } from "../machine/memory.ts";
import type { GpuOptions } from "./api.ts";
import type { Plugin } from "./checker.ts";
import type { Forecast } from "./effort.ts";
import { withHelpers } from "./helper-store.ts";
import type { Job, KernelImage } from "./job.ts";
import type { ProgramKernel } from "./program.ts";
import { hasService } from "./services/index.ts";
import { hasFusedMultiplyAdd } from "./wasm-host.ts";

export interface PreparedKernel {
  kernel: ProgramKernel;
  /** All that its code depends on. */
  key: string;
  image: KernelImage;
  symbols: number;
  /** What a block of its last launch took, if that was long and had no fault. */
  forecast?: Forecast;
  /** The latest edition of its jobs. */
  lastOffered?: Job;
  /** Where its pointers into global memory may come from. */
  globalRoots: Root[];
  writtenRoots: Root[];
  /** Some come from no root, and may lead anywhere. */
  hasStrayPointers: boolean;
  hasBlindAtomics: boolean;
  usesCluster: boolean;
  /** It calls the device runtime, and so may launch kernels. */
  spawns: boolean;
  /** The site records of each worker that has run it. */
  siteTables: Set<number>;
  rowLanes: number;
  checked: boolean;
}

/** Workers know an image by its number, whichever store it is from. */
let imageCount = 0;

type Shape = Pick<Variant, "rowLanes" | "block">;
type Common = Omit<Variant, keyof Shape | "plugins" | "checked">;
type Start = Pick<PreparedKernel, "image" | "forecast">;

const nameOf = ({ block, rowLanes }: Shape): string => block + rowLanes;

function shapeOf([x, y, z]: Dim3): Shape {
  if (x % LANES === 0) return { rowLanes: LANES, block: "rows" };
  if (y === 1 && z === 1) return { rowLanes: LANES, block: "line" };
  const wholeRows = [4, 8, 16].includes(x) && (z === 1 || (x * y) % LANES === 0);
  return wholeRows ? { rowLanes: x, block: "rows" } : { rowLanes: LANES, block: "irregular" };
}

/** Compiles each kernel when it is first launched in a shape, and keeps the result in memory and on disk. */
export class KernelStore {
  private readonly prepared = new Map<ProgramKernel, Map<string, PreparedKernel>>();
  private readonly expected = new Map<string, Start>();
  private readonly common: Common;

  constructor(
    private readonly plugins: Plugin[],
    private readonly memory: Pick<AddressSpace, "table">,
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
    return this.prepared.get(kernel)?.get(nameOf(shape)) ?? this.obtain(kernel, this.variantOf(kernel, shape));
  }

  /** Loads a kernel that is likely to be launched, if the cache has it, and has V8 optimise it meanwhile. */
  async expect(key: string, forecast: Forecast | undefined): Promise<KernelImage | undefined> {
    const { withEagerTiering } = await import("./eager-tiering.ts");
    const cached = this.cached(key);
    const image = cached && this.imageOf({ ...cached, wasm: withEagerTiering(cached.wasm) });
    if (image) this.expected.set(key, { image, forecast });
    return image;
  }

  private get usesDisk(): boolean {
    return this.options.cachesKernels === true && !this.options.debug;
  }

  private cached(key: string): CompiledKernel | undefined {
    return this.usesDisk ? readRecord("kernels", digest(key)) : undefined;
  }

  private imageOf({ facts, wasm }: CompiledKernel): KernelImage {
    return { id: imageCount++, module: new WebAssembly.Module(wasm as BufferSource), facts };
  }

  private variantOf({ symbol }: ProgramKernel, shape: Shape): Variant {
    const checked = this.options.checksKernel?.(symbol) ?? true;
    const plugins = this.plugins.filter(({ upkeep }) => checked || upkeep).map(({ name }) => name);
    return { ...this.common, ...shape, checked, plugins };
  }

  private obtain(kernel: ProgramKernel, variant: Variant): PreparedKernel | Promise<PreparedKernel> {
    const key = keyOf(kernel, variant);
    const expected = this.expected.get(key);
    this.expected.delete(key);
    if (expected) return this.prepare(kernel, variant, key, expected);
    const prepare = (compiled: CompiledKernel): PreparedKernel =>
      this.prepare(kernel, variant, key, { image: this.imageOf(compiled) });
    const cached = this.cached(key);
    return cached ? prepare(cached) : this.compile(kernel, variant, key).then(prepare);
  }

  private prepare(kernel: ProgramKernel, variant: Variant, key: string, { image, forecast }: Start): PreparedKernel {
    const { program } = kernel;
    const { facts } = image;
    const accesses = facts.sites.flatMap(({ access }) => (access && mayBeIn(access, "global") ? access : []));
    const addresses = facts.symbols.map((index) => program.allocationOf(program.linked.variables[index]).address);
    const prepared = {
      kernel,
      key,
      image,
      forecast,
      symbols: this.memory.table(addresses),
      usesCluster: facts.reachesPeers || facts.sites.some(({ barrier }) => barrier?.mode.startsWith("cluster")),
      spawns: facts.sites.some(({ service }) => service?.modifiers[0] === "runtime"),
      globalRoots: [...new Set(accesses.flatMap(({ roots }) => roots))],
      writtenRoots: [...new Set(accesses.flatMap(({ kind, roots }) => (kind === "load" ? [] : roots)))],
      hasStrayPointers: accesses.some(({ roots, constant }) => !constant && roots.length === 0),
      hasBlindAtomics: accesses.some(({ blind }) => blind),
      siteTables: new Set<number>(),
      rowLanes: variant.rowLanes,
      checked: variant.checked,
    };
    this.prepared.set(kernel, (this.prepared.get(kernel) ?? new Map()).set(nameOf(variant), prepared));
    return prepared;
  }

  private async compile({ program, linked }: ProgramKernel, variant: Variant, key: string): Promise<CompiledKernel> {
    const { usesDisk } = this;
    const { debug } = this.options;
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
    if (usesDisk) writeRecord("kernels", digest(key), compiled);
    return compiled;
  }
}

const keyOf = ({ program, symbol }: ProgramKernel, variant: Variant): string =>
  JSON.stringify([buildStamp(), program.digest, symbol, variant]);
