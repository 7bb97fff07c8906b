import { checkConstantMemory, checkLaunch, type Device, type KernelFacts } from "../devices/index.ts";
import type { Gpu, Kernel, Launch, Program } from "../engine/api.ts";
import type { Dim3 } from "../findings/finding.ts";
import type { Text } from "../findings/text.ts";
import type { Allocation } from "../machine/allocation.ts";
import { PtxSyntaxError } from "../ptx/parse.ts";
import { shortName } from "../text/demangle.ts";
import type { DeviceCode } from "../toolchain/device-code.ts";
import type { Caller } from "./caller.ts";
import type { Context } from "./context.ts";
import { withDeviceLibrary } from "./device-library.ts";
import { Failure } from "./failure.ts";
import type { Handles } from "./handles.ts";
import { withIndexChecks } from "./python/index-checks.ts";
import { isInTorch, torchKernel } from "./python/tensors/kernels.ts";
import { fix, text, type Words } from "./words.ts";

/** One fat binary. Its variables get their memory only when the program first needs it. */
export class Module {
  /** Where the program keeps its pointer to each `__managed__` variable. */
  readonly managed = new Map<number, string>();
  /** The functions that the program has asked for by name. */
  readonly entries = new Map<string, KernelEntry>();
  readonly #gpu: Gpu;
  readonly #readCode: () => DeviceCode;
  /** Each device has its own variables. */
  readonly #programs = new Map<number, Program>();
  readonly #names = new Map<string, string>();
  #code: DeviceCode | undefined;
  /** Read before any device needed it. */
  #unclaimed: Program | undefined;

  constructor(gpu: Gpu, readCode: () => DeviceCode) {
    this.#gpu = gpu;
    this.#readCode = readCode;
  }

  /** `user` names the kernel or variable that is wanted, for the finding if there is no code that runs. */
  code(user: string): DeviceCode {
    this.#code ??= this.#readCode();
    const { problem } = this.#code;
    if (problem) throw new Failure(problem.error ?? "cudaErrorNotSupported", [problem.finding(user, undefined)]);
    return this.#code;
  }

  program(call: Caller, context: Context, user: string): Program {
    const ordinal = this.managed.size > 0 ? 0 : context.ordinal;
    const program = this.#programs.get(ordinal) ?? this.#load(call, user);
    this.#programs.set(ordinal, program);
    return program;
  }

  entry(symbol: string): KernelEntry {
    const entry = this.entries.get(symbol) ?? new KernelEntry(this, 0, () => symbol);
    this.entries.set(symbol, entry);
    return entry;
  }

  /** Reads a module that the program has not used: to have it ready, or to name its kernels as never launched. */
  survey(): void {
    if (this.#code) return;
    try {
      this.#unclaimed = this.#parse("");
    } catch (error) {
      if (!(error instanceof Failure || error instanceof PtxSyntaxError)) throw error;
    }
  }

  /** Does now what first launches would have to: for the kernels that are expected, or else for any one. */
  readAhead(device: Device): void {
    this.survey();
    const [program, code] = [this.#unclaimed, this.#code];
    if (!program?.digest || !code?.hasCubin) return;
    const { expected } = this.#gpu;
    for (const symbol of expected.length > 0 ? expected : program.kernelSymbols().slice(0, 1)) {
      const kernel = code.resources(symbol) && program.kernel(symbol);
      if (!kernel) continue;
      const facts = factsOf(kernel, this.nameOf(symbol), code);
      checkLaunch({ kernel: facts, grid: [1, 1, 1], block: [1, 1, 1], dynamicSharedBytes: 0 }, device);
    }
  }

  nameOf(symbol: string): string {
    const name = this.#names.get(symbol) ?? shortName(symbol);
    this.#names.set(symbol, name);
    return name;
  }

  reset(ordinal: number): void {
    this.#programs.get(ordinal)?.reset();
  }

  #parse(user: string): Program {
    return this.#gpu.load(withDeviceLibrary(this.code(user).modules.map(withIndexChecks)));
  }

  #load(call: Caller, user: string): Program {
    const program = this.#unclaimed ?? parsing(() => this.#parse(user));
    this.#unclaimed = undefined;
    const tooMuch = checkConstantMemory({ bytes: program.constantBytes }, call.device);
    if (tooMuch) call.report(tooMuch);
    return program;
  }
}

function parsing<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof PtxSyntaxError)) throw error;
    throw new Failure("cudaErrorInvalidPtx", [
      { rule: "unsupported", severity: "error", ...unreadablePtx(error.message) },
    ]);
  }
}

/** A kernel on one device, with the attributes that the program has set there. */
export interface LoadedKernel {
  readonly entry: KernelEntry;
  readonly kernel: Kernel;
  readonly code: DeviceCode;
  /** Replaced whenever an attribute changes, so that earlier launches keep theirs. */
  facts: KernelFacts & { staticSharedBytes: number };
  readonly pooledRegisters: Launch["pooledRegisters"];
  carveout: number;
  /** A size of zeros demands none. */
  cluster: { size: Dim3; nonPortable: boolean; policy: number };
}

function factsOf(kernel: Kernel, name: string, code: DeviceCode): LoadedKernel["facts"] {
  const resources = code.resources(kernel.symbol);
  return {
    name,
    registers: resources?.registers,
    registersTarget: resources?.estimated ? code.binaryVersion : undefined,
    staticSharedBytes: resources?.sharedBytes ?? parsing(() => kernel.staticSharedBytes()),
    parameterBytes: kernel.parameterBytes,
    maxThreads: kernel.maxThreads,
    requiredBlock: kernel.requiredBlock,
  };
}

/** A `__global__` function. Its name is read only when needed: Thrust registers hundreds that never run. */
export class KernelEntry {
  /** By device. Attributes outlast a reset. */
  readonly #loaded = new Map<number, LoadedKernel>();

  constructor(
    readonly module: Module,
    /** The host function that stands for it, or 0. */
    readonly address: number,
    readonly readSymbol: () => string,
  ) {}

  on(call: Caller, context: Context): LoadedKernel {
    const loaded = this.#loaded.get(context.ordinal) ?? this.#load(call, context);
    this.#loaded.set(context.ordinal, loaded);
    return loaded;
  }

  #load(call: Caller, context: Context): LoadedKernel {
    const symbol = this.readSymbol();
    const name = this.module.nameOf(symbol);
    const code = this.module.code(name);
    const kernel = this.module.program(call, context, name).kernel(symbol);
    if (!kernel) throw new Failure("cudaErrorInvalidDeviceFunction", kernelNotCompiled(name));
    const resources = code.resources(symbol);
    return {
      entry: this,
      kernel,
      code,
      facts: factsOf(kernel, name, code),
      pooledRegisters: resources?.resizesRegisters ? resources.registers : resources && "fixed",
      carveout: -1,
      cluster: { size: [0, 0, 0], nonPortable: false, policy: 0 },
    };
  }
}

/** The kernels and variables that the program has registered, by the host addresses that stand for them. */
export class Modules {
  readonly all = new Set<Module>();
  readonly kernels = new Map<number, KernelEntry>();
  readonly variables = new Map<number, { module: Module; symbol: string }>();
  readonly #handles: Handles;

  constructor(handles: Handles) {
    this.#handles = handles;
  }

  /** Takes a host function or a `cudaKernel_t`. */
  entry({ site }: Caller, address: number): KernelEntry {
    const entry = this.kernels.get(address) ?? this.#handles.find(address, KernelEntry);
    if (entry) return entry;
    if (isInTorch(site)) throw torchKernel();
    const error = address === 0 ? "cudaErrorInvalidDeviceFunction" : "cudaErrorInvalidResourceHandle";
    throw new Failure(error, notAKernel);
  }

  kernel(call: Caller, address: number): LoadedKernel {
    const { context } = call;
    return this.entry(call, address).on(call, context);
  }

  variable(call: Caller, address: number): Allocation | undefined {
    const { context } = call;
    const known = this.variables.get(address);
    return known?.module.program(call, context, shortName(known.symbol)).variable(known.symbol);
  }
}

const unreadablePtx = (reason: string): Words => ({
  message: text(`drywarp cannot read this program's PTX: ${reason}`, `drywarp 无法解析这个程序的 PTX：${reason}`),
  fixes: [fix("build it with nvcc 12 or 13, for sm_90 or older", "请用 nvcc 12 或 13 针对 sm_90 或更早的架构构建")],
});

const notAKernel = text("the function is not a `__global__` one", "传入的不是 `__global__` 函数");

const kernelNotCompiled = (kernel: string): Text =>
  text(
    `the device code lacks \`${kernel}\`; \`__CUDA_ARCH__\` may hide it or change its template arguments`,
    `设备代码里没有 \`${kernel}\`；可能是 \`__CUDA_ARCH__\` 屏蔽了它，或改变了它的模板实参`,
  );
