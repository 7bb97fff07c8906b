/**
 * Generated code that reads the commonest order straight from the journal: a block has released to an address, and the
 * running one has acquired from it since. What it does not find may still hold.
 */
import { CURRENT, laneBit } from "../../compiler/support/current.ts";
import { Block, Warp, Worker } from "../../machine/abi.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { atomic, element, type I32, type I64, i32, i64, type Operand } from "../../wasm/wat.ts";
import { COLUMNS, Column, ENTRY_BYTES, Entry, Form, Header, SIZE_SHIFT } from "./journal.ts";
import { entryAt, JOURNAL, lastPlaceOf } from "./journal-code.ts";
import { Acquisition, BlockEpochs, BlockReads, Handover, WarpEpochs } from "./layout.ts";

const { worker } = CURRENT;

/** How many of a block's entries are looked through, how many of its writes are tried, and how many of all are searched for a later one. */
const MOST = { steps: 160, writes: 48, laterWrites: 2 ** 17 } as const;

const WRITE = Form.writes | Form.device;
const READ = Form.reads | Form.device;
const RELEASING_FENCE = Form.fence | Form.releases | Form.device;
const ACQUIRING_FENCE = Form.fence | Form.acquires | Form.device;

/** A warp of some block, and its last syncs. */
interface Point {
  warp: I32;
  lastSync: I32;
  lastBarrier: I32;
}

const pointOf = (entry: I64): Point => ({
  warp: Entry.warp.load(entry),
  lastSync: Entry.lastSync.load(entry),
  lastBarrier: Entry.lastBarrier.load(entry),
});

const present = (): Point => ({
  warp: Warp.index.load(CURRENT.warp),
  lastSync: WarpEpochs.lastSync.load(CURRENT.warp),
  lastBarrier: BlockEpochs.lastBarrier.load(CURRENT.block),
});

/** All lanes if a sync lies between a warp's epoch and a later point of its block; otherwise these, if the warp is the same. */
function across(warp: I32, epoch: I32, lanes: Operand<"i32">, later: Point): I32 {
  const inWarp = i32.select(i32.lt_u(epoch, later.lastSync), -1, lanes);
  return i32.select(i32.lt_u(epoch, later.lastBarrier), -1, i32.select(i32.eq(warp, later.warp), inWarp, 0));
}

/** The lanes at a later point that come after what these lanes did at an entry. */
const passedOn = (entry: I64, lanes: Operand<"i32">, later: Point): I32 =>
  across(Entry.warp.load(entry), Entry.after.load(entry), lanes, later);

/** The lanes of a thread's warp whose accesses at that epoch come before a release by these lanes. */
const covered = (release: I64, lanes: I32, thread: I32, when: I32): I32 =>
  across(i32.shr_u(thread, 5), when, i32.select(i32.lt_u(when, Entry.after.load(release)), lanes, 0), pointOf(release));

/** What an `Acquisition` must have, to be of the running block. */
const sourceOf = () =>
  [
    [Acquisition.blockFirst, Block.firstThread.load(CURRENT.block)],
    [Acquisition.volume, Header.volume.load(JOURNAL)],
  ] as const;

const hasLane = (lanes: I32, lane: I32): I32 => i32.and(i32.shr_u(lanes, lane), 1);
const hasForm = (entry: I64, form: number): I32 => i32.eq(i32.and(Entry.form.load(entry), form), form);

function offsetOf(entry: I64, lane: I32): I64 {
  const distance = i32.select(hasForm(entry, Form.spread), i32.load(element(entry, lane, 4), ENTRY_BYTES), 0);
  return i64.add(Entry.origin.load(entry), i64.signed(distance));
}

const ownLastPlace = (f: FunctionBuilder): I32 => lastPlaceOf(f, f.let("i32", Block.firstThread.load(CURRENT.block)));

/** Goes back through a block's entries of one form, from a place to just after a time. */
function eachBack(
  f: FunctionBuilder,
  from: I32,
  after: Operand<"i32">,
  form: number,
  visit: (entry: I64, place: I32) => void,
): void {
  const place = f.let("i32", from);
  f.block((done) =>
    f.count(0, MOST.steps, 1, () => {
      done(i32.eqz(place));
      const entry = f.let("i64", entryAt(place));
      done(i32.le_u(Entry.time.load(entry), after));
      f.if(hasForm(entry, form), () => visit(entry, place));
      f.set(place, Entry.previous.load(entry));
    }),
  );
}

/** The lanes whose access starts less than `reach` bytes before an offset. */
const lanesAt = (module: ModuleBuilder): Callable<"i32"> =>
  module.function(
    "shortcut.lanes",
    { entry: "i64", region: "i64", offset: "i64", reach: "i32" },
    "i32",
    (f, { entry, region, offset, reach }) => {
      const lanes = f.let("i32", 0);
      f.if(i64.eq(Entry.region.load(entry), region), () =>
        f.eachBit(Entry.lanes.load(entry), (lane) =>
          f.if(i64.lt_u(i64.sub(offset, offsetOf(entry, lane)), i64.unsigned(reach)), () =>
            f.set(lanes, i32.or(lanes, laneBit(lane))),
          ),
        ),
      );
      f.return(lanes);
    },
  );

/**
 * Lanes of the running warp, `lane` among them, that have acquired the write to that address at that time and so all earlier ones; or else 0.
 * With `unfenced`, to have read it is enough.
 */
export const acquirers = (module: ModuleBuilder): Callable<"i32"> =>
  module.function(
    "shortcut.acquirers",
    { write: "i32", region: "i64", offset: "i64", lane: "i32", unfenced: "i32" },
    "i32",
    (f, { write, region, offset, lane, unfenced }) => {
      const block = f.let("i64", CURRENT.block);
      const key = [...sourceOf(), [Acquisition.unfenced, unfenced] as const];
      const tryAcquire = (read: I32, by: I32, lanes: I32): void => {
        const found = f.let("i32", passedOn(f.let("i64", entryAt(by)), lanes, present()));
        f.if(hasLane(found, lane), () => {
          f.emit(...key.map(([field, value]) => field.store(block, value)));
          f.emit(Acquisition.region.store(block, region), Acquisition.offset.store(block, offset));
          f.emit(
            Acquisition.read.store(block, read),
            Acquisition.by.store(block, by),
            Acquisition.lanes.store(block, lanes),
          );
          f.return(found);
        });
      };
      const mayServeAgain = i32.and(
        ...key.map(([field, value]) => i32.eq(field.load(block), value)),
        i64.eq(Acquisition.region.load(block), region),
        i64.eq(Acquisition.offset.load(block), offset),
        i32.gt_u(Entry.time.load(entryAt(Acquisition.read.load(block))), write),
      );
      f.if(mayServeAgain, () =>
        tryAcquire(Acquisition.read.load(block), Acquisition.by.load(block), Acquisition.lanes.load(block)),
      );
      const last = ownLastPlace(f);
      eachBack(f, last, write, READ, (read, place) => {
        const readers = f.let("i32", lanesAt(module)(read, region, offset, 1));
        f.if(readers, () => {
          f.if(i32.or(hasForm(read, Form.acquires), unfenced), () => tryAcquire(place, place, readers));
          eachBack(f, last, Entry.time.load(read), ACQUIRING_FENCE, (fence, by) => {
            const lanes = f.let("i32", i32.and(passedOn(read, readers, pointOf(fence)), Entry.lanes.load(fence)));
            f.if(lanes, () => tryAcquire(place, by, lanes));
          });
        });
      });
      f.return(0);
    },
  );

/** The lanes of a thread's warp whose accesses at that epoch one lane's write releases. It stops once the thread is among them. */
function published(f: FunctionBuilder, write: I64, lane: I32, thread: I32, when: I32): I32 {
  const found = f.let("i32", 0);
  f.block((done) => {
    f.if(hasForm(write, Form.releases), () => {
      f.set(found, covered(write, laneBit(lane), thread, when));
      done(1);
    });
    eachBack(f, Entry.previous.load(write), 0, RELEASING_FENCE, (fence) => {
      // Lanes that made a fence together have only their own part in it, until they sync.
      const own = i32.and(passedOn(fence, Entry.lanes.load(fence), pointOf(write)), laneBit(lane));
      const lanes = f.let("i32", i32.select(passedOn(fence, 0, pointOf(write)), Entry.lanes.load(fence), own));
      f.if(lanes, () => f.set(found, i32.or(found, covered(fence, lanes, thread, when))));
      done(hasLane(found, thread));
    });
  });
  return found;
}

/** Gives lanes of the running warp, `lane` among them, that come after the access of thread number `who`, and fills in `Handover`; or else 0. */
export const findHandover = (module: ModuleBuilder): Callable<"i32"> =>
  module.function("shortcut.handover", { lane: "i32", who: "i32", when: "i32" }, "i32", (f, { lane, who, when }) => {
    f.if(i32.eqz(Header.hasReleases.load(JOURNAL)), () => f.return(0));
    const thread = f.let(
      "i32",
      i32.rem_u(i32.sub(who, Header.firstThread.load(JOURNAL)), Worker.blockThreads.load(worker)),
    );
    const unfenced = f.let("i32", i32.eqz(BlockReads.mayHaveAcquired.load(CURRENT.block)));
    f.emit(Handover.unfenced.store(worker, unfenced));
    const tries = f.let("i32", MOST.writes);
    eachBack(f, lastPlaceOf(f, f.let("i32", i32.sub(who, thread))), 0, WRITE, (write) => {
      const writers = f.let("i32", Entry.lanes.load(write));
      const writer = f.let("i32", i32.select(hasLane(writers, thread), i32.and(thread, 31), i32.ctz(writers)));
      const theirs = published(f, write, writer, thread, when);
      f.if(hasLane(theirs, thread), () => {
        const [region, offset] = [f.let("i64", Entry.region.load(write)), f.let("i64", offsetOf(write, writer))];
        const mine = f.let("i32", acquirers(module)(Entry.time.load(write), region, offset, lane, unfenced));
        f.emit(Handover.write.store(worker, Entry.time.load(write)), Handover.theirs.store(worker, theirs));
        f.emit(Handover.region.store(worker, region), Handover.offset.store(worker, offset));
        f.if(hasLane(mine, lane), () => f.return(mine));
      });
      f.set(tries, i32.sub(tries, 1));
      f.if(i32.eqz(tries), () => f.return(0));
    });
    f.return(0);
  });

function eachWriteAfter(f: FunctionBuilder, time: I32, visit: (write: I64) => void): void {
  f.count(0, atomic.load(JOURNAL, Header.columns.offset), 1, (column) => {
    const place = f.let(
      "i32",
      atomic.load(element(JOURNAL, column, COLUMNS.bytes), COLUMNS.start + Column.latestWrite.offset),
    );
    f.block((done) =>
      f.loop((repeatIf) => {
        done(i32.eqz(place));
        const write = f.let("i64", entryAt(place));
        done(i32.le_u(Entry.time.load(write), time));
        visit(write);
        f.set(place, Entry.earlierWrite.load(write));
        repeatIf(1);
      }),
    );
  });
}

/** Whether the running warp comes after a strong read of the last strong write to a byte. */
export const hasSeenLastWrite = (module: ModuleBuilder): Callable<"i32"> =>
  module.function("shortcut.seen", { region: "i64", offset: "i64" }, "i32", (f, { region, offset }) => {
    const holdsByte = (entry: I64): I32 =>
      lanesAt(module)(entry, region, offset, i32.shr_u(Entry.form.load(entry), SIZE_SHIFT));
    const decideBy = (read: I64): void =>
      f.if(i32.and(i32.ne(holdsByte(read), 0), passedOn(read, -1, present())), () => {
        const left = f.let("i32", MOST.laterWrites);
        eachWriteAfter(f, f.let("i32", Entry.time.load(read)), (later) => {
          f.set(left, i32.sub(left, 1));
          f.if(i32.or(i32.eqz(left), holdsByte(later)), () => f.return(0));
        });
        f.return(1);
      });
    // The ticket may lie far back, behind the reads of all that it acquired.
    const block = f.let("i64", CURRENT.block);
    f.if(i32.and(...sourceOf().map(([field, value]) => i32.eq(field.load(block), value))), () =>
      decideBy(f.let("i64", entryAt(Acquisition.read.load(block)))),
    );
    eachBack(f, ownLastPlace(f), 0, Form.reads, decideBy);
    f.return(0);
  });
