import koffi from "koffi";
import type { Field } from "../wasm/struct.ts";
import { MAX_WORKERS } from "./abi.ts";
import { ARENA_BYTES, Ledger } from "./ledger.ts";
import { libc } from "./libc.ts";
import { Vacancies } from "./vacancies.ts";
import { Windows } from "./windows.ts";

const mmap = libc.func("int64_t mmap(int64_t address, size_t length, int protection, int flags, int file, int64_t at)");
const munmap = libc.func("int munmap(int64_t address, size_t length)");
const mremap = libc.func("int64_t mremap(int64_t address, size_t length, size_t newLength, int flags, int64_t to)");
const memset = libc.func("int64_t memset(int64_t address, int byte, size_t length)");
const madvise = libc.func("int madvise(int64_t address, size_t length, int advice)");
const memfdCreate = libc.func("int memfd_create(const char *name, unsigned int flags)");
const ftruncate = libc.func("int ftruncate(int file, int64_t length)");
const lseek = libc.func("int64_t lseek(int file, int64_t offset, int whence)");
const close = libc.func("int close(int file)");

const READ_WRITE = 0x3;
const MAP = { shared: 0x1, private: 0x2, fixed: 0x10, anonymous: 0x20, noReserve: 0x4000 };
const REMAP = { mayMove: 0x1, fixed: 0x2, dontUnmap: 0x4 };
const ADVICE = { dontNeed: 4, remove: 9, hugePage: 14, dontDump: 16 };
const CLOSE_ON_EXEC = 1;
const [SEEK_DATA, SEEK_HOLE] = [3, 4];

export const PAGE = 4096;
export const HUGE_PAGE = 2 ** 21;
const VAST = 2 ** 32;
const SLAB = 2 ** 16;
/** Up to here, every multiple of a pool's smallest range is a size of its own. */
const FINE_SIZES = 512;
const ZEROS = Buffer.alloc(10 * PAGE);
/** V8 counts a view as memory in use, and collects all garbage after each 64 MB more. So the narrowest that will do is opened. */
const REACH = { narrow: 2 ** 18, middle: 2 ** 23, wide: 2 ** 30 };
const TEBIBYTE = 2 ** 40;

/** Address space only: a page takes memory once it is touched. */
const ZONES = {
  small: { start: 0, bytes: 5 * TEBIBYTE },
  /** Small shadows, which are mostly never touched, and so must share no page with data. */
  shadows: { start: 5 * TEBIBYTE, bytes: TEBIBYTE / 2 },
  stock: { start: 5.5 * TEBIBYTE, bytes: TEBIBYTE / 2 },
  huge: { start: 6 * TEBIBYTE, bytes: 3.75 * TEBIBYTE },
  file: { start: 9.75 * TEBIBYTE, bytes: TEBIBYTE },
  workers: { start: 10.75 * TEBIBYTE, bytes: 5.25 * TEBIBYTE },
};
export type PoolZone = Exclude<keyof typeof ZONES, "stock" | "workers">;

/** What a worker thread needs to reach the same memory. */
export interface ArenaHandle {
  memory: WebAssembly.Memory;
  nativeStart: number;
  start: number;
  file: number;
  keepsLedger: boolean;
}

/**
 * All memory of the virtual GPU: one mapping outside the WebAssembly memory, which generated code reaches because
 * V8's bounds checks are off. A pointer is a distance from the start of that memory, and may be negative.
 */
export class Arena {
  private readonly narrow: Windows;
  private readonly middle: Windows;
  private readonly wide: Windows;
  private readonly start: number;
  private readonly ledger: Ledger | undefined;

  constructor(readonly handle: ArenaHandle) {
    this.start = handle.start;
    this.narrow = new Windows(handle.nativeStart, REACH.narrow);
    this.middle = new Windows(handle.nativeStart, REACH.middle);
    this.wide = new Windows(handle.nativeStart, REACH.wide);
    if (handle.keepsLedger) this.ledger = new Ledger((place, ...rest) => this.fill(this.start + place, ...rest));
  }

  static create(memory: WebAssembly.Memory, keepsLedger: boolean): Arena {
    const mapped = Number(
      mmap(0, ARENA_BYTES + 2 * REACH.wide, READ_WRITE, MAP.private | MAP.anonymous | MAP.noReserve, -1, 0),
    );
    const file: number = memfdCreate("drywarp", CLOSE_ON_EXEC);
    if (mapped === -1 || file === -1 || ftruncate(file, ZONES.file.bytes) !== 0) throw new AddressSpaceError();
    const nativeStart = Math.ceil(mapped / HUGE_PAGE) * HUGE_PAGE;
    munmap(mapped, nativeStart - mapped);
    mmap(nativeStart + ZONES.file.start, ZONES.file.bytes, READ_WRITE, MAP.shared | MAP.fixed | MAP.noReserve, file, 0);
    for (const { start, bytes } of [ZONES.stock, ZONES.huge]) madvise(nativeStart + start, bytes, ADVICE.hugePage);
    madvise(nativeStart, ARENA_BYTES, ADVICE.dontDump);
    const start = nativeStart - Number(koffi.address(new Uint8Array(memory.buffer)));
    return new Arena({ memory, nativeStart, start, file, keepsLedger });
  }

  destroy(): void {
    munmap(this.handle.nativeStart, ARENA_BYTES);
    close(this.handle.file);
  }

  pool(zone: PoolZone): Pool {
    return new Pool(this, this.start + ZONES[zone].start, ZONES[zone].bytes, zone);
  }

  get stockStart(): number {
    return this.start + ZONES.stock.start;
  }

  workerPool(worker: number): Pool {
    const bytes = ZONES.workers.bytes / MAX_WORKERS;
    return new Pool(this, this.start + ZONES.workers.start + worker * bytes, bytes, "small");
  }

  account(pointer: number, bytes: number, handedOut: boolean): void {
    this.ledger?.enter(pointer - this.start, bytes, handedOut);
  }

  native(pointer: number): number {
    return pointer - this.start + this.handle.nativeStart;
  }

  fileOffset(pointer: number): number {
    return pointer - this.start - ZONES.file.start;
  }

  /** In the shared file: the first page from here on that no process has touched. */
  nextHole(pointer: number): number {
    return this.seek(pointer, SEEK_HOLE);
  }

  /** And the first that one has. */
  nextData(pointer: number): number {
    return this.seek(pointer, SEEK_DATA);
  }

  private seek(pointer: number, what: number): number {
    const offset = this.fileOffset(pointer);
    const found = Number(lseek(this.handle.file, offset, what));
    return found < 0 ? Number.POSITIVE_INFINITY : pointer + found - offset;
  }

  /** At most 1 GiB. */
  bytes(pointer: number, length: number): Uint8Array {
    const windows = length <= REACH.narrow ? this.narrow : length <= REACH.middle ? this.middle : this.wide;
    const place = pointer - this.start;
    return new Uint8Array(windows.around(place).buffer, windows.within(place), length);
  }

  words(pointer: number, count: number): Uint32Array {
    const { buffer, byteOffset } = this.bytes(pointer, 4 * count);
    return new Uint32Array(buffer, byteOffset, count);
  }

  byte(pointer: number): number {
    return this.window(pointer).getUint8(this.within(pointer));
  }

  word(pointer: number): number {
    return this.window(pointer).getInt32(this.within(pointer), true);
  }

  setWord(pointer: number, value: number): void {
    this.window(pointer).setInt32(this.within(pointer), value, true);
  }

  long(pointer: number): number {
    const window = this.window(pointer);
    const at = this.within(pointer);
    return window.getInt32(at + 4, true) * 2 ** 32 + window.getUint32(at, true);
  }

  setLong(pointer: number, value: number): void {
    const window = this.window(pointer);
    const at = this.within(pointer);
    window.setInt32(at, value | 0, true);
    window.setInt32(at + 4, Math.floor(value / 2 ** 32), true);
  }

  get(record: number, field: Field): number {
    return field.type === "i32" ? this.word(record + field.offset) : this.long(record + field.offset);
  }

  set(record: number, field: Field, value: number): void {
    if (field.type === "i32") this.setWord(record + field.offset, value);
    else this.setLong(record + field.offset, value);
  }

  fill(pointer: number, length: number, byte: number): void {
    for (let done = 0; done < length; done += REACH.wide) {
      this.bytes(pointer + done, Math.min(REACH.wide, length - done)).fill(byte);
    }
  }

  copy(to: number, from: number, length: number): void {
    for (let done = 0; done < length; done += REACH.wide) {
      const part = Math.min(REACH.wide, length - done);
      const at = to > from ? length - done - part : done;
      this.bytes(to + at, part).set(this.bytes(from + at, part));
    }
  }

  zeroInBackground(pointer: number, length: number): Promise<void> {
    return new Promise((resolve) => memset.async(this.native(pointer), 0, length, () => resolve()));
  }

  /** For whole pages. */
  releaseInBackground(pointer: number, length: number): Promise<void> {
    return new Promise((resolve) => madvise.async(this.native(pointer), length, ADVICE.dontNeed, () => resolve()));
  }

  /** Leaves zeros behind. Returns false where Linux is older than 5.7. */
  movePages(to: number, from: number, length: number): boolean {
    const flags = REMAP.mayMove | REMAP.fixed | REMAP.dontUnmap;
    return mremap(this.native(from), length, length, flags, this.native(to)) !== -1;
  }

  /** Zeroes a range, and gives the whole pages of a long or shared one back to the system. */
  release(pointer: number, length: number): void {
    const first = Math.ceil(pointer / PAGE) * PAGE;
    const end = Math.floor((pointer + length) / PAGE) * PAGE;
    const offset = this.fileOffset(first);
    const inFile = offset >= 0 && offset < ZONES.file.bytes;
    if (end - first < (inFile ? 1 : 8) * PAGE) {
      // Reading a page that was never written takes no memory, as filling it would.
      if (ZEROS.compare(this.bytes(pointer, length), 0, length, 0, length) !== 0) this.fill(pointer, length, 0);
      return;
    }
    madvise(this.native(first), end - first, inFile ? ADVICE.remove : ADVICE.dontNeed);
    this.fill(pointer, first - pointer, 0);
    this.fill(end, pointer + length - end, 0);
  }

  private within(pointer: number): number {
    return this.narrow.within(pointer - this.start);
  }

  private window(pointer: number): DataView {
    return this.narrow.around(pointer - this.start);
  }
}

export class AddressSpaceError extends Error {
  constructor() {
    super(
      "cannot reserve address space for the virtual GPU: lift `ulimit -v`, and keep vm.overcommit_memory at 0 or 1",
    );
  }
}

/** Hands out zeroed ranges, and reuses them by size, which is mostly a power of two. Vast ones are split and joined instead. */
export class Pool {
  private next: number;
  private readonly spare = new Map<number, number[]>();
  private readonly vacancies = new Vacancies();
  private readonly smallest: number;

  constructor(
    private readonly arena: Arena,
    private readonly start: number,
    private readonly bytes: number,
    zone: PoolZone,
  ) {
    this.smallest = { small: 64, shadows: 64, huge: HUGE_PAGE, file: PAGE }[zone];
    this.next = start + this.smallest;
  }

  take(bytes: number): number {
    const size = this.sizeClass(bytes);
    const reused = size >= VAST ? this.vacancies.take(size + this.smallest) : this.spare.get(size)?.pop();
    const pointer = reused ?? this.extend(size);
    this.arena.account(pointer, bytes, true);
    return pointer;
  }

  give(pointer: number, bytes: number): void {
    const size = this.sizeClass(bytes);
    this.arena.account(pointer, bytes, false);
    this.arena.release(pointer, bytes < PAGE ? bytes : size);
    const spare = this.spare.get(size);
    if (size >= VAST) this.vacancies.give(pointer, size + this.smallest);
    else if (spare) spare.push(pointer);
    else this.spare.set(size, [pointer]);
  }

  holds(pointer: number): boolean {
    return pointer >= this.start && pointer < this.start + this.bytes;
  }

  /** Small ranges of one size lie together, so that those which are never touched share no page with others. */
  private extend(size: number): number {
    // The gap keeps large ranges off each other's cache sets, and lets the ledger catch an overrun.
    const step = size < PAGE && !this.arena.handle.keepsLedger ? size : size + this.smallest;
    const count = Math.ceil(SLAB / step);
    const pointer = this.next;
    this.spare.set(
      size,
      Array.from({ length: count - 1 }, (_, at) => pointer + (count - 1 - at) * step),
    );
    this.next += count * step;
    if (this.next > this.start + this.bytes) throw new AddressSpaceError();
    return pointer;
  }

  private sizeClass(bytes: number): number {
    if (bytes >= VAST) return Math.ceil(bytes / HUGE_PAGE) * HUGE_PAGE;
    if (bytes <= FINE_SIZES) return Math.max(1, Math.ceil(bytes / this.smallest)) * this.smallest;
    return Math.max(this.smallest, 2 ** Math.ceil(Math.log2(bytes)));
  }
}
