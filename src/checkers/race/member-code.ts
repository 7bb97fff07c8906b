import { CURRENT } from "../../compiler/support/current.ts";
import type { FunctionBuilder } from "../../wasm/builder.ts";
import type { Field } from "../../wasm/struct.ts";
import { atomic, element, type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import type { CellPlan } from "./cell-view.ts";
import { Crowds, RING, RING_MEMBERS } from "./crowd.ts";

const { worker } = CURRENT;

/** The generated code that finds and hands out the members of crowds in one space. */
export class Ring {
  readonly name: keyof typeof RING_MEMBERS;
  private readonly start: I64;
  private readonly next: Field<"i32">;

  constructor(space: CellPlan["space"]) {
    const isGlobal = space === "global";
    this.name = isGlobal ? "global" : "shared";
    this.start = isGlobal ? Crowds.globalRing.load(worker) : Crowds.sharedRing.address(worker);
    this.next = isGlobal ? Crowds.nextGlobal : Crowds.nextShared;
  }

  at(number: I32): I64 {
    return i64.add(element(this.start, i32.and(number, RING_MEMBERS[this.name] - 1), RING.memberBytes), RING.start);
  }

  hasLost(number: I32): I32 {
    const age = i32.sub(i32.load(this.start), number);
    return i32.or(i32.eqz(i32.and(number, RING.batch - 1)), i32.gt_u(age, RING_MEMBERS[this.name] * RING.keptShare));
  }

  take(f: FunctionBuilder): I32 {
    const number = f.let("i32", this.next.load(worker));
    f.rarely(this.hasLost(number), () => f.set(number, i32.add(atomic.add(this.start, i32.const(RING.batch)), 1)));
    f.emit(this.next.store(worker, i32.add(number, 1)));
    return number;
  }
}
