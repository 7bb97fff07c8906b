import { libc } from "../machine/libc.ts";

const MILLISECONDS_BETWEEN_TRIMS = 200;

/** Each of V8's threads keeps the memory that it took to optimise a kernel, some tens of megabytes in all, until glibc is told to give it back. */
export class Trimmer {
  private due: number | undefined;
  private trim: ((pad: number) => number) | undefined;

  /** For while a long launch runs. */
  trimIfDue(now: number): void {
    this.due ??= now + MILLISECONDS_BETWEEN_TRIMS;
    if (now < this.due) return;
    this.trim ??= libc.func("int malloc_trim(size_t pad)");
    this.trim(0);
    this.due = now + MILLISECONDS_BETWEEN_TRIMS;
  }
}
