/** The memory shared with the program, as native/mailbox.h lays it out. */

import { DEVICE_RANGE } from "../machine/allocation.ts";
import type { ArgumentArea } from "../runtime/call.ts";
import { Protection } from "../runtime/host.ts";
import { readLong, writeLong } from "../runtime/struct.ts";
import { bytesAt, createMemoryFile, Mapping, Syscall, syscall, syscallInBackground } from "./linux.ts";

export const State = { free: 0, held: 1, call: 2, order: 3, obeyed: 4, reply: 5 } as const;
export const Request = { hello: 0, fault: 1, buffer: 2, callbackDone: 3, firstExport: 4 } as const;
export const Order = {
  systemCall: 0,
  print: 1,
  startCallback: 2,
  quit: 3,
  share: 4,
  relayOut: 5,
  relayIn: 6,
  startAttendant: 7,
} as const;
export const Verdict = { crash: 0, retry: 1, step: 2 } as const;
export const Effect = { starts: 0, registers: 1, inert: 2 } as const;
export const Memo = { keep: 0, forget: 1, answersZero: 2 } as const;

const SLOTS = 65_536;
const SLOT_BYTES = 2048;
const KEPT = { offset: (SLOTS + 1) * SLOT_BYTES, bytes: 4 * 2 ** 20 };
export const TRANSFER = { offset: KEPT.offset + KEPT.bytes, bytes: 2 ** 20 };
const TOTAL_BYTES = TRANSFER.offset + TRANSFER.bytes;

/** The header's last fields are drywarp's own: the arguments of its system calls. */
const HEADER = {
  doorbell: 0,
  asleep: 4,
  slotsInUse: 8,
  reserved: 16,
  briefly: 128,
  long: 144,
  vectors: 160,
};
const SLOT = {
  state: 0,
  asleep: 4,
  request: 8,
  process: 12,
  thread: 16,
  inCallback: 20,
  order: 24,
  frameCount: 28,
  trace: 32,
  result: 40,
  operands: 48,
  integers: 104,
  floats: 152,
  stackAddress: 216,
  stackBytes: 224,
  stack: 232,
  frames: 1256,
  scriptAddress: 1648,
  scriptLength: 1656,
};

const FUTEX = { wait: 0, wake: 1, everyone: 2 ** 31 - 1 };
const NAP_NANOSECONDS = { briefly: 2e6, long: 200e6 };
const SPINS = { most: 2 ** 14, fewest: 2 ** 6, probeEvery: 64 };

/** One request of one thread, from its start to its reply. */
export class Slot {
  readonly area: ArgumentArea;
  /** drywarp has begun to serve it. */
  isTaken = false;
  readonly #mailbox: Mailbox;
  readonly #at: number;

  constructor(mailbox: Mailbox, at: number) {
    this.#mailbox = mailbox;
    this.#at = at;
    this.area = {
      bytes: mailbox.bytes,
      integers: at + SLOT.integers,
      floats: at + SLOT.floats,
      stack: at + SLOT.stack,
      find: (address, length) => this.#onStack(address, length),
    };
  }

  get state(): number {
    return Atomics.load(this.#mailbox.words, this.#at / 4);
  }

  word(field: "request" | "process" | "thread" | "inCallback" | "frameCount"): number {
    return this.#mailbox.words[(this.#at + SLOT[field]) / 4];
  }

  /** A hash of the call stack. */
  get trace(): number {
    return readLong(this.area.bytes, this.#at + SLOT.trace);
  }

  /** What the last order returned. */
  get result(): number {
    return Number(this.area.bytes.readBigInt64LE(this.#at + SLOT.result));
  }

  argument(index: number): number {
    return readLong(this.area.bytes, this.area.integers + 8 * index);
  }

  /** Where in `area` the copy of these bytes of the caller's stack lies, if they came along. */
  #onStack(address: number, length: number): number | undefined {
    const offset = address - readLong(this.area.bytes, this.#at + SLOT.stackAddress);
    const isCopied = offset >= 0 && offset + length <= readLong(this.area.bytes, this.#at + SLOT.stackBytes);
    return isCopied ? this.area.stack + offset : undefined;
  }

  /** Return addresses, innermost first. */
  frames(): number[] {
    const read = (_: unknown, index: number): number => readLong(this.area.bytes, this.#at + SLOT.frames + 8 * index);
    return Array.from({ length: this.word("frameCount") }, read);
  }

  /** Where its thread has the Python frames behind the request. */
  script(): { address: number; length: number } {
    const read = (field: number): number => readLong(this.area.bytes, this.#at + field);
    return { address: read(SLOT.scriptAddress), length: read(SLOT.scriptLength) };
  }

  order(order: number, operands: readonly (number | bigint)[]): void {
    this.#mailbox.words[(this.#at + SLOT.order) / 4] = order;
    for (const [index, operand] of operands.entries()) {
      this.area.bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(operand)), this.#at + SLOT.operands + 8 * index);
    }
    this.#hand(State.order);
  }

  reply(result: number, operand = 0, memo: number = Memo.keep): void {
    writeLong(this.area.bytes, this.#at + SLOT.result, result);
    writeLong(this.area.bytes, this.#at + SLOT.operands, operand);
    writeLong(this.area.bytes, this.#at + SLOT.operands + 8, memo);
    this.isTaken = false;
    this.#hand(State.reply);
  }

  /** For a request whose process has ended. */
  abandon(): void {
    this.isTaken = false;
    Atomics.store(this.#mailbox.words, this.#at / 4, State.free);
  }

  #hand(state: number): void {
    const { words, address } = this.#mailbox;
    Atomics.store(words, this.#at / 4, state);
    if (Atomics.load(words, (this.#at + SLOT.asleep) / 4)) syscall(Syscall.futex, address + this.#at, FUTEX.wake, 1);
  }
}

export class Mailbox {
  readonly file = createMemoryFile("drywarp-mailbox");
  readonly address: number;
  readonly bytes: Buffer;
  readonly words: Int32Array;
  readonly transfer: Buffer;
  readonly #slots: Slot[] = [];
  readonly #kept = new Map<string, number>();
  #keptBytes = 0;
  #spins = SPINS.most;
  #waits = 0;

  constructor() {
    syscall(Syscall.ftruncate, this.file, TOTAL_BYTES);
    this.address = syscall(Syscall.mmap, 0, TOTAL_BYTES, Protection.readWrite, Mapping.shared, this.file);
    if (this.address < 0) throw new Error(`cannot map memory to share with the program (errno ${-this.address})`);
    this.bytes = bytesAt(this.address, TOTAL_BYTES);
    this.words = new Int32Array(this.bytes.buffer);
    this.transfer = this.bytes.subarray(TRANSFER.offset);
    writeLong(this.bytes, HEADER.reserved, DEVICE_RANGE.start);
    writeLong(this.bytes, HEADER.reserved + 8, DEVICE_RANGE.end);
    for (const nap of ["briefly", "long"] as const) writeLong(this.bytes, HEADER[nap] + 8, NAP_NANOSECONDS[nap]);
  }

  /** Changes whenever the program hands a slot over. */
  get doorbell(): number {
    return Atomics.load(this.words, HEADER.doorbell / 4);
  }

  /** Those that have ever been used. */
  get slots(): readonly Slot[] {
    const slots = this.#slots;
    const inUse = Math.min(SLOTS, Atomics.load(this.words, HEADER.slotsInUse / 4));
    while (slots.length < inUse) slots.push(new Slot(this, (slots.length + 1) * SLOT_BYTES));
    return slots;
  }

  /** Blocks for a moment at most, and says whether the doorbell has changed. */
  waitBriefly(doorbell: number): boolean {
    if (this.#spin(doorbell)) return true;
    Atomics.add(this.words, HEADER.asleep / 4, 1);
    syscall(Syscall.futex, this.address, FUTEX.wait, doorbell, this.address + HEADER.briefly);
    Atomics.sub(this.words, HEADER.asleep / 4, 1);
    return this.doorbell !== doorbell;
  }

  async waitLong(doorbell: number): Promise<void> {
    Atomics.add(this.words, HEADER.asleep / 4, 1);
    await syscallInBackground(Syscall.futex, this.address, FUTEX.wait, doorbell, this.address + HEADER.long);
    Atomics.sub(this.words, HEADER.asleep / 4, 1);
  }

  ring(): void {
    Atomics.add(this.words, HEADER.doorbell / 4, 1);
    syscall(Syscall.futex, this.address, FUTEX.wake, FUTEX.everyone);
  }

  /** Copies between this process and another. Returns the number of bytes, or a negated `errno`. */
  copy(call: number, pid: number, local: number, remote: number, length: number): number {
    const at = HEADER.vectors;
    writeLong(this.bytes, at, local);
    writeLong(this.bytes, at + 8, length);
    writeLong(this.bytes, at + 16, remote);
    writeLong(this.bytes, at + 24, length);
    return syscall(call, pid, this.address + at, 1, this.address + at + 16, 1);
  }

  /** The offset of a lasting copy. Equal contents share one; the oldest go only when megabytes have been kept. */
  keep(contents: Uint8Array): number {
    const key = Buffer.from(contents).toString("latin1");
    const known = this.#kept.get(key);
    if (known !== undefined) return known;
    if (this.#keptBytes + contents.length > KEPT.bytes) {
      this.#kept.clear();
      this.#keptBytes = 0;
    }
    const offset = KEPT.offset + this.#keptBytes;
    this.bytes.set(contents, offset);
    this.#keptBytes += Math.ceil(contents.length / 16) * 16;
    this.#kept.set(key, offset);
    return offset;
  }

  close(): void {
    syscall(Syscall.munmap, this.address, TOTAL_BYTES);
    syscall(Syscall.close, this.file);
  }

  /** Spinning pays only while the program has a core of its own, so it dwindles when it fails and is retried now and then. */
  #spin(doorbell: number): boolean {
    const budget = ++this.#waits % SPINS.probeEvery === 0 ? SPINS.most : this.#spins;
    for (let turn = 0; turn < budget; turn++) {
      if (this.doorbell === doorbell) continue;
      this.#spins = SPINS.most;
      return true;
    }
    this.#spins = Math.max(this.#spins / 2, SPINS.fewest);
    return false;
  }
}
