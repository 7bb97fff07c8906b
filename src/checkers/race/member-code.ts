import { CURRENT } from "../../compiler/support/current.ts";
import { element, type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import { Crowds, RING } from "./crowd.ts";

export const ring = Crowds.ring.load(CURRENT.worker);

export const memberAt = (number: I32): I64 =>
  i64.add(element(ring, i32.and(number, RING.members - 1), RING.memberBytes), RING.start);
const ageOf = (number: I32): I32 => i32.sub(i32.load(ring), number);
export const isLost = (number: I32): I32 =>
  i32.or(i32.eqz(i32.and(number, RING.batch - 1)), i32.gt_u(ageOf(number), RING.kept));
