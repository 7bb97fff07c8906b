/** The generated code that lists crowds and judges an access against them, as `crowd.ts` describes. */
import { CURRENT, callOut, laneBit } from "../../compiler/support/current.ts";
import { Block, Site, Worker } from "../../machine/abi.ts";
import { Handover } from "../../services/order/layout.ts";
import { findHandover, hasSeenLastWrite } from "../../services/order/shortcut-code.ts";
import type { Callable, ModuleBuilder } from "../../wasm/builder.ts";
import { type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import { Clash, STRENGTH_MASK, STRENGTHS } from "./cell.ts";
import { type CellPlan, cellPlanName } from "./cell-view.ts";
import { CREDIT, Crowds, LOST, Member, Outcome, RECENT_MEMBERS } from "./crowd.ts";
import { followsGathering } from "./gathering-code.ts";
import { CALLOUTS } from "./judge.ts";
import { Ring } from "./member-code.ts";
import { cellOf, isStrong, OrderView, strengthOf, whenOf, whoOf, withoutSpread } from "./order-view.ts";

const { worker } = CURRENT;

/** The members behind such a one lie in other processors' caches, and would be fetched under the stripe's lock. */
const isElsewhere = (warp: I32): I32 =>
  i32.and(
    Worker.parallel.load(worker),
    i32.ge_u(i32.sub(warp, Block.firstThread.load(CURRENT.block)), Worker.blockThreads.load(worker)),
  );

/** Adds lanes to the list at `head`, in place of their earlier accesses of that strength, and gives its new head. */
export const enlist = (module: ModuleBuilder, ring: Ring): Callable<"i32"> =>
  module.function(
    `crowd.enlist.${ring.name}`,
    { head: "i32", warp: "i32", when: "i32", lanes: "i32" },
    "i32",
    (f, { head, warp, when, lanes }) => {
      const [number, vacant, oldest] = [f.let("i32", head), f.let("i64", 0), f.let("i32", 0)];
      f.if(head, () => {
        f.set(oldest, Member.oldest.load(ring.at(head)));
        f.if(i32.or(ring.hasLost(head), ring.hasLost(oldest)), () => f.return(LOST));
      });
      f.block((searched) =>
        f.count(0, RECENT_MEMBERS, 1, () => {
          searched(i32.eqz(number));
          const member = f.let("i64", ring.at(number));
          const differences = f.let("i32", i32.xor(Member.when.load(member), when));
          f.if(i32.and(i32.eq(Member.warp.load(member), warp), i32.eqz(i32.and(differences, STRENGTH_MASK))), () => {
            f.if(i32.eqz(differences), () => {
              f.emit(Member.lanes.store(member, i32.or(Member.lanes.load(member), lanes)));
              f.return(head);
            });
            f.emit(Member.lanes.store(member, i32.and(Member.lanes.load(member), i32.not(lanes))));
            f.if(i32.eqz(Member.lanes.load(member)), () => f.set(vacant, member));
          });
          searched(isElsewhere(Member.warp.load(member)));
          f.set(number, Member.next.load(member));
        }),
      );
      f.if(i64.eqz(vacant), () => {
        const added = ring.take(f);
        const credit = f.let("i32", i32.add(Crowds.credit.load(worker), CREDIT.perMember));
        f.set(vacant, ring.at(added));
        f.emit(
          Member.warp.store(vacant, warp),
          Member.next.store(vacant, head),
          Member.oldest.store(vacant, i32.select(head, oldest, added)),
        );
        f.emit(Crowds.credit.store(worker, i32.min(credit, CREDIT.most)));
        f.set(head, added);
      });
      f.emit(Member.when.store(vacant, when), Member.lanes.store(vacant, lanes));
      f.return(head);
    },
  );

/** Calls the judge for one access, and one cell or member that it clashes with. */
export const conflictWith = (
  module: ModuleBuilder,
  site: I64,
  me: I32,
  region: I64,
  offset: I64,
  cell: I64,
  circumstances: I32,
): I32 =>
  callOut(module, CALLOUTS.conflict)(
    Site.index.load(site),
    me,
    i64.toNumber(region),
    i64.toNumber(offset),
    whoOf(cell),
    whenOf(cell),
    circumstances,
  );

class Crowd extends OrderView {
  /** Whether it is a plain access after nothing but strong writes, as when the block with the last ticket resets the counter. */
  mayOwnAddress(named: I64, next: I32, circumstances: I32): I32 {
    const areStrong = i32.select(next, isStrong(whenOf(named)), i32.ne(strengthOf(whenOf(named)), STRENGTHS.plain));
    return i32.and(circumstances, Clash.withWrite, areStrong, i32.eq(strengthOf(this.when), STRENGTHS.plain));
  }

  /** Runs `whenOrdered` if the journal shows that the lane comes after the access, and gives `Clash.unfenced` if it shows that only a fence is missing. */
  private searchJournal(lane: I32, cell: I64, whenOrdered: () => void): I32 {
    const { f } = this;
    const mine = f.let("i32", findHandover(this.module)(lane, whoOf(cell), whenOf(cell)));
    f.if(i32.select(Handover.unfenced.load(worker), 0, mine), () => {
      this.setPrecedent(cell, Handover.theirs.load(worker), mine);
      whenOrdered();
    });
    return i32.select(mine, Clash.unfenced, 0);
  }

  /** Hands `tell` the lanes of one member that are in no known order with this one, until it says that no more are needed. */
  sift(lane: I32, warp: I32, when: I32, lanes: I32, tell: (cell: I64, found: I32) => void): void {
    const { f } = this;
    const me = f.let("i32", this.threadNumber(lane));
    f.block((done) =>
      f.loop((repeatIf) => {
        f.set(lanes, i32.and(lanes, i32.not(this.precedingLanes(f.let("i64", cellOf(warp, when)), laneBit(lane)))));
        done(i32.eqz(lanes));
        const cell = f.let("i64", cellOf(i32.add(warp, i32.ctz(lanes)), when));
        f.if(
          i32.or(this.isOrdered(cell, me, lane), this.isCompatible(cell)),
          () => done(i32.ne(warp, this.warpFirst)),
          () => tell(cell, this.plan.journals ? this.searchJournal(lane, cell, () => repeatIf(1)) : i32.const(0)),
        );
        f.set(lanes, i32.and(lanes, i32.sub(lanes, 1)));
        repeatIf(lanes);
      }),
    );
  }
}

/** Judges one lane's access against the thread that a cell names, and then against the list. Gives the bits of `Outcome`. */
export function judgeCrowd(module: ModuleBuilder, plan: CellPlan): Callable<"i32"> {
  const parameters = {
    site: "i64",
    lane: "i32",
    region: "i64",
    offset: "i64",
    named: "i64",
    next: "i32",
    circumstances: "i32",
  } as const;
  return module.function(`crowd.judge.${cellPlanName(plan)}`, parameters, "i32", (f, operands) => {
    const { site, lane, region, offset, named, next, circumstances } = operands;
    const [crowd, ring] = [new Crowd(module, f, plan, site, region), new Ring(plan.space)];
    const mayOwnAddress = f.let("i32", crowd.mayOwnAddress(named, next, circumstances));
    const [outcome, steps, members] = [0, 0, 0].map((zero) => f.let("i32", zero));
    const cutIf = (condition: I32): void =>
      f.rarely(condition, () => {
        f.emit(Crowds.cut.increase(worker, 1));
        f.return(outcome);
      });
    const step = (): void => {
      f.set(steps, i32.add(steps, 1));
      f.if(i32.gt_u(steps, CREDIT.free), () => {
        cutIf(i32.eqz(Crowds.credit.load(worker)));
        f.emit(Crowds.credit.increase(worker, -1));
      });
    };
    const warp = f.let("i32", i32.and(whoOf(named), ~31));
    const [when, lanes] = [f.let("i32", whenOf(withoutSpread(named))), f.let("i32", laneBit(whoOf(named)))];
    f.loop((repeatIf) => {
      crowd.sift(lane, warp, when, lanes, (cell, found) => {
        if (plan.journals)
          f.if(mayOwnAddress, () => f.if(hasSeenLastWrite(module)(region, offset), () => f.return(outcome)));
        step();
        const judged = conflictWith(
          module,
          site,
          crowd.threadNumber(lane),
          region,
          offset,
          cell,
          i32.or(circumstances, found),
        );
        f.set(outcome, i32.or(outcome, judged));
        f.if(i32.and(outcome, Outcome.final), () => f.return(outcome));
      });
      f.if(i32.eqz(next), () => f.return(outcome));
      cutIf(ring.hasLost(next));
      // A store ends the crowd, but any number of other accesses may meet it.
      if (plan.journals && plan.space === "global" && plan.kind !== "store")
        f.if(i32.eq(members, RECENT_MEMBERS), () =>
          f.if(followsGathering(module)(lane, next), () => f.return(outcome)),
        );
      f.set(members, i32.add(members, 1));
      step();
      // Ordinary writes share a cell only if each after the first leaves the value as it was.
      if (plan.kind === "load")
        f.if(i32.eqz(isStrong(when)), () => f.set(circumstances, i32.or(circumstances, Clash.sameValue)));
      const member = f.let("i64", ring.at(next));
      f.set(warp, Member.warp.load(member));
      f.set(when, Member.when.load(member));
      f.set(lanes, Member.lanes.load(member));
      f.set(next, Member.next.load(member));
      repeatIf(1);
    });
  });
}
