/** The generated code that writes the journal, which `entry.ts` describes. */
import type { AccessCode, LaneGroup } from "../../compiler/hooks.ts";
import { CURRENT, callOut, placeOf } from "../../compiler/support/current.ts";
import { Block, LANES, PLANE, Site, Warp, Worker } from "../../machine/abi.ts";
import type { AccessFacts, SiteFacts } from "../../machine/compiled.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { atomic, element, f64, type I32, type I64, i32, i64, type Statement, v128 } from "../../wasm/wat.ts";
import { advance } from "./advance-code.ts";
import { CALLOUTS } from "./callouts.ts";
import { ENTRY, Form, HEADER, MOST_WORDS } from "./entry.ts";
import { BlockEpochs, JournalPointer, LastEntry, WarpEpochs } from "./layout.ts";

const { worker } = CURRENT;
const JOURNAL = JournalPointer.load(worker);
const WORD = 4;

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

/** Whether two entries are the same but for `previous`. */
function areSame(f: FunctionBuilder, a: I64, b: I64, words: I32): I32 {
  const differences = f.let("v128", v128.zero);
  const compare = (from: number, end: I32 | number): void =>
    f.count(from, end, 4, (word) =>
      f.set(
        differences,
        v128.or(differences, v128.xor(v128.load(element(a, word, WORD)), v128.load(element(b, word, WORD)))),
      ),
    );
  compare(0, ENTRY.record);
  f.if(i32.gt_u(words, ENTRY.words), () => compare(ENTRY.words, words));
  return i32.eqz(v128.any_true(differences));
}

/** Takes the lock, and keeps it. A read that the warp has just made, with nothing written since, says nothing new. */
const append = (module: ModuleBuilder): Callable =>
  module.function(
    "journal.append",
    { site: "i32", lanes: "i32", form: "i32", region: "i64", origin: "i64" },
    undefined,
    (f, operands) => {
      const { site, lanes, form, region, origin } = operands;
      const [journal, block, warp] = [JOURNAL, CURRENT.block, CURRENT.warp].map((each) => f.let("i64", each));
      const header = (field: keyof typeof HEADER): I32 => i32.load(journal, HEADER[field] * WORD);
      const has = (bits: number): I32 => i32.and(form, bits);
      const most = f.let("i32", i32.select(Worker.parallel.load(worker), MOST_WORDS.together, MOST_WORDS.alone));
      lock(f);
      f.rarely(i32.ge_u(header("length"), most), () => {
        f.emit(callOut(module, CALLOUTS.journalFull)());
        f.if(header("overflowed"), () => f.return());
      });
      const at = f.let("i32", header("length"));
      const entry = f.let("i64", element(journal, at, WORD));
      const put = (field: keyof typeof ENTRY, value: I32): Statement => i32.store(entry, value, ENTRY[field] * WORD);
      f.emit(
        put("site", site),
        put("lanes", lanes),
        put("form", form),
        put("warp", Warp.index.load(warp)),
        put("blockFirst", Block.firstThread.load(block)),
        put("now", WarpEpochs.now.load(warp)),
        put("lastSync", WarpEpochs.lastSync.load(warp)),
        put("lastBarrier", BlockEpochs.lastBarrier.load(block)),
        f64.store(entry, i64.toNumber(region), ENTRY.region * WORD),
        f64.store(entry, i64.toNumber(origin), ENTRY.origin * WORD),
        f64.store(entry, i64.toNumber(block), ENTRY.record * WORD),
        WarpEpochs.accessedSinceSync.store(warp, 1),
      );
      const words = f.let("i32", ENTRY.words);
      f.if(has(Form.spread), () => {
        f.set(words, ENTRY.words + LANES);
        for (let part = 0; part < PLANE; part += 16)
          f.emit(v128.store(entry, v128.load(worker, Worker.offsets.offset + part), ENTRY.words * WORD + part));
      });
      const last = f.let("i32", LastEntry.load(warp));
      f.if(
        i32.and(i32.eqz(has(Form.writes | Form.fence)), i32.gt_u(last, header("lastWrite")), i32.lt_u(last, at)),
        () => f.if(areSame(f, entry, f.let("i64", element(journal, last, WORD)), words), () => f.return()),
      );
      f.if(has(Form.fence | Form.releases), () =>
        f.emit(WarpEpochs.now.store(warp, advance(f, f.let("i32", WarpEpochs.now.load(warp))).now)),
      );
      f.if(has(Form.writes), () => f.emit(i32.store(journal, at, HEADER.lastWrite * WORD)));
      f.emit(LastEntry.store(warp, at), atomic.store(journal, i32.add(at, words), HEADER.length * WORD));
    },
  );

/** `body` checks and performs the access, and no other worker makes a strong access meanwhile. */
export function journalAccess({ module, f, site }: AccessCode, group: LaneGroup, form: number, body: () => void): void {
  const { mask, region, origin } = group;
  const isSpread = f.let("i32", i32.ne(i32.and(mask, i32.sub(mask, 1)), 0));
  const start = i64.select(isSpread, origin, placeOf(origin, i32.ctz(mask)));
  f.emit(append(module)(Site.index.load(site), mask, i32.or(form, i32.mul(isSpread, Form.spread)), region, start));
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
