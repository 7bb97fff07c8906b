/** The generated code that writes the journal, which `journal.ts` describes. */
import type { AccessCode, LaneGroup } from "../../compiler/hooks.ts";
import { CURRENT, callOut, placeOf } from "../../compiler/support/current.ts";
import { Block, PLANE, Site, Warp, Worker } from "../../machine/abi.ts";
import type { AccessFacts, SiteFacts } from "../../machine/compiled.ts";
import type { Arguments, Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { atomic, element, type I32, type I64, i32, i64, v128 } from "../../wasm/wat.ts";
import { advance } from "./advance-code.ts";
import { CALLOUTS } from "./callouts.ts";
import { DIRECTORY, Entry, Form, Header, MOST_BYTES, SIZE_SHIFT, Slot } from "./journal.ts";
import { BlockEpochs, BlockReads, JournalPointer, LastEntry, WarpEpochs } from "./layout.ts";

const { worker } = CURRENT;
export const JOURNAL = JournalPointer.load(worker);

export const entryAt = (place: I32): I64 => element(JOURNAL, place, 1);

export function slotOf(blockFirst: I32): I64 {
  const index = i32.and(i32.div_u(blockFirst, Worker.blockThreads.load(worker)), DIRECTORY.slots - 1);
  return i64.add(element(JOURNAL, index, DIRECTORY.slotBytes), DIRECTORY.start);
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

function lock(f: FunctionBuilder): void {
  f.if(Worker.parallel.load(worker), () =>
    f.loop((repeatIf) => {
      repeatIf(atomic.load(JOURNAL));
      repeatIf(atomic.exchange(JOURNAL, 1));
    }),
  );
}

const unlock = (f: FunctionBuilder): void => f.if(Worker.parallel.load(worker), () => f.emit(atomic.store(JOURNAL, 0)));

/** Whether two entries say the same. */
function areSame(f: FunctionBuilder, a: I64, b: I64, bytes: I32): I32 {
  const differences = f.let("v128", v128.zero);
  const compare = (from: number, end: I32 | number): void =>
    f.count(from, end, 16, (at) => {
      const [first, second] = [a, b].map((entry) => v128.load(element(entry, at, 1)));
      f.set(differences, v128.or(differences, v128.xor(first, second)));
    });
  compare(0, Entry.record.offset);
  f.if(i32.gt_u(bytes, Entry.byteLength), () => compare(Entry.byteLength, bytes));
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
  const bytes = f.let("i32", Entry.byteLength);
  f.if(i32.and(event.form, Form.spread), () => {
    f.set(bytes, Entry.byteLength + PLANE);
    for (let part = 0; part < PLANE; part += 16)
      f.emit(v128.store(entry, v128.load(worker, Worker.offsets.offset + part), Entry.byteLength + part));
  });
  return bytes;
}

/** Takes the lock, and keeps it. A read that the warp has just made, with nothing written since, says nothing new. */
const append = (module: ModuleBuilder): Callable =>
  module.function("journal.append", EVENT, undefined, (f, event) => {
    const [journal, warp] = [f.let("i64", JOURNAL), f.let("i64", CURRENT.warp)];
    const has = (bits: number): I32 => i32.and(event.form, bits);
    f.emit(WarpEpochs.accessedSinceSync.store(warp, 1));
    const block = f.let("i64", CURRENT.block);
    f.if(has(Form.reads), () => f.emit(BlockReads.hasRead.store(block, 1)));
    f.if(has(Form.acquires), () => f.emit(BlockReads.mayHaveAcquired.store(block, BlockReads.hasRead.load(block))));
    lock(f);
    f.rarely(
      i32.ge_u(
        Header.end.load(journal),
        i32.select(Worker.parallel.load(worker), MOST_BYTES.together, MOST_BYTES.alone),
      ),
      () => {
        f.emit(callOut(module, CALLOUTS.journalFull)());
        f.if(Header.overflowed.load(journal), () => f.return());
      },
    );
    const place = f.let("i32", Header.end.load(journal));
    const entry = f.let("i64", entryAt(place));
    const bytes = fillIn(f, entry, event);
    const last = f.let("i32", LastEntry.load(warp));
    const mayRepeat = i32.and(i32.gt_u(last, Header.lastWrite.load(journal)), i32.lt_u(last, place));
    f.if(i32.and(i32.eqz(has(Form.writes | Form.fence)), mayRepeat), () =>
      f.if(areSame(f, entry, f.let("i64", entryAt(last)), bytes), () => f.return()),
    );
    f.if(has(Form.fence | Form.releases), () =>
      f.emit(WarpEpochs.now.store(warp, advance(f, f.let("i32", WarpEpochs.now.load(warp))).now)),
    );
    f.if(i32.eq(has(RELEASE), RELEASE), () => f.emit(Header.hasReleases.store(journal, 1)));
    f.if(has(Form.writes), () => f.emit(Header.lastWrite.store(journal, place)));
    const blockFirst = f.let("i32", Entry.blockFirst.load(entry));
    const slot = f.let("i64", slotOf(blockFirst));
    const isFirst = f.let("i32", i32.ne(Slot.blockFirst.load(slot), blockFirst));
    f.emit(
      Entry.after.store(entry, WarpEpochs.now.load(warp)),
      Entry.previous.store(entry, i32.select(isFirst, 0, Slot.last.load(slot))),
      LastEntry.store(warp, place),
      atomic.store(slot, place, Slot.last.offset),
      atomic.store(journal, i32.add(place, bytes), Header.end.offset),
    );
    f.if(isFirst, () => f.emit(atomic.store(slot, blockFirst, Slot.blockFirst.offset)));
  });

/** `body` performs the access, and no other worker makes a strong access meanwhile. */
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
  if (form & Form.shared) unlock(f);
  body();
  if (!(form & Form.shared)) unlock(f);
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
  unlock(f);
}
