import type { Text } from "../../../findings/text.ts";
import type { Call } from "../../call.ts";
import { Failure } from "../../failure.ts";
import { isHostVisible } from "../../memory/allocations.ts";
import type { Result } from "../../signature.ts";
import { COMPLEX, DOUBLE, DOUBLE_COMPLEX, type ElementType, FLOAT } from "../elements.ts";
import { compute, failingWith, isNull, noSuchHandle, type Operands, Refusal, statuses } from "../routine.ts";
import type { Scalar } from "./arithmetic.ts";

export const STATUS = statuses("CUBLAS_STATUS_", {
  NOT_INITIALIZED: 1,
  INVALID_VALUE: 7,
  MAPPING_ERROR: 11,
  EXECUTION_FAILED: 13,
  NOT_SUPPORTED: 15,
});

/** The four types that most routines come in, by the letter in their names. */
export const FAMILIES = [
  { letter: "S", type: FLOAT, real: FLOAT, realLetter: "S" },
  { letter: "D", type: DOUBLE, real: DOUBLE, realLetter: "D" },
  { letter: "C", type: COMPLEX, real: FLOAT, realLetter: "S" },
  { letter: "Z", type: DOUBLE_COMPLEX, real: DOUBLE, realLetter: "D" },
] as const;

export type Family = (typeof FAMILIES)[number];

export const PointerMode = { host: 0, device: 1 } as const;

/** What a `cublasHandle_t` stands for. */
export class Settings {
  stream = 0;
  pointerMode: number = PointerMode.host;
  mathMode = 0;
  atomicsMode = 0;
  /** The program's own, until the stream is set again. */
  workspace?: { address: number; bytes: number };
}

export function settingsOf(call: Call, handle: number, maker = "cublasCreate"): Settings {
  const settings = call.runtime.handles.find(handle, Settings);
  if (!settings) throw new Refusal(STATUS.NOT_INITIALIZED, noSuchHandle("handle", maker));
  return settings;
}

function isOnDevice(call: Call, address: number): boolean {
  const allocation = call.runtime.gpu.memory.find(address);
  return allocation !== undefined && !isHostVisible(allocation);
}

export function hostScalar(call: Call, address: number, type: ElementType): Scalar {
  const [real, imaginary = 0] = type.load(new Uint8Array(call.read(address, type.bytes)));
  return [real, imaginary];
}

/** A host scalar is read at the call, and a device scalar when the work runs. `fix` tells how to change the mode. */
export function scalarAt(
  call: Call,
  mode: number,
  name: string,
  address: number,
  type: ElementType,
  fix: Text,
): (operands: Operands) => Scalar {
  if (address === 0) throw new Refusal(STATUS.INVALID_VALUE, isNull(name));
  if (mode === PointerMode.device) {
    return (operands) => {
      const [real, imaginary = 0] = operands.open("read", { name, address, type, count: 1 });
      return [real, imaginary];
    };
  }
  if (isOnDevice(call, address)) {
    const words = { message: scalarOnDevice(call.name, name), fixes: [{ message: fix }] };
    throw new Failure("cudaErrorInvalidValue", [{ rule: "device-pointer-on-host", severity: "error", ...words }]);
  }
  const scalar = hostScalar(call, address, type);
  return ({ births }) => {
    births?.takeScalar(scalar);
    return scalar;
  };
}

/** A routine's use of its handle: its stream, and where its scalars and results lie. */
export class Session {
  readonly #settings: Settings;

  constructor(
    readonly call: Call,
    handle: number,
  ) {
    this.#settings = settingsOf(call, handle);
  }

  scalar(name: string, address: number, type: ElementType): (operands: Operands) => Scalar {
    return scalarAt(this.call, this.#settings.pointerMode, name, address, type, setPointerMode);
  }

  /** `inPlace`: it works element by element, so an output may be the very same as an input. */
  run(work: (operands: Operands) => void, inPlace = false): void {
    compute(this.call, this.#settings.stream, (operands) => {
      work(operands);
      operands.buffers.requireApart(inPlace);
    });
  }

  /** For a routine that may work in the program's workspace. */
  workspace(): (operands: Operands) => void {
    const { workspace } = this.#settings;
    return ({ buffers }) =>
      workspace?.bytes && buffers.scratch({ name: "workspace", ...workspace, remark: sharedWorkspace, isSure: false });
  }

  requireWorkspace(): this {
    if (this.#settings.workspace?.bytes === 0) throw new Refusal(STATUS.NOT_SUPPORTED, noWorkspace);
    return this;
  }

  /** Whether a scalar is known at the call not to be zero. */
  isNonZero(address: number, type: ElementType): boolean {
    return (
      this.#settings.pointerMode === PointerMode.host &&
      type.load(new Uint8Array(this.call.read(address, type.bytes))).some((part) => part !== 0)
    );
  }

  /** Stores one value at each address. In the host's pointer mode the call waits, wherever they lie. */
  produce(addresses: readonly number[], type: ElementType, work: (operands: Operands) => readonly number[]): Result {
    const { call } = this;
    const waits = this.#settings.pointerMode === PointerMode.host;
    const toDevice = !waits || isOnDevice(call, addresses[0]);
    const useWorkspace = this.workspace();
    const results = addresses.map(() => new Uint8Array(type.bytes));
    const stream = compute(call, this.#settings.stream, (operands) => {
      const numbers = work(operands);
      useWorkspace(operands);
      for (const [index, address] of addresses.entries()) {
        const result = { name: "result", address, type, count: 1 };
        const target = toDevice ? operands.open("write", result) : type.load(results[index]);
        target.set(numbers.slice(index * type.parts, (index + 1) * type.parts));
        if (toDevice) continue;
        type.store?.(target, results[index]);
        operands.births?.open("write", result, target);
      }
    });
    if (!waits) return;
    const deliver = (): void => {
      if (!toDevice) for (const [index, address] of addresses.entries()) call.write(address, results[index]);
    };
    if (toDevice && call.runtime.captures.of(stream)) return;
    call.runtime.captures.requireLive(stream);
    return failingWith(call, STATUS.MAPPING_ERROR, () => call.wait([stream.tip], deliver));
  }
}

const scalarOnDevice = (call: string, name: string): Text => ({
  en: `\`${call}\` reads \`${name}\` on the host, but it points to device memory`,
  zh: `\`${call}\` 在主机端读取 \`${name}\`，但它指向设备内存`,
});

const setPointerMode: Text = {
  en: "pass the address of a host variable, or first call `cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE)`",
  zh: "改传主机变量的地址，或者先调用 `cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE)`",
};

const sharedWorkspace: Text = {
  en: "cuBLAS may work in the memory given to `cublasSetWorkspace`, so streams that run at once each need their own.",
  zh: "cuBLAS 可能用到传给 `cublasSetWorkspace` 的内存，所以同时运行的各个流都需要有自己的工作区。",
};

const noWorkspace: Text = {
  en: "it needs a workspace, and `cublasSetWorkspace` was given 0 bytes",
  zh: "它需要工作区，但传给 `cublasSetWorkspace` 的大小是 0",
};
