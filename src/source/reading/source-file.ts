import { countLeading } from "../../findings/bisect.ts";
import type { Location } from "../../findings/finding.ts";

/** A file's text, and the line and column of any offset in it. */
export class SourceFile {
  readonly path: string;
  readonly text: string;
  #lineStarts: number[] | undefined;

  constructor(path: string, text: string) {
    this.path = path;
    // A carriage return alone ends a line too, as it does for a compiler.
    this.text = text.replace(/\r(?!\n)/g, "\n");
  }

  locate(start: number, end: number): Required<Location> {
    const [line, column] = this.#position(start);
    const [endLine, endColumn] = this.#position(end);
    return { file: this.path, line, column, endLine, endColumn };
  }

  #position(offset: number): [line: number, column: number] {
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), (match) => match.index + 1)];
    const line = countLeading(this.#lineStarts, (start) => start <= offset);
    return [line, offset - this.#lineStarts[line - 1] + 1];
  }
}
