import { Frame, Status, Strand, Warp, Worker } from "../../machine/abi.ts";
import { local } from "../../wasm/expression.ts";
import { type I32, i32, typed, unlikely } from "../../wasm/wat.ts";
import { onlyWaits } from "../analysis/idle-waits.ts";
import { wordOf } from "../analysis/linear.ts";
import { accessesIn, type BasicBlock, onlyExits, type Terminator } from "../ir.ts";
import { CURRENT, FRAME, MASK } from "../support/current.ts";
import { meetUniformly, meetVarying } from "../support/meeting.ts";
import { park, unpark } from "../support/parking.ts";
import type { FunctionContext } from "./context.ts";
import { statusOfCall } from "./recursion.ts";
import type { Values } from "./values.ts";

export const NEXT_BLOCK = local("block", "i32");

export const blockLabel = (index: number): string => `b${index}`;
export const SELF_LOOP = "again";
export const DISPATCH = "dispatch";

/**
 * A power of two. The count is the strand's own, so that it goes on across barriers. Among workers a load is tried once,
 * since it hinders the write that it waits for.
 */
const POLLS_PER_TURN = 4;

/** Lowers the end of one block. */
export class Control {
  constructor(
    private readonly context: FunctionContext,
    private readonly values: Values,
    private readonly block: BasicBlock,
  ) {}

  lower(terminator: Terminator): void {
    const { f } = this.context;
    const [first] = this.block.successors;
    switch (terminator.op) {
      case "jump":
        return this.jump(first);
      case "branch":
        return this.branch(terminator);
      case "return":
        f.emit(Frame.returned.store(FRAME, i32.or(Frame.returned.load(FRAME), MASK)));
        return this.runOthers();
      case "exit":
        this.retire(MASK);
        return this.runOthers();
      case "stop":
        return this.suspend(this.block, Status.stopped, terminator.site);
      case "barrier":
        return this.barrier(terminator);
      case "meet":
        return this.meet(terminator);
      case "call":
        return this.call(terminator);
    }
  }

  private branch({ inputs: [condition] }: Terminator): void {
    const { f, module } = this.context;
    const [whenTrue, whenFalse] = this.block.successors;
    const uniform = this.values.linear(condition);
    if (uniform) {
      f.if(wordOf(uniform.base), () => this.jump(whenTrue));
      return this.jump(whenFalse);
    }
    // Lanes that exit, or else those that go further on, are set aside; the rest go on.
    const trueStays = onlyExits(whenFalse) || (!onlyExits(whenTrue) && whenTrue.index < whenFalse.index);
    const [near, far] = trueStays ? [whenTrue, whenFalse] : [whenFalse, whenTrue];
    const bits = this.values.bits(condition);
    const leaving = f.let("i32", i32.and(MASK, trueStays ? i32.not(bits) : bits));
    if (near === far) return this.jump(near);
    f.if(leaving, () => {
      f.if(i32.eq(leaving, MASK), () => this.jump(far));
      if (onlyExits(far)) this.retire(leaving);
      else f.emit(park(module)(FRAME, far.index, leaving));
      f.set(MASK, i32.xor(MASK, leaving));
    });
    this.jump(near);
  }

  private jump(target: BasicBlock): void {
    const { f, module, shapes } = this.context;
    if (onlyExits(target)) {
      this.retire(MASK);
      return this.runOthers();
    }
    if (target.index <= this.block.index) return this.jumpBack(target);
    const parked = [...shapes.parkedDuring[this.block.index]];
    if (parked.some((index) => index < target.index)) {
      f.if(i32.lt_u(Frame.nextParked.load(FRAME), target.index), () => {
        f.emit(park(module)(FRAME, target.index, MASK));
        this.runOthers();
      });
    }
    if (parked.includes(target.index)) {
      f.if(i32.eq(Frame.nextParked.load(FRAME), target.index), () => f.set(MASK, i32.or(MASK, unpark(module)(FRAME))));
    }
    f.jump(blockLabel(target.index));
  }

  /** Loops burn fuel, so that a warp comes back to the scheduler; a polling loop comes back after a few turns. */
  private jumpBack(target: BasicBlock): void {
    const { f, fn, polling, sharedLoops, scope } = this.context;
    const body = fn.blocks.slice(target.index, this.block.index + 1);
    const loops = fn.loops.filter(({ header }) => header === target.index);
    const polls = loops.some((loop) => polling.loops.has(loop));
    const positions = body.flatMap(({ nodes }) => nodes.map(({ position }) => position));
    const site = scope.addLoopSite(
      fn.linked.module,
      positions,
      "site" in this.block.terminator ? this.block.terminator.site : undefined,
    );
    const { worker, strand } = CURRENT;
    if (polls) {
      scope.sites[site].onlyWaits = onlyWaits(body);
      const retries = accessesIn(body).some(({ facts }) => facts.kind === "atomic");
      const turns = retries ? POLLS_PER_TURN - 1 : i32.select(Worker.parallel.load(worker), 0, POLLS_PER_TURN - 1);
      f.emit(Strand.polls.store(strand, i32.and(i32.add(Strand.polls.load(strand), 1), turns)));
      f.if(i32.eqz(Strand.polls.load(strand)), () => this.suspend(target, Status.polling, site));
    }
    f.emit(Worker.fuel.increase(worker, -(positions.length + body.length)));
    f.rarely(i32.lt_s(Worker.fuel.load(worker), 0), () => this.suspend(target, Status.paused, site));
    if (loops.some((loop) => sharedLoops.has(loop))) return this.suspend(target, Status.ready, site);
    if (target === this.block) return f.jump(SELF_LOOP);
    f.set(NEXT_BLOCK, target.index);
    f.jump(DISPATCH);
  }

  private barrier({ site, inputs: [id, threads, vote] }: Terminator & { op: "barrier" }): void {
    const { f, scope } = this.context;
    const isZero = (source: typeof id): boolean => "constant" in source && source.constant === 0n;
    const { barrier } = scope.sites[site];
    const plain = isZero(id) && isZero(threads) && barrier?.mode === "sync";
    if (!plain) {
      f.emit(
        Strand.barrierId.store(CURRENT.strand, typed("i32", this.values.first(id))),
        Strand.barrierThreads.store(CURRENT.strand, typed("i32", this.values.first(threads))),
        Strand.ballot.store(CURRENT.strand, i32.and(this.values.bits(vote), MASK)),
      );
    }
    this.suspend(this.block.successors[0], plain ? Status.blockBarrier : Status.barrier, site);
  }

  private meet({ site, inputs: [members, vote] }: Terminator & { op: "meet" }): void {
    const { f, module, hooks, scope } = this.context;
    const orders = scope.sites[site].meeting?.ordersMemory === true;
    const [next] = this.block.successors;
    const uniform = this.values.linear(members);
    const votes = this.values.bits(vote);
    const mustWait =
      uniform?.form === "uniform"
        ? meetUniformly(module, hooks, orders)(site, MASK, votes, uniform.base.wat)
        : meetVarying(module, hooks, orders)(site, MASK, votes, this.values.planes([members]));
    const meet = (): void => f.rarely(mustWait, () => this.suspend(next, Status.meeting, site));
    if (orders || uniform?.form !== "uniform") meet();
    else {
      const { strand } = CURRENT;
      f.if(unlikely(i32.ne(i32.and(MASK, wordOf(uniform.base)), -1)), meet, () =>
        f.emit(Strand.arrived.store(strand, -1), Strand.ballot.store(strand, votes)),
      );
    }
    this.jump(next);
  }

  private call({ callee }: Terminator & { op: "call" }): void {
    const { f, calleeFrame } = this.context;
    const status = f.let("i32", statusOfCall(this.context, callee));
    f.if(i32.ne(status, Status.done), () => {
      f.emit(Frame.block.store(FRAME, this.block.index), Frame.mask.store(FRAME, MASK));
      f.return(status);
    });
    f.emit(Frame.callee.store(FRAME, 0));
    f.set(MASK, Frame.returned.load(calleeFrame));
    f.jumpIf(i32.eqz(MASK), DISPATCH);
    this.jump(this.block.successors[0]);
  }

  private suspend(resumeAt: BasicBlock, status: number, site: number): void {
    const { f } = this.context;
    f.emit(
      Frame.block.store(FRAME, resumeAt.index),
      Frame.mask.store(FRAME, MASK),
      Strand.site.store(CURRENT.strand, site),
      Strand.waiting.store(CURRENT.strand, MASK),
    );
    f.return(i32.const(status));
  }

  private retire(lanes: I32): void {
    for (const each of this.context.functionHooks) each.exit?.(this.block);
    const [warp, strand] = [CURRENT.warp, CURRENT.strand].map((record) => this.context.f.let("i64", record));
    const without = (mask: I32): I32 => i32.and(mask, i32.not(lanes));
    this.context.f.emit(
      Warp.alive.store(warp, without(Warp.alive.load(warp))),
      Strand.lanes.store(strand, without(Strand.lanes.load(strand))),
    );
  }

  /** With no active lanes, the dispatcher takes up the earliest parked ones. */
  private runOthers(): void {
    this.context.f.set(MASK, 0);
    this.context.f.jump(DISPATCH);
  }
}
