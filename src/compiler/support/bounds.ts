/** How generated code finds the region that an address belongs to. */
import {
  Block,
  CALLOUTS,
  CLUSTER,
  GLOBAL_SLOT,
  LOCAL_ADDRESS,
  Region,
  SHARED_ADDRESS,
  Warp,
  Worker,
} from "../../machine/abi.ts";
import type { FunctionBuilder, ModuleBuilder } from "../../wasm/builder.ts";
import { element, type I32, type I64, i32, i64 } from "../../wasm/wat.ts";
import type { AccessPlan } from "./access-plan.ts";
import { CURRENT, callOut } from "./current.ts";

export interface Located {
  region: I64;
  /** The address less the start of its object, and the object's size. */
  offset: I64;
  size: I64;
  /** For local memory and parameters: where lane 0's object lies in the region, and the distance from lane to lane. */
  perLane?: { start: I64; stride: I64 };
}

const { worker } = CURRENT;

function within(f: FunctionBuilder, region: I64, address: I64): Located {
  return {
    region,
    offset: f.let("i64", i64.sub(address, Region.start.load(region))),
    size: f.let("i64", Region.size.load(region)),
  };
}

function globalRegion(f: FunctionBuilder, address: I64): I64 {
  const slot = f.let("i64", i64.shr_u(address, GLOBAL_SLOT.shift));
  const entry = i64.add(Worker.slots.load(worker), i64.shl(i64.select(i64.lt_u(slot, GLOBAL_SLOT.count), slot, 0), 3));
  return f.let("i64", i64.add(Worker.nowhere.load(worker), i64.load(entry)));
}

function locateShared(f: FunctionBuilder, address: I64, home: I64): Located {
  const number = f.let("i32", i32.shr_u(i32.wrap(home), SHARED_ADDRESS.shift));
  const known = i32.select(i32.le_u(number, Worker.sharedVariables.load(worker)), number, 0);
  const region = f.let("i64", element(Block.sharedRegions.load(CURRENT.block), known, Region.byteLength));
  return within(f, region, i64.and(address, 0xffff_ffff));
}

function locateLocal(f: FunctionBuilder, address: I64, home: I64): Located {
  const { sizeShift, sizeMask, wordShift, wordMask, offsetMask, middle, scatter, scatterMask } = LOCAL_ADDRESS;
  const start = f.let("i64", i64.shl(i64.and(i64.shr_u(home, wordShift), wordMask), 2));
  const size = f.let("i64", i64.and(i64.shr_u(home, sizeShift), sizeMask));
  const stride = f.let("i64", i64.unsigned(Worker.localLaneBytes.load(worker)));
  f.set(size, i64.select(i32.and(isIn("local", home), i64.le_u(i64.add(start, size), stride)), size, 0));
  const origin = i64.add(i64.and(home, -1 - offsetMask), i64.and(i64.mul(start, scatter / 4), scatterMask));
  const offset = f.let("i64", i64.sub(i64.sub(address, origin), middle));
  return { region: f.let("i64", Warp.local.load(CURRENT.warp)), offset, size, perLane: { start, stride } };
}

/** All parameters lie in one region. */
function locateParameter(f: FunctionBuilder, address: I64, home: I64): Located {
  const { region, offset: start } = within(f, globalRegion(f, home), home);
  const [offset, size] = [i64.sub(address, home), Worker.homeBytes.load(worker)].map((each) => f.let("i64", each));
  return { region, offset, size, perLane: { start, stride: i64.const(0) } };
}

type Target = Pick<AccessPlan, "space" | "home">;

export function locate(f: FunctionBuilder, { space, home }: Target, address: I64): Located {
  const named = home ? f.let("i64", Worker.home.load(worker)) : address;
  if (home === "parameter") return locateParameter(f, address, named);
  if (space === "shared") return locateShared(f, address, named);
  return space === "local" ? locateLocal(f, address, named) : within(f, globalRegion(f, address), address);
}

function locateInCluster(f: FunctionBuilder, address: I64): Located {
  const located = locateShared(f, address, address);
  const rank = f.let("i32", i32.sub(i32.shr_u(i32.wrap(address), CLUSTER.rankShift), 1));
  f.if(i32.and(i64.eqz(located.size), i32.lt_u(rank, CLUSTER.mostBlocks)), () => {
    const regions = f.let("i64", i64.load(element(CURRENT.block, rank, 8), Block.peers.offset));
    const own = f.let("i64", i64.and(address, 2 ** CLUSTER.rankShift - 1));
    const number = f.let("i32", i32.shr_u(i32.wrap(own), SHARED_ADDRESS.shift));
    f.if(i32.and(i64.ne(regions, 0), i32.le_u(number, Worker.sharedVariables.load(worker))), () => {
      f.set(located.region, element(regions, number, Region.byteLength));
      f.set(located.offset, i64.sub(own, Region.start.load(located.region)));
      f.set(located.size, Region.size.load(located.region));
    });
  });
  return located;
}

/** Also finds registered host memory, which has no slot, and the shared memory of other blocks. */
export function locateAnywhere(module: ModuleBuilder, f: FunctionBuilder, target: Target, address: I64): Located {
  if (target.home || target.space === "local") return locate(f, target, address);
  if (target.space === "shared") return locateInCluster(f, address);
  const region = globalRegion(f, address);
  f.rarely(i64.eq(region, Worker.nowhere.load(worker)), () =>
    f.set(region, i64.fromNumber(callOut(module, CALLOUTS.registered)(i64.toNumber(address)))),
  );
  return within(f, region, address);
}

export const isIn = (space: "shared" | "local", address: I64): I32 =>
  space === "shared"
    ? i64.eq(i64.shr_u(address, 32), SHARED_ADDRESS.window >> 32n)
    : i64.eq(i64.shr_u(address, LOCAL_ADDRESS.tagShift), LOCAL_ADDRESS.tag);

/** Whether the bytes from `low` up to `end` lie in an object of that size. */
export const fits = (low: I64, end: I64, size: I64): I32 => i32.and(i64.le_u(low, size), i64.le_u(end, size));

export const isAligned = (bits: I64, bytes: number): I32 => i64.eqz(i64.and(bits, bytes - 1));
