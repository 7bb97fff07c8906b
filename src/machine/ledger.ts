/**
 * In debug mode: which bytes of the arena the pools have handed out, for generated code to check its accesses against.
 * It lies in the arena itself, so that every worker sees it.
 */

/** What the pools divide among themselves. The ledger follows. */
export const POOLED_BYTES = 16 * 2 ** 40;

/**
 * A byte for each line says how many of the line's first bytes are handed out; a byte for each stretch spares the
 * lines of a large range. Places count from the start of the arena.
 */
export const LEDGER = {
  lines: { shift: 6, start: POOLED_BYTES },
  stretches: { shift: 16, start: POOLED_BYTES + POOLED_BYTES / 2 ** 6 },
} as const;

const LEDGER_BYTES = POOLED_BYTES / 2 ** 5;
export const ARENA_BYTES = POOLED_BYTES + LEDGER_BYTES;

const [LINE, STRETCH] = [2 ** LEDGER.lines.shift, 2 ** LEDGER.stretches.shift];

export class Ledger {
  constructor(private readonly fill: (place: number, length: number, byte: number) => void) {}

  /** A range starts on a line, and shares none with another. */
  enter(place: number, bytes: number, handedOut: boolean): void {
    const end = place + bytes;
    const first = Math.min(end, Math.ceil(place / STRETCH) * STRETCH);
    const last = Math.max(first, Math.floor(end / STRETCH) * STRETCH);
    this.enterLines(place, first, handedOut);
    if (first < last) this.fill(LEDGER.stretches.start + first / STRETCH, (last - first) / STRETCH, Number(handedOut));
    if (last < end) this.enterLines(last, end, handedOut);
  }

  private enterLines(place: number, end: number, handedOut: boolean): void {
    const [entry, whole] = [LEDGER.lines.start + place / LINE, Math.floor((end - place) / LINE)];
    this.fill(entry, whole, handedOut ? LINE : 0);
    if (end % LINE > 0) this.fill(entry + whole, 1, handedOut ? end % LINE : 0);
  }
}

/** What a kernel that is compiled in debug mode imports besides the usual. */
export const guardImports = (arenaStart: number) => ({
  arena: BigInt(arenaStart),
  stray(pointer: bigint, bytes: number): never {
    const place = (pointer - BigInt(arenaStart)).toString(16);
    throw new Error(`generated code reached ${bytes} bytes that were not handed out, at ${place} in the arena`);
  },
});
