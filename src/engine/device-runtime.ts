/** The calls that a kernel can make of the CUDA runtime. Such a kernel runs on the main thread. */
import { cudaErrorByCode } from "../findings/cuda-errors.ts";
import type { Dim3 } from "../findings/finding.ts";
import { functionAddressOf, LANES } from "../machine/abi.ts";
import type { SiteFacts } from "../machine/compiled.ts";
import type { Backed } from "../machine/memory.ts";
import type { ChildLaunch } from "./api.ts";
import type { Nursery, Spawned } from "./family.ts";
import type { Job } from "./job.ts";
import { type DeviceStream, Kin } from "./kinship.ts";
import type { ProgramKernel } from "./program.ts";
import type { Heap, ServiceCall } from "./warp-call.ts";

const Code = { success: 0, invalidValue: 1, memoryAllocation: 2, invalidDeviceFunction: 98 } as const;

export const NURSERIES = new WeakMap<Job, Nursery>();

class LastErrors {
  readonly byThread = new Map<number, number>();
}

/** The launches whose parameters are being filled in, by the address of their buffer. */
class Prepared {
  readonly launches = new Map<number, Omit<ChildLaunch, "parameters"> & { buffer: Backed }>();
  readonly texts = new Map<string, number>();
}

/** One thread's call. Arguments go by the index of their first word. */
class DeviceCall {
  constructor(
    readonly call: ServiceCall,
    readonly lane: number,
    readonly nursery: Nursery,
    readonly heap: Heap | undefined,
  ) {}

  get site(): SiteFacts {
    const { run, site } = this.call;
    return run.kernel.facts.sites[run.blame(site)];
  }

  word(index: number): number {
    return this.call.inputs[index * LANES + this.lane];
  }

  long(index: number): number {
    return Number(this.call.pointer(index, this.lane));
  }

  size(index: number): Dim3 {
    return [this.word(index), this.word(index + 1), this.word(index + 2)];
  }

  /** Stores a result where the first argument points. */
  put(value: number, bytes: 4 | 8): number {
    const target = this.call.bytes(this.lane, this.call.pointer(0, this.lane), bytes, true);
    if (target?.length !== bytes) return Code.invalidValue;
    target.set(new Uint8Array(BigInt64Array.of(BigInt(value)).buffer, 0, bytes));
    return Code.success;
  }

  range(address: number, length: number): { allocation: Backed; offset: number } | undefined {
    const allocation = this.nursery.memory.find(address);
    const offset = address - (allocation?.address ?? 0);
    return allocation && !allocation.freedBy && offset >= 0 && offset + length <= allocation.size
      ? { allocation, offset }
      : undefined;
  }

  stream(index: number): DeviceStream | undefined {
    const { run, site } = this.call;
    const isPerThread = run.kernel.facts.sites[site].service?.modifiers[2] === "ptsz";
    return this.nursery.kin.streams.named(this.long(index), run.threadAt(this.lane), isPerThread);
  }

  /** Work runs in the order in which it is queued, which suits all streams and events. */
  enqueue(stream: DeviceStream | undefined, work: (kin: Kin) => Spawned): number {
    const { nursery, call } = this;
    const { location } = this.site;
    const kin = new Kin(() => location, nursery.kin, stream);
    call.run.watch.queued?.(call.run, this.lane, kin);
    (stream ? nursery.children : nursery.tail).push(work(kin));
    return Code.success;
  }

  /** Gives the thread's last error, and sets it to `next` if there is one. */
  lastError(next?: number): number {
    const errors = this.call.run.block.own(LastErrors).byThread;
    const { thread } = this.call.run.threadAt(this.lane);
    const last = errors.get(thread) ?? Code.success;
    if (next !== undefined) errors.set(thread, next);
    return last;
  }

  text(words: string): number {
    const { texts } = this.call.run.own(Prepared);
    const { memory } = this.nursery;
    if (!texts.has(words)) {
      const allocation = memory.reserve(words.length + 1);
      memory.view(allocation, 0, words.length).set(Buffer.from(words));
      texts.set(words, allocation.address);
    }
    return texts.get(words) ?? 0;
  }
}

function prepareLaunch(device: DeviceCall): number {
  const { program } = device.nursery.parent.kernel as ProgramKernel;
  const index = Number(
    (device.call.pointer(0, device.lane) - functionAddressOf(0)) / (functionAddressOf(1) - functionAddressOf(0)),
  );
  const kernel = program.kernel(program.linked.functions[index]?.declared.name ?? "");
  if (!kernel) {
    device.lastError(Code.invalidDeviceFunction);
    return 0;
  }
  const { location } = device.site;
  const shape = { grid: device.size(2), block: device.size(5), dynamicSharedBytes: device.word(8) };
  const buffer = device.nursery.takeBuffer();
  device.call.run.own(Prepared).launches.set(buffer.address, { kernel, ...shape, location: () => location, buffer });
  return buffer.address;
}

function launch(device: DeviceCall): number {
  const { nursery } = device;
  const { launches } = device.call.run.own(Prepared);
  const prepared = launches.get(device.long(0));
  if (!prepared || !nursery.parent.host) return Code.invalidValue;
  const { buffer, ...shape } = prepared;
  const child = { ...shape, parameters: nursery.memory.view(buffer, 0, shape.kernel.parameterBytes).slice() };
  launches.delete(buffer.address);
  const answer = nursery.parent.host.admit(child);
  const giveBack = (): void => nursery.giveBuffer(buffer);
  // The buffer is used again only by another launch, so that no two threads of this one seem to share it.
  nursery.children.push(giveBack);
  if ("error" in answer) return answer.error;
  return device.enqueue(device.stream(2), (kin) => ({ ...child, ...answer, kin }));
}

function fill(device: DeviceCall): number {
  const [{ nursery }, byte, length] = [device, device.word(2), device.long(3)];
  const to = device.range(device.long(0), length);
  if (!to) return Code.invalidValue;
  return device.enqueue(device.stream(5), (kin) => () => {
    if (to.allocation.freedBy) return;
    nursery.memory.fill(to.allocation, to.offset, length, byte);
    nursery.tell(kin, [{ kind: "store", ...to, length }]);
  });
}

function copy(device: DeviceCall): number {
  const [{ nursery }, length] = [device, device.long(4)];
  const [to, from] = [0, 2].map((index) => device.range(device.long(index), length));
  if (!to || !from) return Code.invalidValue;
  return device.enqueue(device.stream(7), (kin) => () => {
    if (to.allocation.freedBy || from.allocation.freedBy) return;
    nursery.memory.copy(to.allocation, to.offset, from.allocation, from.offset, length);
    nursery.tell(kin, [
      { kind: "load", ...from, length },
      { kind: "store", ...to, length },
    ]);
  });
}

/** The stream of tail launches takes no events. */
function useEvent(device: DeviceCall, action: "record" | "await", event: number, stream?: DeviceStream): number {
  if (!stream) return Code.invalidValue;
  device.nursery.kin.streams[action](event, stream);
  return Code.success;
}

function allocate(device: DeviceCall): number {
  const address = device.heap?.allocate(device.long(2), device.site) ?? 0;
  return address === 0 ? Code.memoryAllocation : device.put(address, 8);
}

function getAttribute(device: DeviceCall): number {
  const value = device.nursery.parent.host?.attribute(device.word(2));
  return value === undefined ? Code.invalidValue : device.put(value, 4);
}

type Handler = (device: DeviceCall) => number;

const succeed: Handler = () => Code.success;
const makeHandle: Handler = (device) => device.put(device.nursery.kin.streams.newHandle(), 8);
const recordEvent: Handler = (device) => useEvent(device, "record", device.long(0), device.stream(2));

/** These return a status, which also becomes the thread's last error. */
const WITH_STATUS: Record<string, Handler> = {
  LaunchDeviceV2: launch,
  StreamCreateWithFlags: makeHandle,
  EventCreateWithFlags: makeHandle,
  StreamDestroy: succeed,
  StreamWaitEvent: (device) => useEvent(device, "await", device.long(2), device.stream(0)),
  EventRecord: recordEvent,
  EventRecordWithFlags: recordEvent,
  EventDestroy: succeed,
  MemsetAsync: fill,
  MemcpyAsync: copy,
  Malloc: allocate,
  Free: (device) =>
    device.long(0) === 0 || device.heap?.free(device.long(0), device.site) === "freed"
      ? Code.success
      : Code.invalidValue,
  GetDevice: (device) => device.put(device.nursery.parent.host?.ordinal ?? 0, 4),
  DeviceGetAttribute: getAttribute,
};

const WITH_VALUE: Record<string, Handler> = {
  GetParameterBufferV2: prepareLaunch,
  GetLastError: (device) => device.lastError(Code.success),
  PeekAtLastError: (device) => device.lastError(),
  GetErrorString: (device) => device.text(cudaErrorByCode(device.word(0))?.text ?? "unrecognized error code"),
  GetErrorName: (device) => device.text(cudaErrorByCode(device.word(0))?.name ?? "unrecognized error code"),
};

export const hasDeviceCall = (name: string): boolean =>
  Object.hasOwn(WITH_STATUS, name) || Object.hasOwn(WITH_VALUE, name);

export function callDeviceRuntime(call: ServiceCall, lane: number, heap: Heap | undefined): void {
  const nursery = NURSERIES.get(call.run.job);
  const name = call.run.kernel.facts.sites[call.site].service?.modifiers[1] ?? "";
  if (!nursery) throw new Error("the device runtime is called off the main thread");
  const device = new DeviceCall(call, lane, nursery, heap);
  const result = (WITH_STATUS[name] ?? WITH_VALUE[name])(device);
  if (name in WITH_STATUS && result !== Code.success) device.lastError(result);
  call.outputs[lane] = result;
  if (call.outputs.length > LANES) call.outputs[LANES + lane] = Math.floor(result / 2 ** 32);
}
