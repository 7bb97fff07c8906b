import type { Advice, Finding } from "../../findings/finding.ts";
import type { Text } from "../../findings/text.ts";
import { grouped } from "../../findings/text.ts";
import type { Call } from "../call.ts";
import type { Stream } from "../context.ts";
import { Failure, unsupported } from "../failure.ts";
import { BadBuffer, type Buffers, libraryWork } from "../memory/buffers.ts";
import type { Pending } from "../pending.ts";
import { type CallTable, type Definition, define, type ParameterType, type Result, type Values } from "../signature.ts";
import { int } from "../struct.ts";
import type { Words } from "../words.ts";
import { Births } from "./births.ts";
import type { Numbers } from "./elements.ts";
import type { Access, Operand } from "./operand.ts";

/** One of a library's own return codes. */
export interface Status {
  name: string;
  code: number;
}

export function statuses<Name extends string>(prefix: string, codes: Record<Name, number>): Record<Name, Status> {
  const entries = Object.entries<number>(codes).map(([name, code]) => [name, { name: prefix + name, code }]);
  return Object.fromEntries(entries);
}

/** Thrown to end a call with a status, and an `api-error` that gives the reason. */
export class Refusal {
  constructor(
    readonly status: Status,
    readonly reason: Text,
    readonly fix?: Text,
  ) {}
}

/** Declares a library's function, which may throw a `Refusal`. A query may refuse as its `answer`, which is only a warning. */
export function routine<const Types extends readonly ParameterType[]>(
  types: Types,
  run: (call: Call, ...values: Values<Types>) => Result,
  answer?: Status,
): Definition<Values<Types>> {
  return define(types, (call, ...values) => {
    try {
      return run(call, ...values);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const message = refuses(call.name, error.status, error.reason);
      const severity = error.status === answer ? "warning" : "error";
      const finding: Finding = { rule: "api-error", severity, message, fixes: [{ message: error.fix ?? checkStatus }] };
      call.runtime.failures.record(call, new Failure("cudaErrorInvalidValue", [finding]));
      return error.status.code;
    }
  });
}

/** For a mistake that the manual forbids, and for which NVIDIA's library returns success all the same. */
export function reportUnrefused(call: Call, severity: Finding["severity"], reason: Text): void {
  const message = {
    en: `\`${call.name}\` returns success, but ${reason.en}`,
    zh: `\`${call.name}\` 返回成功，但${reason.zh}`,
  };
  call.report({
    rule: "api-error",
    severity,
    message,
    fixes: [{ message: { en: "correct the argument", zh: "改正这个参数" } }],
  });
}

export function requireNonNull(status: Status, pointers: Record<string, number>): void {
  for (const [name, address] of Object.entries(pointers)) if (address === 0) throw new Refusal(status, isNull(name));
}

/** Gives this status, and not its library's usual one, for a CUDA error in `run`. */
export function failingWith(call: Call, status: Status, run: () => Pending): Result {
  const recover = (error: unknown): number => {
    if (!(error instanceof Failure)) throw error;
    call.runtime.failures.record(call, error);
    return status.code;
  };
  try {
    return run()?.then(() => 0, recover);
  } catch (error) {
    return recover(error);
  }
}

/** Destroying a library's object frees device memory, which waits for the device, even one that has died. */
export function afterDevice(call: Call, next: () => void = () => {}): Pending {
  return call.reach(
    call.runtime.everyContext.flatMap((context) => context.tips()),
    () => void next(),
  );
}

/** `xGetProperty`, which gives one part of a version. */
export function versionProperty(version: readonly number[], refusal: Status): CallTable[string] {
  return routine(["int", "pointer"], (call, part, result) => {
    if (version[part] === undefined) throw new Refusal(refusal, unknownValue("type", part));
    call.put(int, result, version[part]);
  });
}

const LARGEST_BUFFER = 2 ** 30;

/** Device memory as arrays of numbers, each checked against its allocation. */
export class Operands {
  readonly #stores: (() => void)[] = [];
  readonly births: Births | undefined;

  constructor(
    private readonly call: Call,
    readonly buffers: Buffers,
  ) {
    this.births = call.runtime.settings.checks.has("numeric") ? new Births(call) : undefined;
  }

  open(access: Access, operand: Operand): Numbers {
    const { name, address, type, count, stride, alignment } = operand;
    const inBytes = stride && { width: stride.width * type.bytes, pitch: stride.pitch * type.bytes };
    const { memory } = this.call.runtime.gpu;
    const length = count * type.bytes;
    if (length > LARGEST_BUFFER && length <= (memory.find(address)?.size ?? 0)) {
      throw new BadBuffer((unsupported(`${this.call.name} (${name} > 1 GiB)`).cause as Finding[])[0]);
    }
    if (length > 0) this.requireAligned(name, address, alignment ?? type.bytes);
    const bytes = this.buffers[access](name, address, length, inBytes);
    const values = type.load(bytes);
    if (access !== "read" && type.store) this.#stores.push(() => type.store?.(values, bytes));
    this.births?.open(access, operand, values);
    return values;
  }

  requireAligned(name: string, address: number, bytes: number): void {
    if (address % bytes === 0) return;
    throw new BadBuffer(
      { rule: "misaligned-access", severity: "error", ...misaligned(this.call.name, name, bytes) },
      "misaligned-address",
    );
  }

  /** Ends the use of the arrays that are open, and writes back those that are copies. */
  flush(): void {
    for (const store of this.#stores.splice(0)) store();
    this.births?.settle();
  }
}

/** Queues a computation on a stream, or adds it to the graph that the stream is capturing. */
export function compute(call: Call, streamHandle: number, run: (operands: Operands) => void): Stream {
  const stream = call.stream(streamHandle);
  const work = libraryWork(call, (buffers) => {
    const operands = new Operands(call, buffers);
    run(operands);
    operands.flush();
  });
  call.enqueue(stream, work);
  return stream;
}

const refuses = (call: string, status: { name: string; code: number }, reason: Text): Text => ({
  en: `\`${call}\` returns ${status.name} (${status.code}): ${reason.en}`,
  zh: `\`${call}\` 返回 ${status.name}（${status.code}）：${reason.zh}`,
});

const checkStatus: Advice = {
  topic: "return-codes",
  en: "correct the argument, and check the status that each library call returns: cudaGetLastError does not show it",
  zh: "改正这个参数，并检查每次库调用返回的状态：cudaGetLastError 看不到这类错误",
};

export const unknownValue = (name: string, value: number): Text => ({
  en: `\`${name}\` cannot be ${value}`,
  zh: `\`${name}\` 不能是 ${value}`,
});

export const tooSmall = (name: string, value: number, least: number): Text => ({
  en: `\`${name}\` is ${grouped(value)}, but must be at least ${grouped(least)}`,
  zh: `\`${name}\` 是 ${grouped(value)}，但至少应为 ${grouped(least)}`,
});

export const isNull = (name: string): Text => ({ en: `\`${name}\` is null`, zh: `\`${name}\` 是空指针` });

export const noSuchHandle = (name: string, maker: string): Text => ({
  en: `\`${name}\` has been destroyed, or never came from a call such as \`${maker}\``,
  zh: `\`${name}\` 已被销毁，或者从未通过 \`${maker}\` 等调用创建`,
});

export const notAligned = (name: string, bytes: number): Text => ({
  en: `the address of \`${name}\` is no multiple of ${bytes} bytes`,
  zh: `\`${name}\` 的地址不是 ${bytes} 字节的整数倍`,
});

export const alignIt = (bytes: number): Text => ({
  en: `make its offset a multiple of ${bytes} bytes`,
  zh: `让它的偏移量是 ${bytes} 字节的整数倍`,
});

const misaligned = (call: string, name: string, bytes: number): Words => ({
  message: {
    en: `\`${call}\` dies on the device: ${notAligned(name, bytes).en}`,
    zh: `\`${call}\` 在设备上崩溃：${notAligned(name, bytes).zh}`,
  },
  fixes: [{ message: alignIt(bytes) }],
});
