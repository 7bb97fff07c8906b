import koffi from "koffi";
import { hashed } from "../wasm/hashing.ts";

const RECENT_BITS = 12;
const NO_VIEW = new DataView(new ArrayBuffer(0));

/** Node 20 caps a buffer at 4 GiB, so a long mapping is seen through windows. Each overlaps the next by `reach` bytes. */
export class Windows {
  private readonly views = new Map<number, DataView>();
  /** By a hash of their numbers, which is quicker than the map. */
  private readonly recent: DataView[] = new Array(2 ** RECENT_BITS).fill(NO_VIEW);
  private readonly recentNumbers = new Int32Array(2 ** RECENT_BITS).fill(-1);

  constructor(
    private readonly nativeStart: number,
    readonly reach: number,
  ) {}

  /** `place` counts from the start of the mapping. */
  around(place: number): DataView {
    const number = (place / this.reach) | 0;
    const slot = hashed(number, RECENT_BITS);
    return this.recentNumbers[slot] === number ? this.recent[slot] : this.open(number, slot);
  }

  within(place: number): number {
    return place & (this.reach - 1);
  }

  private open(number: number, slot: number): DataView {
    const view =
      this.views.get(number) ??
      new DataView(koffi.view(BigInt(this.nativeStart + number * this.reach), 2 * this.reach));
    this.views.set(number, view);
    this.recent[slot] = view;
    this.recentNumbers[slot] = number;
    return view;
  }
}
