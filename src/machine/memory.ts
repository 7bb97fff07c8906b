import { keepHeapSmall } from "../cache/v8-flags.ts";
import { hashed } from "../wasm/hashing.ts";
import { alignUp } from "../wasm/struct.ts";
import { GLOBAL_SLOT, Region } from "./abi.ts";
import {
  type Allocation,
  type AllocationKind,
  DEVICE_RANGE,
  type DeviceMemory,
  type Origin,
  type Rows,
  type StoredInfinity,
} from "./allocation.ts";
import { AddressSpaceError, type Arena, PAGE, type Pool, type PoolZone } from "./arena.ts";
import { PageStock } from "./page-stock.ts";
import type { Shadow } from "./shadow.ts";

const SLOT_BYTES = 2 ** GLOBAL_SLOT.shift;
const FIRST_SLOT = DEVICE_RANGE.start / SLOT_BYTES;
const END_SLOT = DEVICE_RANGE.end / SLOT_BYTES;

/** Early allocations lie further apart than any 32-bit index reaches; later ones make room for many. */
const SPACING = [
  { upTo: 256, slots: 512 },
  { upTo: 8192, slots: 16 },
  { upTo: Number.POSITIVE_INFINITY, slots: 1 },
];
const REMEMBERED_FREES = 65_536;
/** With so many allocations live, their records are most of the process's memory. */
const CROWDED = 2048;
const HOST_VISIBLE: ReadonlySet<AllocationKind> = new Set(["managed", "pinned", "registered"]);
/** Huge pages spare most page faults, but would commit too much of a small or a sparsely used allocation. */
const HUGE_PAGES = { from: 2 ** 21, upTo: 2 ** 32 };
/** The pages that a launch touches in writing a fresh allocation, with its shadows, for each of its own. */
const HOT_SHARE = 1.25;
const SMALL_SHADOW = 2 ** 16;

export interface Backed extends Allocation {
  freedBy?: Origin;
  readonly region: number;
  readonly data: number;
  /** Where its shadows lie, until it is freed, and how long they are. */
  shadows: readonly number[] | undefined;
  shadowBytes: readonly number[];
}

/** The device's address space. Each allocation has a range of its own, far from the others. */
export class AddressSpace implements DeviceMemory {
  readonly sharedFile: number;
  /** For each slot, the distance from `nowhere` to its region, so that an untouched entry names no bytes. */
  readonly slots: number;
  readonly nowhere: number;
  /** Also of no bytes: what the slots of freed allocations name. */
  readonly graveyard: number;
  private readonly pools: Record<PoolZone, Pool>;
  /** Added before the first allocation. */
  readonly shadows: Shadow[] = [];
  private readonly bySlot = new Map<number, Backed>();
  /** Oldest first. */
  private readonly freed: Backed[] = [];
  readonly registered = new Set<Backed>();
  readonly stock: PageStock;
  /** On huge pages, and written by neither the host nor a large launch. */
  private readonly fresh = new Set<Backed>();
  private readonly reserved = new Set<Backed>();
  private nextSlot = FIRST_SLOT;
  private made = 0;
  private liveCount = 0;
  private lastShadowBytes: readonly number[] = [];

  constructor(
    private readonly arena: Arena,
    private readonly onAllocate: (size: number) => void,
  ) {
    this.sharedFile = arena.handle.file;
    this.pools = {
      small: arena.pool("small"),
      shadows: arena.pool("shadows"),
      huge: arena.pool("huge"),
      file: arena.pool("file"),
    };
    this.stock = new PageStock(arena);
    this.nowhere = this.pools.small.take(Region.byteLength);
    this.graveyard = this.pools.small.take(Region.byteLength);
    this.slots = this.pools.small.take(GLOBAL_SLOT.count * 8);
  }

  allocate(kind: AllocationKind, size: number, origin: Origin): Backed {
    this.onAllocate(size);
    if (this.liveCount === CROWDED) keepHeapSmall();
    const count = slotsFor(size);
    const first = this.reserveSlots(count);
    const allocation = this.back(kind, first * SLOT_BYTES + SLOT_BYTES / 2 - this.stagger(size), size, origin);
    for (let slot = first; slot < first + count; slot++) {
      this.bySlot.set(slot, allocation);
      this.arena.setLong(this.slots + slot * 8, allocation.region - this.nowhere);
    }
    if (this.pools.huge.holds(allocation.data)) {
      this.fresh.add(allocation);
      this.stock.growTo(this.freshDemand());
    }
    return allocation;
  }

  /** Orders pages from the stock for a large launch that may write these, and gives back what no later one will need. */
  expectWrites(allocations: Iterable<Backed>): void {
    const { stock, pools } = this;
    for (const allocation of allocations) {
      if (!pools.huge.holds(allocation.data)) continue;
      this.fresh.delete(allocation);
      for (const [pointer, bytes] of this.shadows.flatMap((each) => (each.hotRange ? [each.hotRange(allocation)] : [])))
        if (pools.huge.holds(pointer)) stock.order(pointer, bytes);
      stock.order(allocation.data, allocation.size);
    }
    stock.deliver();
    stock.shrinkTo(this.freshDemand());
  }

  private freshDemand(): number {
    let bytes = 0;
    for (const { size } of this.fresh) bytes += HOT_SHARE * size;
    return bytes;
  }

  /** Memory for the GPU's own use, which the runtime never sees. */
  reserve(size: number): Backed {
    const allocation = this.allocate("variable", size, { call: "the driver", location: () => undefined });
    this.markInitialised(allocation, 0, size);
    this.reserved.add(allocation);
    return allocation;
  }

  /** Zeroed bytes of the arena that have no address on the device, and last as long as it. */
  keep(bytes: number): number {
    return this.pools.small.take(bytes);
  }

  /** Lasting 64-bit numbers, for generated code to read. */
  table(values: readonly number[]): number {
    const pointer = this.keep(8 * values.length);
    for (const [index, value] of values.entries()) this.arena.setLong(pointer + 8 * index, value);
    return pointer;
  }

  register(address: number, size: number, origin: Origin): Backed {
    const allocation = this.back("registered", address, size, origin);
    this.registered.add(allocation);
    return allocation;
  }

  free(allocation: Allocation, origin: Origin): void {
    const backed = allocation as Backed;
    const { shadows, shadowBytes, data, address, size } = backed;
    if (!shadows) return;
    backed.freedBy = origin;
    this.fresh.delete(backed);
    this.stock.cancelOrders();
    this.liveCount--;
    backed.shadows = undefined;
    if (backed.fileOffset === undefined) this.give(data, size);
    else this.give(data - (address % PAGE), sharedBytes(address, size));
    this.give(backed.region, Region.byteLength);
    for (const [index, pointer] of shadows.entries()) this.give(pointer, shadowBytes[index]);
    if (this.registered.delete(backed)) return;
    for (const slot of slotsOf(backed)) this.arena.setLong(this.slots + slot * 8, this.graveyard - this.nowhere);
    if (this.freed.push(backed) > REMEMBERED_FREES) this.forgetOldestFrees();
  }

  private give(pointer: number, bytes: number): void {
    const { small, shadows, huge, file } = this.pools;
    [shadows, small, huge, file].find((pool) => pool.holds(pointer))?.give(pointer, bytes);
  }

  suspend(allocation: Allocation, origin: Origin): void {
    this.redirect(allocation as Backed, this.graveyard, origin);
  }

  revive(allocation: Allocation): void {
    this.redirect(allocation as Backed, (allocation as Backed).region, undefined);
    this.markUnset(allocation, 0, allocation.size);
  }

  private redirect(backed: Backed, region: number, freedBy: Origin | undefined): void {
    backed.freedBy = freedBy;
    for (const slot of slotsOf(backed)) this.arena.setLong(this.slots + slot * 8, region - this.nowhere);
  }

  find(address: number): Backed | undefined {
    if (address < DEVICE_RANGE.start || address >= DEVICE_RANGE.end) {
      for (const each of this.registered)
        if (address >= each.address && address < each.address + each.size) return each;
      return undefined;
    }
    return this.bySlot.get(Math.floor(address / SLOT_BYTES));
  }

  /** Like `find`, but looks as far as a wild 32-bit index could have strayed. */
  nearest(address: number): Backed | undefined {
    const slot = Math.floor(address / SLOT_BYTES);
    for (let distance = 0; distance <= SPACING[0].slots / 2; distance++) {
      const found = this.bySlot.get(slot - distance) ?? this.bySlot.get(slot + distance);
      if (found) return found;
    }
    const gap = (each: Backed): number => Math.max(each.address - address, address - each.address - each.size);
    return [...this.registered].find((each) => gap(each) < PAGE);
  }

  withRegion(region: number): Backed | undefined {
    const found = this.find(this.arena.get(region, Region.start));
    return found?.region === region && this.isLive(found) ? found : undefined;
  }

  live(): Iterable<Backed> {
    return new Set([...this.bySlot.values(), ...this.registered].filter((each) => this.isLive(each)));
  }

  private isLive(allocation: Backed): boolean {
    return allocation.shadows !== undefined && !this.reserved.has(allocation);
  }

  view(allocation: Allocation, offset: number, length: number): Uint8Array {
    return this.arena.bytes((allocation as Backed).data + offset, length);
  }

  nativeAddress(allocation: Allocation, offset: number): number {
    return this.arena.native((allocation as Backed).data + offset);
  }

  markPitched(allocation: Allocation, rows: Rows): void {
    Object.assign(allocation, { rows });
    for (const shadow of this.shadows) shadow.pitch?.(allocation as Backed, rows);
  }

  markCarved(allocation: Allocation): void {
    for (const shadow of this.shadows) shadow.carve?.(allocation as Backed);
  }

  markInitialised(allocation: Allocation, offset: number, length: number): void {
    this.fresh.delete(allocation as Backed);
    for (const shadow of this.shadows) shadow.write?.(allocation as Backed, offset, length);
  }

  uninitialised(allocation: Allocation, offset: number, length: number): { first: number; count: number } | undefined {
    const keeper = this.shadows.find((shadow) => shadow.uninitialised);
    return keeper?.uninitialised?.(allocation as Backed, offset, length);
  }

  unsetRuns(allocation: Allocation, offset: number, length: number): Iterable<[number, number]> {
    return this.shadows.find((shadow) => shadow.unsetRuns)?.unsetRuns?.(allocation as Backed, offset, length) ?? [];
  }

  markUnset(allocation: Allocation, offset: number, length: number): void {
    for (const shadow of this.shadows) shadow.markUnset?.(allocation as Backed, offset, length);
  }

  markInfinity(allocation: Allocation, infinity: StoredInfinity): void {
    for (const shadow of this.shadows) shadow.markInfinity?.(allocation as Backed, infinity);
  }

  infinityIn(allocation: Allocation): StoredInfinity | undefined {
    return this.shadows.find((shadow) => shadow.infinityIn)?.infinityIn?.(allocation as Backed);
  }

  fill(allocation: Allocation, offset: number, length: number, byte: number): void {
    const start = (allocation as Backed).data + offset;
    if ((byte & 0xff) === 0 && length > HUGE_PAGES.upTo / 16) this.arena.release(start, length);
    else this.arena.fill(start, length, byte);
    this.markInitialised(allocation, offset, length);
  }

  copy(to: Allocation, toOffset: number, from: Allocation, fromOffset: number, length: number): void {
    const [target, source] = [to as Backed, from as Backed];
    this.fresh.delete(target);
    // Reading a page touches it, so the shadows look first.
    for (const shadow of this.shadows) shadow.copy?.(target, toOffset, source, fromOffset, length);
    this.arena.copy(target.data + toOffset, source.data + fromOffset, length);
  }

  /** All that has memory behind it, the GPU's own included. */
  backed(): Backed[] {
    return [...this.live(), ...this.reserved];
  }

  private back(kind: AllocationKind, address: number, size: number, origin: Origin): Backed {
    const { arena, pools } = this;
    const ordinary = size >= HUGE_PAGES.from && size <= HUGE_PAGES.upTo ? pools.huge : pools.small;
    const hostVisible = HOST_VISIBLE.has(kind);
    const inPage = address % PAGE;
    const data = hostVisible ? pools.file.take(sharedBytes(address, size)) + inPage : ordinary.take(size);
    const region = pools.small.take(Region.byteLength);
    arena.set(region, Region.start, address);
    arena.set(region, Region.size, size);
    arena.set(region, Region.data, data);
    arena.set(region, Region.hostVisible, Number(hostVisible));
    const fileOffset = hostVisible ? arena.fileOffset(data - inPage) : undefined;
    const [shadows, shadowBytes]: number[][] = [[], []];
    const allocation: Backed = {
      kind,
      address,
      size,
      origin,
      fileOffset,
      region,
      data,
      shadows,
      shadowBytes,
      freedBy: undefined,
    };
    const takeShadow = (bytes: number): number => {
      const pointer = (bytes >= HUGE_PAGES.from ? ordinary : bytes > SMALL_SHADOW ? pools.small : pools.shadows).take(
        bytes,
      );
      shadows.push(pointer);
      shadowBytes.push(bytes);
      return pointer;
    };
    for (const shadow of this.shadows) shadow.allocate(allocation, takeShadow);
    // A program may hold a million: a copy has no spare capacity, and like allocations share their lengths.
    allocation.shadows = shadows.slice();
    if (`${shadowBytes}` !== `${this.lastShadowBytes}`) this.lastShadowBytes = shadowBytes.slice();
    allocation.shadowBytes = this.lastShadowBytes;
    this.liveCount++;
    return allocation;
  }

  /** From 0 to 1, and unlike its neighbours' for each allocation. */
  private scatter(): number {
    const mixed = hashed(this.made + 1, 32);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x85eb_ca6b) >>> 0) / 2 ** 32;
  }

  /** Distances are irregular, so that neither a round index nor a stale pointer is likely to hit an allocation. */
  private stagger(size: number): number {
    const unit = size >= HUGE_PAGES.from / 2 ? HUGE_PAGES.from : PAGE;
    return Math.floor((this.scatter() * SLOT_BYTES) / 4 / unit) * unit;
  }

  private reserveSlots(count: number): number {
    const least = SPACING.find(({ upTo }) => this.made < upTo)?.slots ?? 1;
    const gap = least + Math.floor((this.scatter() * least) / 4);
    this.made++;
    let free = 0;
    for (let slot = this.nextSlot + gap - 1, tried = 0; tried < END_SLOT - FIRST_SLOT; slot++, tried++) {
      if (slot >= END_SLOT) [slot, free] = [FIRST_SLOT, 0];
      free = this.bySlot.has(slot) ? 0 : free + 1;
      if (free < count) continue;
      this.nextSlot = slot + 1;
      return slot + 1 - count;
    }
    if (this.freed.length === 0) throw new AddressSpaceError();
    this.forgetOldestFrees();
    return this.reserveSlots(count);
  }

  private forgetOldestFrees(): void {
    for (const allocation of this.freed.splice(0, Math.ceil(this.freed.length / 2)))
      for (const slot of slotsOf(allocation)) this.bySlot.delete(slot);
  }
}

/** The whole pages that hold an allocation which the host maps too. */
const sharedBytes = (address: number, size: number): number => alignUp((address % PAGE) + size, PAGE);

/** An allocation starts near the middle of its first slot, so that a small underrun still names it. */
const slotsFor = (size: number): number => Math.floor(size / SLOT_BYTES + 0.75) + 1;

function slotsOf({ address, size }: Allocation): number[] {
  const first = Math.floor(address / SLOT_BYTES);
  return Array.from({ length: slotsFor(size) }, (_, index) => first + index);
}
