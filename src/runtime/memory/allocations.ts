import { checkAllocation, type Device } from "../../devices/index.ts";
import type { Gpu } from "../../engine/api.ts";
import { grouped, type Text } from "../../findings/text.ts";
import { type Allocation, type AllocationKind, DEVICE_RANGE, type Origin } from "../../machine/allocation.ts";
import { AddressSpaceError } from "../../machine/arena.ts";
import type { Caller } from "../caller.ts";
import type { Context } from "../context.ts";
import type { FailedCalls } from "../failed-calls.ts";
import { Failure } from "../failure.ts";
import type { Host } from "../host.ts";
import { Protection, pageFloor } from "../host.ts";
import type { Guards } from "../order/guards.ts";
import type { Hazards } from "../order/hazards.ts";
import { fix, text, type Words } from "../words.ts";
import { ownPages } from "./pages.ts";
import type { Pool } from "./pool.ts";
import { Registration } from "./registration.ts";
import type { Mapping } from "./reservations.ts";

/** More than any host has, so that no request fails here that some machine would grant. */
const MOST_HOST_BYTES = 2 ** 40;

/** The driver keeps at least this much of a card for itself. */
const DRIVER_SHARE = { most: 2 ** 29, fraction: 1 / 32 };

export const usableBytes = ({ memoryBytes }: Device): number =>
  memoryBytes - Math.min(DRIVER_SHARE.most, Math.floor(memoryBytes * DRIVER_SHARE.fraction));

/** What the runtime knows of an allocation that the program made. */
export interface Holding {
  readonly context: Context;
  readonly flags: number;
  readonly pool?: Pool;
  /** A graph made it, and needs the same address on each launch. */
  readonly inGraph?: boolean;
}

const HOLDING_FIELDS = ["context", "flags", "pool", "inGraph"] as const;

/** `cudaHostRegisterReadOnly`. */
export const REGISTERED_READ_ONLY = 8;

export const inDeviceRange = (address: number): boolean => address >= DEVICE_RANGE.start && address < DEVICE_RANGE.end;
export const isHostVisible = (allocation: Allocation): boolean => allocation.fileOffset !== undefined;
const takesDeviceMemory = (kind: AllocationKind): boolean => kind === "device" || kind === "array";

interface Process {
  readonly gpu: Gpu;
  readonly host: Host;
  readonly guards: Guards;
  readonly hazards: Hazards;
  readonly failures: FailedCalls;
}

/** The program's live allocations, and their mappings in its process. */
export class Allocations {
  readonly #process: Process;
  readonly holdings = new Map<Allocation, Holding>();
  /** What `cudaDeviceReset` freed, for `memory-leak`. */
  readonly leftToReset = new Map<Allocation, Holding>();
  /** With the `__managed__` variables. */
  readonly managed = new Set<Allocation>();
  readonly registrations = new Map<Allocation, Registration>();
  /** Ranges of addresses alone, which belong to no context. */
  readonly reservations = new Map<Allocation, Mapping[]>();
  #lastHolding: Holding | undefined;

  constructor(process: Process) {
    this.#process = process;
  }

  /** The live allocation that holds this very byte. */
  at(address: number): Allocation | undefined {
    const allocation = this.#process.gpu.memory.find(address);
    const inside = allocation && address >= allocation.address && address < allocation.address + allocation.size;
    return inside && !allocation.freedBy ? allocation : undefined;
  }

  allocate(call: Caller, kind: AllocationKind, size: number, details: Partial<Holding> = {}): Allocation {
    const { context = call.context, flags = 0, pool, inGraph } = details;
    const holding = this.#shared({ context, flags, pool, inGraph });
    this.#requireRoom(call, kind, size, holding.context);
    const allocation = this.#back(size, () => this.#process.gpu.memory.allocate(kind, size, call.origin(kind)));
    this.holdings.set(allocation, holding);
    if (takesDeviceMemory(kind)) holding.context.usedBytes += size;
    holding.pool?.account(size);
    this.#process.failures.noteAllocation();
    if (!holding.pool && !holding.inGraph) this.#process.hazards.noteAllocation();
    if (isHostVisible(allocation)) this.share(allocation);
    return allocation;
  }

  reserve(call: Caller, size: number): Allocation {
    const reservation = this.#back(size, () =>
      this.#process.gpu.memory.allocate("device", size, call.origin("device")),
    );
    this.reservations.set(reservation, []);
    return reservation;
  }

  unreserve(reservation: Allocation, origin: Origin): void {
    this.reservations.delete(reservation);
    this.#process.hazards.forget(reservation);
    this.#process.gpu.memory.free(reservation, origin);
  }

  register(call: Caller, address: number, size: number, flags: number): void {
    const { gpu, host } = this.#process;
    const holding = { context: call.context, flags };
    const allocation = this.#back(size, () => gpu.memory.register(address, size, call.origin()));
    const copy = gpu.memory.nativeAddress(allocation, 0);
    const isReadable = host.readTo(copy, address, size) === size;
    if (!isReadable || (!(flags & REGISTERED_READ_ONLY) && host.writeFrom(copy, address, 1) === 0)) {
      gpu.memory.free(allocation, call.origin());
      throw new Failure("cudaErrorInvalidValue", isReadable ? notWritable : notHostMemory(size));
    }
    this.holdings.set(allocation, holding);
    this.registrations.set(allocation, new Registration(allocation, gpu.memory, host));
    this.share(allocation);
  }

  /** Maps memory that the host may use at its own address. */
  share(allocation: Allocation): void {
    const { start, end } = ownPages(allocation);
    if (allocation.kind === "managed") this.managed.add(allocation);
    const skipped = start - pageFloor(allocation.address);
    if (start < end) this.#process.host.share(start, end - start, (allocation.fileOffset ?? 0) + skipped);
  }

  free(allocation: Allocation, origin: Origin): void {
    const { gpu, guards, hazards } = this.#process;
    const holding = this.holdings.get(allocation);
    if (!holding) return;
    if (takesDeviceMemory(allocation.kind)) holding.context.usedBytes -= allocation.size;
    holding.pool?.account(-allocation.size);
    guards.lift(allocation);
    hazards.forget(allocation);
    if (isHostVisible(allocation)) this.#unshare(allocation);
    this.holdings.delete(allocation);
    this.registrations.delete(allocation);
    this.managed.delete(allocation);
    gpu.memory.free(allocation, origin);
  }

  /** Frees a graph's allocation until `revive`. */
  suspend(allocation: Allocation, origin: Origin): void {
    this.#process.hazards.forget(allocation);
    if (this.holdings.has(allocation)) this.#process.gpu.memory.suspend(allocation, origin);
  }

  revive(allocation: Allocation): void {
    if (this.holdings.has(allocation)) this.#process.gpu.memory.revive(allocation);
  }

  /** Gives back the memory of a process that has ended. What it held stays on record, for `memory-leak`. */
  abandon(): void {
    for (const allocation of this.holdings.keys()) {
      if (!allocation.freedBy) this.#process.gpu.memory.free(allocation, allocation.origin);
    }
  }

  /** A loop may allocate a million times. */
  #shared(holding: Holding): Holding {
    const last = this.#lastHolding;
    const isLike = last !== undefined && HOLDING_FIELDS.every((field) => last[field] === holding[field]);
    this.#lastHolding = isLike ? last : holding;
    return this.#lastHolding;
  }

  #unshare(allocation: Allocation): void {
    const { gpu, host } = this.#process;
    const { start, end } = ownPages(allocation);
    if (start >= end) return;
    const registration = this.registrations.get(allocation);
    if (!registration) host.unshare(start, end - start, Protection.none);
    else if (registration.isStillMapped()) {
      host.unshare(start, end - start, Protection.readWrite);
      host.writeFrom(gpu.memory.nativeAddress(allocation, start - allocation.address), start, end - start);
    }
  }

  #requireRoom(call: Caller, kind: AllocationKind, bytes: number, { usedBytes }: Context): void {
    const { device } = call;
    if (takesDeviceMemory(kind)) {
      const facts = { call: call.name, bytes, liveBytes: usedBytes };
      const finding =
        checkAllocation(facts, device) ?? checkAllocation(facts, { ...device, memoryBytes: usableBytes(device) });
      if (finding) throw new Failure("cudaErrorMemoryAllocation", [finding]);
    } else if (bytes > MOST_HOST_BYTES) {
      const words = beyondAnyHost(call.name, bytes);
      throw new Failure("cudaErrorMemoryAllocation", [{ rule: "out-of-memory", severity: "error", ...words }]);
    }
  }

  #back(size: number, make: () => Allocation): Allocation {
    try {
      return make();
    } catch (error) {
      if (!(error instanceof AddressSpaceError)) throw error;
      const words = beyondDrywarp(size);
      throw new Failure("cudaErrorMemoryAllocation", [{ rule: "unsupported", severity: "error", ...words }]);
    }
  }
}

export const notDeviceMemory = text("`devPtr` is not live device memory", "`devPtr` 不是有效的设备内存");

const notWritable = text(
  "read-only pages need `cudaHostRegisterReadOnly`",
  "只读的内存页必须用 `cudaHostRegisterReadOnly` 注册",
);

const beyondAnyHost = (call: string, bytes: number): Words => ({
  message: text(
    `\`${call}\` asks for ${grouped(bytes)} bytes, more than a host has`,
    `\`${call}\` 申请了 ${grouped(bytes)} 字节，超过了主机的内存容量`,
  ),
  fixes: [
    fix(
      "compute the size in `size_t`: an `int` that overflows becomes huge",
      "用 `size_t` 计算大小：`int` 溢出后会变成极大的数",
    ),
  ],
});

const beyondDrywarp = (bytes: number): Words => ({
  message: text(
    `drywarp has no room for ${grouped(bytes)} more bytes of device memory`,
    `drywarp 无法再容纳 ${grouped(bytes)} 字节的设备内存`,
  ),
  fixes: [fix("use a smaller input, or fewer `--checks`", "请缩小输入规模，或减少 `--checks` 启用的检查")],
});

export const notHostMemory = (bytes: number): Text =>
  text(
    `the ${grouped(bytes)} bytes given are not ordinary host memory`,
    `给定的 ${grouped(bytes)} 字节不是普通主机内存`,
  );
