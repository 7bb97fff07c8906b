/** Whoever acquires the last release of a gathering follows all its members, so they are gone through only once. */
import { CURRENT } from "../../compiler/support/current.ts";
import { Worker } from "../../machine/abi.ts";
import { Header } from "../../services/order/journal.ts";
import { JOURNAL } from "../../services/order/journal-code.ts";
import { Handover } from "../../services/order/layout.ts";
import { acquirers, findHandover } from "../../services/order/shortcut-code.ts";
import type { Callable, FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import { GATHERINGS, Gathering, Gatherings, Member } from "./crowd.ts";
import { Ring } from "./member-code.ts";

const { worker } = CURRENT;

/** Fills in the last write, or returns from the function with none. */
function gather(module: ModuleBuilder, f: FunctionBuilder, gathering: I64, lane: I32, first: I32): void {
  const [number, last] = [f.let("i32", first), f.let("i32", 0)];
  const giveUpIf = (condition: I32): void => f.if(condition, () => f.return(0));
  const ring = new Ring("global");
  const PLACE = ["region", "offset"] as const;
  f.emit(Gathering.write.store(gathering, 0));
  f.loop((repeatIf) => {
    giveUpIf(ring.hasLost(number));
    const member = f.let("i64", ring.at(number));
    const lanes = f.let("i32", Member.lanes.load(member));
    f.if(lanes, () => {
      giveUpIf(
        i32.eqz(
          findHandover(module)(lane, i32.add(Member.warp.load(member), i32.ctz(lanes)), Member.when.load(member)),
        ),
      );
      giveUpIf(i32.or(Handover.unfenced.load(worker), i32.and(lanes, i32.not(Handover.theirs.load(worker)))));
      f.if(last, () =>
        giveUpIf(i32.or(...PLACE.map((part) => i64.ne(Gathering[part].load(gathering), Handover[part].load(worker))))),
      );
      f.emit(...PLACE.map((part) => Gathering[part].store(gathering, Handover[part].load(worker))));
      f.set(last, i32.max(last, Handover.write.load(worker)));
    });
    f.set(number, Member.next.load(member));
    repeatIf(number);
  });
  f.emit(Gathering.write.store(gathering, last));
}

/** Whether the lane is sure to come after a member that no longer changes, and all that are listed behind it. */
export const followsGathering = (module: ModuleBuilder): Callable<"i32"> =>
  module.function("crowd.gathering", { lane: "i32", first: "i32" }, "i32", (f, { lane, first }) => {
    const gathering = f.let(
      "i64",
      element(Gatherings.address(worker), i32.and(first, GATHERINGS.count - 1), GATHERINGS.bytes),
    );
    const key = [
      [Gathering.first, first],
      [Gathering.launch, Worker.launchNumber.load(worker)],
      [Gathering.volume, Header.volume.load(JOURNAL)],
    ] as const;
    f.if(i32.or(...key.map(([field, value]) => i32.ne(field.load(gathering), value))), () => {
      f.emit(...key.map(([field, value]) => field.store(gathering, value)));
      gather(module, f, gathering, lane, first);
    });
    const write = f.let("i32", Gathering.write.load(gathering));
    f.if(i32.eqz(write), () => f.return(0));
    const mine = acquirers(module)(write, Gathering.region.load(gathering), Gathering.offset.load(gathering), lane, 0);
    f.return(i32.and(i32.shr_u(mine, lane), 1));
  });
