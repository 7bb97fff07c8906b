import { Frame, LOCAL_ADDRESS, Worker } from "../../machine/abi.ts";
import type { Home, SharedVariable } from "../../machine/compiled.ts";
import { type I64, i32, i64, type Statement } from "../../wasm/wat.ts";
import { CURRENT, FRAME } from "../support/current.ts";

export function localAddress({ offset, bytes }: { offset: number; bytes: number }): I64 {
  const { tag, tagShift, sizeShift, wordShift, middle, scatter, scatterMask } = LOCAL_ADDRESS;
  const inWord = offset % 4;
  const described = (BigInt(tag) << BigInt(tagShift)) | (BigInt(bytes + inWord) << BigInt(sizeShift));
  const storedAt = i32.shr_u(i32.add(Frame.localBase.load(FRAME), offset), 2);
  const beyond = i64.unsigned(i32.and(i32.mul(storedAt, scatter), scatterMask));
  return i64.add(i64.add(i64.shl(i64.unsigned(storedAt), wordShift), beyond), described + BigInt(middle + inWord));
}

/** Tells the helpers of the next access which object it is meant for. Allocations lie too far apart to need it. */
export function nameHome(home: Home | undefined, shared: SharedVariable[]): Statement[] {
  const { worker } = CURRENT;
  if (!home || home.space === "global") return [];
  if (home.space === "shared") return [Worker.home.store(worker, shared[home.variable].address)];
  if (home.space === "local") return [Worker.home.store(worker, localAddress(home))];
  const address = i64.add(Worker.parametersAddress.load(worker), home.offset);
  return [Worker.home.store(worker, address), Worker.homeBytes.store(worker, home.bytes)];
}
