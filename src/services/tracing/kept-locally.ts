import type { Execution } from "../../engine/execution.ts";
import type { AccessFacts } from "../../machine/compiled.ts";
import { lanesIn } from "../../machine/lanes.ts";
import { WarpKeeps } from "./layout.ts";
import { bitsOfBytes, byteOf, type Mark, marked } from "./marks.ts";
import type { Marks } from "./matrices.ts";

/** The suspect values that threads keep in local memory, as they keep every array under `-G`. */
export class KeptLocally {
  private readonly byWarp = new Map<number, Map<number, Mark>>();

  constructor(private readonly run: Execution) {}

  /** Takes those that no checker follows through memory itself. */
  store(access: AccessFacts, lanes: number, start: number, values: (Marks | undefined)[]): void {
    const bytes = this.bytes();
    this.eachElement(access, lanes, start, (lane, element, offset) => {
      const mark = values[element]?.[lane];
      for (let byte = 0; byte < access.elementBytes; byte++) {
        if (mark?.origin.anyStoreUses && byteOf(mark, byte)) bytes.set(offset + byte, mark);
        else bytes.delete(offset + byte);
      }
    });
    this.run.arena.set(this.run.warp, WarpKeeps, Number(bytes.size > 0));
  }

  load(access: AccessFacts, lanes: number, start: number, arrivalsAt: (element: number) => Marks): void {
    const bytes = this.bytes();
    this.eachElement(access, lanes, start, (lane, element, offset) => {
      let [found, suspect]: [Mark | undefined, number] = [undefined, 0];
      for (let byte = 0; byte < access.elementBytes; byte++) {
        const mark = bytes.get(offset + byte);
        if (mark) [found, suspect] = [mark, suspect | (1 << byte)];
      }
      if (found) arrivalsAt(element)[lane] = marked(found, [bitsOfBytes(suspect), bitsOfBytes(suspect >> 4)]);
    });
  }

  private eachElement(
    { elements, elementBytes }: AccessFacts,
    lanes: number,
    start: number,
    visit: (lane: number, element: number, offset: number) => void,
  ): void {
    for (const lane of lanesIn(lanes))
      for (let element = 0; element < elements; element++)
        visit(lane, element, start + this.run.offsets[lane] + element * elementBytes);
  }

  /** By offset in the running warp's local memory. */
  private bytes(): Map<number, Mark> {
    const { arena, warp } = this.run;
    const bytes = (arena.get(warp, WarpKeeps) ? this.byWarp.get(warp) : undefined) ?? new Map();
    this.byWarp.set(warp, bytes);
    return bytes;
  }
}
