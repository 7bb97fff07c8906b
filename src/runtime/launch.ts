import { WARP_SIZE } from "../devices/architectures.ts";
import { checkLaunch, type LaunchFacts, occupancyOf } from "../devices/index.ts";
import type { ChildLaunch, DeviceHost, Kernel } from "../engine/api.ts";
import { cudaErrorByName } from "../findings/cuda-errors.ts";
import { isSameSize, volumeOf } from "../findings/dim3.ts";
import type { Dim3 } from "../findings/finding.ts";
import { grouped } from "../findings/text.ts";
import type { Call } from "./call.ts";
import type { Caller, FailedCall } from "./caller.ts";
import { admitChild } from "./child-launch.ts";
import { clusterFor } from "./clusters.ts";
import { type Context, Limit } from "./context.ts";
import { Failure } from "./failure.ts";
import { otherDevices } from "./handles.ts";
import type { CallSite } from "./host.ts";
import { follows, KernelTask } from "./kernel-task.ts";
import { kernelNode } from "./layouts.ts";
import type { LoadedKernel } from "./modules.ts";
import type { Operation, Task, Work } from "./order/work.ts";
import { after, type Pending } from "./pending.ts";
import { attributeOf } from "./properties.ts";
import { type Announcement, takeAnnouncement } from "./python/announcement.ts";
import { checkArguments, checkBuffer } from "./python/arguments.ts";
import type { Runtime } from "./runtime.ts";
import { array, encode, pointer } from "./struct.ts";
import { fix, text, type Words } from "./words.ts";

export interface LaunchRequest {
  function: number;
  grid: Dim3;
  block: Dim3;
  sharedBytes: number;
  /** The address of an array of pointers, one to each argument. */
  arguments: number;
  /** Instead, all the arguments, laid out as the kernel reads them. */
  packed?: { address: number; bytes: number };
  cooperative?: boolean;
  cluster?: Dim3;
  mayOvertake?: boolean;
}

interface Accepted extends Pick<LaunchRequest, "grid" | "block" | "sharedBytes"> {
  facts: LoadedKernel["facts"];
  residentBlocks: number;
}

/** A kernel is mostly launched as it was the last time, and is then not checked again. */
const lastAccepted = new WeakMap<LoadedKernel, Accepted>();
/** The arguments of a kernel's refused launch, by which the next one is known for a second try. */
const lastRefused = new WeakMap<LoadedKernel, Buffer>();

const warpsOf = ({ block }: LaunchRequest): number => Math.ceil(volumeOf(block) / WARP_SIZE);

const FEW_ADDRESSES = Buffer.alloc(32 * pointer.size);

function readArguments(call: Call, { parameters, parameterBytes }: Kernel, list: number): Buffer {
  const values = Buffer.allocUnsafe(parameterBytes).fill(0);
  const listBytes = parameters.length * pointer.size;
  const addresses = listBytes <= FEW_ADDRESSES.length ? FEW_ADDRESSES : Buffer.alloc(listBytes);
  if (listBytes > 0) call.readInto(addresses, 0, list, listBytes);
  parameters.forEach(({ offset, size }, index) => {
    call.readInto(values, offset, pointer.read(addresses, index * pointer.size), size);
  });
  return values;
}

/** Under `__block_size__`, a block of one thread stands for the required one, and the grid counts clusters. */
function inBlocks(request: LaunchRequest, { requiredBlock, gridUnit = [1, 1, 1] }: Kernel): LaunchRequest {
  if (!requiredBlock) return request;
  const [x, y, z] = request.grid.map((extent, axis) => extent * gridUnit[axis]);
  return { ...request, grid: [x, y, z], block: volumeOf(request.block) === 1 ? requiredBlock : request.block };
}

function accept(call: Call, loaded: LoadedKernel, { grid, block, sharedBytes }: LaunchRequest): Accepted {
  const { facts } = loaded;
  const last = lastAccepted.get(loaded);
  if (
    last?.facts === facts &&
    last.sharedBytes === sharedBytes &&
    isSameSize(last.grid, grid) &&
    isSameSize(last.block, block)
  )
    return last;

  const launch: LaunchFacts = { kernel: facts, grid, block, dynamicSharedBytes: sharedBytes };
  if (checkLaunch(launch, call.device).findings.length > 0) {
    const kernel = { ...facts, location: loaded.kernel.location() };
    const { findings, error } = checkLaunch({ ...launch, kernel, location: call.site.location() }, call.device);
    if (error) throw new Failure(cudaErrorByName(error.name).name, findings);
    for (const finding of findings) call.report(finding);
  }
  const resources = { ...facts, blockSize: volumeOf(block), dynamicSharedBytes: sharedBytes };
  const residentBlocks = Math.max(occupancyOf(call.device, resources).blocksPerSM, 1) * call.device.multiprocessors;
  const accepted = { facts, grid, block, sharedBytes, residentBlocks };
  lastAccepted.set(loaded, accepted);
  return accepted;
}

function requireResident(name: string, blocks: number, { residentBlocks }: Accepted): void {
  if (blocks <= residentBlocks) return;
  const words = cooperativeTooLarge(name, blocks, residentBlocks);
  throw new Failure("cudaErrorCooperativeLaunchTooLarge", [{ rule: "grid-dim-limit", severity: "error", ...words }]);
}

function noteSecondTry(loaded: LoadedKernel, values: Buffer, failures: readonly FailedCall[]): void {
  if (lastRefused.get(loaded)?.equals(values)) for (const failed of failures) failed.overcome = true;
  lastRefused.delete(loaded);
}

/** A launch that fits the device, with its arguments as they were at the call. */
export class KernelLaunch implements Work, DeviceHost {
  readonly type = "kernel";
  readonly name: string;
  readonly site: CallSite;
  readonly loaded: LoadedKernel;
  readonly request: LaunchRequest;
  /** What a Python library said of it. */
  readonly announced: Announcement | undefined;
  readonly #values: Buffer;
  readonly mayOvertake: boolean | undefined;
  readonly #residentBlocks: number;
  readonly #cluster: Dim3 | undefined;
  readonly #caller: Caller;
  readonly #runtime: Runtime;
  readonly #context: Context;

  constructor(call: Call, given: LaunchRequest) {
    const { runtime, site } = call;
    const loaded = runtime.modules.kernel(call, given.function);
    const { kernel, facts } = loaded;
    const request = inBlocks(given, kernel);
    this.name = facts.name;
    this.site = site;
    this.loaded = loaded;
    this.request = request;
    this.mayOvertake = request.mayOvertake;
    this.#caller = call;
    this.#runtime = runtime;
    this.#context = call.context;
    this.announced = takeAnnouncement(call.thread, kernel.symbol);
    if (this.announced) {
      runtime.dialects.note(this.name, this.announced.library);
      checkArguments(call, loaded, this.announced);
    }
    if (request.packed) checkBuffer(call, loaded, request.packed.bytes);
    this.#values = request.packed
      ? call.read(request.packed.address, kernel.parameterBytes)
      : readArguments(call, kernel, request.arguments);

    const { grid, block, sharedBytes } = request;
    runtime.launches.noteAttempt(kernel, { facts, site, grid, block, dynamicSharedBytes: sharedBytes });
    try {
      const accepted = accept(call, loaded, request);
      this.#cluster = clusterFor(loaded, call.device, grid, request.cluster);
      if (request.cooperative) requireResident(this.name, volumeOf(grid), accepted);
      this.#residentBlocks = accepted.residentBlocks;
    } catch (error) {
      lastRefused.set(loaded, this.#values);
      throw error;
    }
    if (lastRefused.has(loaded)) noteSecondTry(loaded, this.#values, call.thread.lastFailures);
  }

  run(operation: Operation): Pending<Task> {
    const { grid, block, sharedBytes, cooperative = false } = this.request;
    const { limits } = this.#context;
    this.#runtime.launches.noteRun(this.loaded.kernel, this.request, this.#values);
    const started = this.#runtime.gpu.start({
      kernel: this.loaded.kernel,
      grid,
      block,
      dynamicSharedBytes: sharedBytes,
      parameters: this.#values,
      arguments: this.announced?.arguments,
      carving: operation.carving,
      test: this.#runtime.ledger.test,
      residentBlocks: this.#residentBlocks,
      pooledRegisters: this.loaded.pooledRegisters,
      cooperative,
      cluster: this.#cluster,
      host: this,
      stackBytes: limits.get(Limit.stack) ?? 0,
      heapBytes: limits.get(Limit.heap) ?? 0,
      follows: (earlier) => follows(operation, earlier),
      location: () => this.site.location(),
    });
    return after(
      started,
      (running) => new KernelTask(running, operation, (blocks, other) => this.#crowdsOut(blocks, other)),
    );
  }

  get ordinal(): number {
    return this.#context.ordinal;
  }

  attribute(attribute: number): number | undefined {
    return attributeOf(this.#runtime.settings.device, this.ordinal, attribute);
  }

  admit(child: ChildLaunch): ReturnType<DeviceHost["admit"]> {
    const loaded = this.loaded.entry.module.entry(child.kernel.symbol).on(this.#caller, this.#context);
    return admitChild(this.#runtime, this.site, loaded, child);
  }

  /** Proven only when every multiprocessor is out of warps or of places for blocks. */
  #crowdsOut(blocksInHand: number, { work, context }: Operation): boolean {
    if (!(work instanceof KernelLaunch) || context !== this.#context || blocksInHand < this.#residentBlocks)
      return false;
    const { multiprocessors, maxBlocksPerSM, maxWarpsPerSM } = this.#runtime.settings.device;
    const blocksPerSM = this.#residentBlocks / multiprocessors;
    return blocksPerSM >= maxBlocksPerSM || blocksPerSM * warpsOf(this.request) + warpsOf(work.request) > maxWarpsPerSM;
  }

  parameters(): Uint8Array {
    const { host } = this.#runtime;
    const { parameters } = this.loaded.kernel;
    const values = host.keep(this.#values);
    const list = encode(
      array(pointer, parameters.length),
      parameters.map(({ offset }) => values + offset),
    );
    return encode(kernelNode, {
      ...this.request,
      function: this.loaded.entry.address || this.#runtime.handles.of(this.loaded.entry),
      arguments: host.keep(list),
      extra: 0,
    });
  }
}

export function startLaunch(call: Call, request: LaunchRequest, streamHandle: number): void {
  const stream = call.stream(streamHandle);
  try {
    if (stream.context !== call.context) {
      throw new Failure(
        "cudaErrorInvalidResourceHandle",
        otherDevices("stream", stream.context.ordinal, call.context.ordinal),
      );
    }
    call.enqueue(stream, new KernelLaunch(call, request));
  } catch (error) {
    call.runtime.lostWork = true;
    call.runtime.captures.of(stream)?.spoil();
    throw error;
  }
}

const cooperativeTooLarge = (kernel: string, blocks: number, most: number): Words => ({
  message: text(
    `the cooperative launch of \`${kernel}\` has ${grouped(blocks)} blocks, but the device holds only ${grouped(most)} at once`,
    `\`${kernel}\` 的协作启动有 ${grouped(blocks)} 个线程块，但设备同时只能容纳 ${grouped(most)} 个`,
  ),
  notes: [
    text(
      "CUDA returns cudaErrorCooperativeLaunchTooLarge (720). The kernel never starts.",
      "CUDA 返回 cudaErrorCooperativeLaunchTooLarge（720），核函数不会启动。",
    ),
  ],
  fixes: [
    fix(
      "launch `cudaOccupancyMaxActiveBlocksPerMultiprocessor` × `multiProcessorCount` blocks, and loop over the data",
      "线程块数取 `cudaOccupancyMaxActiveBlocksPerMultiprocessor` × `multiProcessorCount`，并在核函数里循环处理数据",
    ),
  ],
});
