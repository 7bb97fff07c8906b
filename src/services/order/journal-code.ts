/** The generated code that writes the journal, which `journal.ts` describes. */

import type { AccessCode, LaneGroup } from "../../compiler/hooks.ts";
import { CURRENT, callOut, copyOffsets, placeOf } from "../../compiler/support/current.ts";
import { lock, unlock } from "../../compiler/support/spin-lock.ts";
import { Block, MAX_WORKERS, PLANE, Site, Warp, Worker } from "../../machine/abi.ts";
import type { AccessFacts, SiteFacts } from "../../machine/compiled.ts";
import type { Arguments, Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { hashOf } from "../../wasm/hashing.ts";
import { atomic, element, type I32, type I64, i32, i64, v128 } from "../../wasm/wat.ts";
import { advance } from "./advance-code.ts";
import { CALLOUTS } from "./callouts.ts";
import {
  Column,
  DIRECTORY,
  ENTRY_BYTES,
  Entry,
  Form,
  firstPlaceOf,
  GATES,
  Gate,
  Header,
  MOST_BYTES,
  PAGES,
  SIZE_SHIFT,
  Slot,
} from "./journal.ts";
import { BlockEpochs, BlockReads, LastEntry, WarpEpochs, Writing } from "./layout.ts";

const { worker } = CURRENT;
export const JOURNAL = Writing.journal.load(worker);
const COLUMN = Writing.column.load(worker);
const IS_PARALLEL = Worker.parallel.load(worker);

export const entryAt = (place: I32): I64 => element(JOURNAL, place, 1);

/** Neighbouring blocks run on different workers, so among 512 slots they are a cache line apart. */
function slotOf(f: FunctionBuilder, blockFirst: I32): I64 {
  const block = f.let("i32", i32.div_u(blockFirst, Worker.blockThreads.load(worker)));
  const index = i32.or(
    i32.and(block, DIRECTORY.slots - 512),
    i32.shl(i32.and(block, 63), 3),
    i32.and(i32.shr_u(block, 6), 7),
  );
  return f.let("i64", i64.add(element(JOURNAL, index, DIRECTORY.slotBytes), DIRECTORY.start));
}

/** Other workers may be adding to the directory. */
export function lastPlaceOf(f: FunctionBuilder, blockFirst: I32, slot = slotOf(f, blockFirst)): I32 {
  const place = f.let("i32", 0);
  f.if(i32.eq(atomic.load(slot, Slot.blockFirst.offset), blockFirst), () => {
    f.set(place, atomic.load(slot, Slot.last.offset));
    f.if(i32.ne(Entry.blockFirst.load(entryAt(place)), blockFirst), () => f.set(place, 0));
  });
  return place;
}

const formOf = (bits: Partial<Record<keyof typeof Form, boolean>>): number =>
  Object.entries(bits).reduce((form, [name, isSet]) => (isSet ? form | Form[name as keyof typeof Form] : form), 0);

export const formOfAccess = (
  { kind, returnsOld, acquires, releases, scope = "device" }: AccessFacts,
  shared: boolean,
): number =>
  formOf({
    shared,
    reads: kind === "load" || returnsOld || acquires,
    writes: kind !== "load",
    acquires,
    releases,
    device: scope === "device" && !shared,
  });

const gateOf = (region: I64): I64 =>
  i64.add(element(JOURNAL, hashOf(i32.wrap(i64.shr_u(region, 6)), GATES.bits), GATES.bytes), GATES.start);

const passesGate = (form: I32): I32 => i32.select(i32.and(form, Form.shared | Form.fence), 0, IS_PARALLEL);

/** Whether two entries say the same. */
function areSame(f: FunctionBuilder, a: I64, b: I64, bytes: I32): I32 {
  const differences = f.let("v128", v128.zero);
  const compare = (from: number, end: I32 | number): void =>
    f.count(from, end, 16, (at) => {
      const [first, second] = [a, b].map((entry) => v128.load(element(entry, at, 1)));
      f.set(differences, v128.or(differences, v128.xor(first, second)));
    });
  compare(0, Entry.record.offset);
  f.if(i32.gt_u(bytes, ENTRY_BYTES), () => compare(ENTRY_BYTES, bytes));
  return i32.eqz(v128.any_true(differences));
}

const RELEASE = Form.releases | Form.device;
const EVENT = { site: "i32", lanes: "i32", form: "i32", region: "i64", origin: "i64" } as const;

/** Gives the entry's size. */
function fillIn(f: FunctionBuilder, entry: I64, event: Arguments<typeof EVENT>): I32 {
  const [block, warp] = [f.let("i64", CURRENT.block), f.let("i64", CURRENT.warp)];
  f.emit(
    Entry.site.store(entry, event.site),
    Entry.lanes.store(entry, event.lanes),
    Entry.form.store(entry, event.form),
    Entry.warp.store(entry, Warp.index.load(warp)),
    Entry.blockFirst.store(entry, Block.firstThread.load(block)),
    Entry.now.store(entry, WarpEpochs.now.load(warp)),
    Entry.lastSync.store(entry, WarpEpochs.lastSync.load(warp)),
    Entry.lastBarrier.store(entry, BlockEpochs.lastBarrier.load(block)),
    Entry.region.store(entry, event.region),
    Entry.origin.store(entry, event.origin),
    Entry.record.store(entry, block),
  );
  const bytes = f.let("i32", ENTRY_BYTES);
  f.if(i32.and(event.form, Form.spread), () => {
    f.set(bytes, ENTRY_BYTES + PLANE);
    f.emit(...copyOffsets(entry, ENTRY_BYTES));
  });
  return bytes;
}

/** Gives the column a new page, unless the journal is full. */
const turnPage = (module: ModuleBuilder): Callable =>
  module.function("journal.turn", {}, undefined, (f) => {
    f.if(Header.overflowed.load(JOURNAL), () => f.return());
    const taken = f.let("i32", atomic.add(Header.handedOut.address(JOURNAL), i32.const(PAGES.bytes)));
    f.if(i32.eq(taken, MOST_BYTES.together / 2), () => f.emit(callOut(module, CALLOUTS.journalHalfFull)()));
    f.if(i32.ge_u(taken, i32.select(IS_PARALLEL, MOST_BYTES.together, MOST_BYTES.alone)), () => {
      f.emit(callOut(module, CALLOUTS.journalFull)());
      f.return();
    });
    const [turn, page] = [f.let("i64", entryAt(Column.end.load(COLUMN))), i32.add(taken, firstPlaceOf(MAX_WORKERS))];
    f.emit(
      Entry.form.store(turn, Form.turns),
      Entry.previous.store(turn, page),
      atomic.store(COLUMN, page, Column.end.offset),
    );
  });

/** The time of the warp's last entry, if that is a read which this one repeats; or else 0. */
function timeOfTwin(f: FunctionBuilder, form: I32, place: I32, bytes: I32): I32 {
  const [last, time] = [f.let("i32", LastEntry.load(CURRENT.warp)), f.let("i32", 0)];
  const mayRepeat = i32.and(i32.eqz(i32.and(form, Form.writes | Form.fence)), i32.ne(last, 0), i32.lt_u(last, place));
  f.if(mayRepeat, () => {
    const [entry, twin] = [place, last].map((each) => f.let("i64", entryAt(each)));
    f.if(areSame(f, entry, twin, bytes), () => f.set(time, Entry.time.load(twin)));
  });
  return time;
}

/** Locks the gate of a global access, and keeps it. A read that the warp has just made, with nothing written since, says nothing new. */
const append = (module: ModuleBuilder): Callable =>
  module.function("journal.append", EVENT, undefined, (f, event) => {
    const [journal, column] = [JOURNAL, COLUMN].map((pointer) => f.let("i64", pointer));
    const [block, warp] = [CURRENT.block, CURRENT.warp].map((pointer) => f.let("i64", pointer));
    const has = (bits: number): I32 => i32.and(event.form, bits);
    f.emit(WarpEpochs.accessedSinceSync.store(warp, 1));
    f.if(has(Form.reads), () => f.emit(BlockReads.hasRead.store(block, 1)));
    f.if(has(Form.acquires), () => f.emit(BlockReads.mayHaveAcquired.store(block, BlockReads.hasRead.load(block))));
    const [isGated, gate] = [f.let("i32", passesGate(event.form)), f.let("i64", gateOf(event.region))];
    const isPageFull = i32.gt_u(i32.and(Column.end.load(column), PAGES.bytes - 1), PAGES.lastStart);
    f.rarely(isPageFull, () => {
      f.emit(turnPage(module)());
      f.if(isPageFull, () => {
        f.if(isGated, () => lock(module, f, gate, Gate.lock.offset));
        f.return();
      });
    });
    const place = f.let("i32", Column.end.load(column));
    const entry = f.let("i64", entryAt(place));
    const bytes = fillIn(f, entry, event);
    const twin = timeOfTwin(f, event.form, place, bytes);
    const blockFirst = f.let("i32", Block.firstThread.load(block));
    const slot = slotOf(f, blockFirst);
    const previous = lastPlaceOf(f, blockFirst, slot);
    f.if(i32.and(i32.eq(has(RELEASE), RELEASE), i32.eqz(Header.hasReleases.load(journal))), () =>
      f.emit(Header.hasReleases.store(journal, 1)),
    );

    const [time, lastWrite] = [Column.time, Column.lastWrite].map((field) => f.let("i32", field.load(column)));
    f.if(isGated, () => {
      lock(module, f, gate, Gate.lock.offset);
      f.set(time, i32.max(time, Gate.time.load(gate)));
      f.set(lastWrite, i32.max(lastWrite, Gate.lastWrite.load(gate)));
    });
    f.if(i32.gt_u(twin, lastWrite), () => f.return());
    f.set(time, i32.add(time, 1));
    f.if(isGated, () => {
      f.emit(Gate.time.store(gate, time));
      f.if(has(Form.writes), () => f.emit(Gate.lastWrite.store(gate, time)));
    });
    f.if(has(Form.fence | Form.releases), () =>
      f.emit(WarpEpochs.now.store(warp, advance(f, f.let("i32", WarpEpochs.now.load(warp))).now)),
    );
    f.emit(
      Entry.after.store(entry, WarpEpochs.now.load(warp)),
      Entry.previous.store(entry, previous),
      Entry.time.store(entry, time),
      Entry.earlierWrite.store(entry, Column.latestWrite.load(column)),
      Column.time.store(column, time),
      LastEntry.store(warp, place),
      atomic.store(slot, place, Slot.last.offset),
      atomic.store(column, i32.add(place, bytes), Column.end.offset),
    );
    f.if(has(Form.writes), () =>
      f.emit(Column.lastWrite.store(column, time), atomic.store(column, place, Column.latestWrite.offset)),
    );
    f.if(i32.eqz(previous), () => f.emit(atomic.store(slot, blockFirst, Slot.blockFirst.offset)));
  });

/** `body` performs the access, and no other worker makes a strong access to that allocation meanwhile. */
export function journalAccess(
  { module, f, plan, site }: AccessCode,
  group: LaneGroup,
  form: number,
  body: () => void,
): void {
  const { mask, region, origin } = group;
  const isSpread = f.let("i32", i32.ne(i32.and(mask, i32.sub(mask, 1)), 0));
  const start = i64.select(isSpread, origin, placeOf(origin, i32.ctz(mask)));
  f.emit(
    append(module)(
      Site.index.load(site),
      mask,
      i32.or(form | (plan.bytes << SIZE_SHIFT), i32.mul(isSpread, Form.spread)),
      region,
      start,
    ),
  );
  body();
  if (!(form & Form.shared)) f.if(IS_PARALLEL, () => unlock(f, gateOf(region), Gate.lock.offset));
}

export function journalFence(
  module: ModuleBuilder,
  f: FunctionBuilder,
  site: number,
  lanes: I32,
  fence: SiteFacts["fence"],
): void {
  const form = formOf({
    fence: true,
    acquires: fence?.acquires,
    releases: fence?.releases,
    device: fence?.scope === "device",
  });
  f.emit(append(module)(site, lanes, form, 0, 0));
}
