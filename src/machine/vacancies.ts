/** Ranges that have been given back. Neighbours are joined, so that they can serve again in any size. */
export class Vacancies {
  /** In order. */
  private ranges: { start: number; end: number }[] = [];

  take(bytes: number): number | undefined {
    const range = this.ranges.find(({ start, end }) => end - start >= bytes);
    if (!range) return undefined;
    range.start += bytes;
    return range.start - bytes;
  }

  give(pointer: number, bytes: number): void {
    const freed = { start: pointer, end: pointer + bytes };
    const before = this.ranges.filter(({ start, end }) => start < end && end <= freed.start);
    const after = this.ranges.filter(({ start, end }) => start < end && start >= freed.end);
    if (before.at(-1)?.end === freed.start) freed.start = before.pop()?.start ?? freed.start;
    if (after.at(0)?.start === freed.end) freed.end = after.shift()?.end ?? freed.end;
    this.ranges = [...before, freed, ...after];
  }
}
