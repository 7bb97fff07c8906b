import { createHash } from "node:crypto";
import { isDynamicShared, layOutParameters, userLocations } from "../compiler/front/kernel-scope.ts";
import { type LinkedFunction, LinkedModules, type LinkedVariable } from "../compiler/linked.ts";
import type { Location } from "../findings/finding.ts";
import { functionAddressOf } from "../machine/abi.ts";
import type { AddressSpace, Backed } from "../machine/memory.ts";
import type { Relocation, Variable } from "../ptx/module.ts";
import { parsePtx } from "../ptx/parse.ts";
import { alignUp } from "../wasm/struct.ts";
import type { Kernel, Program } from "./api.ts";
import { variableName } from "./names.ts";

export class LoadedProgram implements Program {
  readonly linked: LinkedModules;
  readonly constantBytes: number;
  private readonly allocations = new Map<LinkedVariable, Backed>();
  private readonly kernels = new Map<string, ProgramKernel | undefined>();
  private knownDigest: string | undefined;

  constructor(
    private readonly texts: readonly string[],
    private readonly memory: AddressSpace,
    readonly isUserFile: (path: string) => boolean,
  ) {
    this.linked = new LinkedModules(texts.map((text) => parsePtx(text)));
    this.constantBytes = packedBytes(
      this.linked.variables.map(({ declared }) => declared).filter(({ space }) => space === "const"),
    );
  }

  get digest(): string {
    if (this.knownDigest) return this.knownDigest;
    const userFiles = this.linked.modules.flatMap(({ files }) => [...files.values()].filter(this.isUserFile));
    this.knownDigest = createHash("sha1")
      .update([...this.texts, "", ...userFiles].join("\0"))
      .digest("hex");
    return this.knownDigest;
  }

  kernel(symbol: string): ProgramKernel | undefined {
    if (!this.kernels.has(symbol)) {
      const fn = this.linked.function(symbol);
      this.kernels.set(symbol, fn?.declared.isKernel ? new ProgramKernel(this, fn) : undefined);
    }
    return this.kernels.get(symbol);
  }

  kernelSymbols(): string[] {
    return this.linked.functions.filter(({ declared }) => declared.isKernel).map(({ declared }) => declared.name);
  }

  allKernels(): ProgramKernel[] {
    return this.linked.functions.flatMap(({ declared }) => (declared.isKernel && this.kernel(declared.name)) || []);
  }

  variable(symbol: string): Backed | undefined {
    const variable = this.linked.variable(symbol);
    return variable && variable.declared.space !== "shared" ? this.allocationOf(variable) : undefined;
  }

  /** A variable is allocated when it is first needed. */
  allocationOf(variable: LinkedVariable): Backed {
    const known = this.allocations.get(variable);
    if (known) return known;
    const { name, space, bytes, managed } = variable.declared;
    const kind = managed ? "managed" : space === "const" ? "constant" : "variable";
    const call = { managed: "__managed__", constant: "__constant__", variable: "__device__" }[kind];
    const allocation = this.memory.allocate(kind, bytes, {
      call,
      location: () => undefined,
      name: () => variableName(name),
    });
    this.allocations.set(variable, allocation);
    this.initialise(variable, allocation);
    return allocation;
  }

  reset(): void {
    for (const [variable, allocation] of this.allocations) {
      this.memory.fill(allocation, 0, allocation.size, 0);
      this.initialise(variable, allocation);
    }
  }

  private initialise(variable: LinkedVariable, allocation: Backed): void {
    const { initial } = variable.declared;
    this.memory.markInitialised(allocation, 0, allocation.size);
    if (!initial) return;
    const bytes = this.memory.view(allocation, 0, Math.min(allocation.size, 2 ** 30));
    bytes.set(initial.bytes.subarray(0, bytes.length));
    for (const relocation of initial.relocations) {
      const address = this.addressOf(variable, relocation);
      const which = relocation.byte === undefined ? [0, 1, 2, 3, 4, 5, 6, 7] : [relocation.byte];
      bytes.set(
        which.map((byte) => Number((address >> BigInt(byte * 8)) & 0xffn)),
        relocation.at,
      );
    }
  }

  private addressOf({ module }: LinkedVariable, { symbol, addend }: Relocation): bigint {
    const fn = this.linked.function(symbol, module);
    if (fn) return functionAddressOf(fn.index);
    const variable = this.linked.variable(symbol, module);
    return variable ? BigInt(this.allocationOf(variable).address + addend) : 0n;
  }
}

const packedBytes = (variables: Variable[]): number =>
  variables.reduce((end, { bytes, align }) => alignUp(end, align || 1) + bytes, 0);

export class ProgramKernel implements Kernel {
  readonly symbol: string;
  readonly parameters: { offset: number; size: number }[];
  readonly parameterBytes: number;
  readonly maxThreads: number | undefined;
  readonly requiredBlock: Kernel["requiredBlock"];
  readonly gridUnit: Kernel["gridUnit"];
  readonly cluster: Kernel["cluster"];

  constructor(
    readonly program: LoadedProgram,
    readonly linked: LinkedFunction,
  ) {
    const { name, parameters, maxThreads, requiredThreads } = linked.declared;
    const { requiredCluster: size, needsCluster = false, maxClusterBlocks: mostBlocks } = linked.declared;
    this.cluster = { size: size && [size[0], size[1] ?? 1, size[2] ?? 1], isRequired: needsCluster, mostBlocks };
    this.requiredBlock = requiredThreads && [requiredThreads[0], requiredThreads[1] ?? 1, requiredThreads[2] ?? 1];
    this.gridUnit = linked.declared.gridCountsClusters ? this.cluster.size : undefined;
    this.symbol = name;
    this.parameters = layOutParameters(parameters);
    this.parameterBytes = packedBytes(parameters);
    this.maxThreads = (maxThreads ?? requiredThreads)?.reduce((product, each) => product * each, 1);
  }

  staticSharedBytes(): number {
    const { module, declared } = this.linked;
    const words = new Set(declared.source.match(/[\w$%]+/g));
    const named = module.variables.filter(({ name }) => words.has(name));
    return packedBytes(
      [...named, ...this.ownVariables()].filter((each) => each.space === "shared" && !isDynamicShared(each)),
    );
  }

  localBytes(): number {
    return packedBytes(this.ownVariables().filter(({ space }) => space === "local"));
  }

  location(): Location | undefined {
    const [, file, line] = /\.loc\s+(\d+)\s+(\d+)/.exec(this.linked.declared.source) ?? [];
    return userLocations(
      this.linked.module,
      { file: Number(file), line: Number(line), column: 0 },
      this.program.isUserFile,
    )[0];
  }

  lines(): Location[] {
    const { module, declared } = this.linked;
    return [...declared.source.matchAll(/\.loc\s+(\d+)\s+([1-9]\d*)\s+[1-9]/g)].flatMap(([, file, line]) =>
      userLocations(module, { file: Number(file), line: Number(line), column: 0 }, this.program.isUserFile),
    );
  }

  private ownVariables(): Variable[] {
    return this.linked.declared.body?.().variables ?? [];
  }
}
