/** The user's files with some edits, held in memory. */

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { countLeading } from "../findings/bisect.ts";
import type { Edit, Location } from "../findings/finding.ts";
import { decodeText, encodingIn } from "../text/decode.ts";
import { LINE_END } from "../text/lines.ts";
import { readTextFile } from "../text/read-file.ts";

/** The same for all spellings of a path. */
export const identityOf = (file: string): string => (existsSync(file) ? realpathSync(file) : resolve(file));

function encoded(text: string, encoding: string): Buffer {
  if (!encoding.startsWith("utf-16")) return Buffer.from(text);
  const bytes = Buffer.from(text, "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}

/** How many bytes hold the first characters, with a byte order mark counted in. */
function bytesBefore(bytes: Buffer, encoding: string, characters: number): number {
  const decode = (length: number): string =>
    new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes.subarray(0, length), { stream: true });
  const wanted = characters + Number(decode(4).startsWith("\ufeff"));
  return countLeading(bytes, (_, length) => decode(length).length < wanted);
}

const inOrder = ({ location: a }: Edit, { location: b }: Edit): number =>
  a.line - b.line || a.column - b.column || a.endLine - b.endLine || a.endColumn - b.endColumn;

/**
 * Every byte outside the edits stays as it is, and new lines end as the file's first does.
 * Undefined if edits overlap, or hold a character that cannot be written in the file's encoding.
 */
export function edited(bytes: Buffer, edits: readonly Edit[]): Buffer | undefined {
  const [encoding, text] = [encodingIn(bytes), decodeText(bytes)];
  const ends = [...text.matchAll(LINE_END)];
  const starts = [0, ...ends.map(({ index, 0: end }) => index + end.length)];
  const parts: Buffer[] = [];
  let [expected, done, doneBytes] = ["", 0, 0];
  for (const { location, text: words } of edits.toSorted(inOrder)) {
    const start = starts[location.line - 1] + location.column - 1;
    if (!(start >= done)) return undefined;
    const replacement = words.replace(LINE_END, ends[0]?.[0] ?? "\n");
    parts.push(bytes.subarray(doneBytes, bytesBefore(bytes, encoding, start)), encoded(replacement, encoding));
    expected += text.slice(done, start) + replacement;
    done = starts[location.endLine - 1] + location.endColumn - 1;
    doneBytes = bytesBefore(bytes, encoding, done);
  }
  const result = Buffer.concat([...parts, bytes.subarray(doneBytes)]);
  return new TextDecoder(encoding).decode(result) === expected + text.slice(done) ? result : undefined;
}

/** The first and last line that a line has become. */
export function linesAfter({ file, line }: Location, edits: readonly Edit[]): [first: number, last: number] {
  let [first, last] = [line, line];
  for (const { location, text } of edits.filter((each) => identityOf(each.location.file) === identityOf(file))) {
    const growth = (text.match(LINE_END)?.length ?? 0) - (location.endLine - location.line);
    if (location.endLine < line || (location.endLine === line && location.endColumn === 1)) first += growth;
    else if (location.line <= line) [first, last] = [first + location.line - line, last + location.endLine - line];
    if (location.line <= line) last += growth;
  }
  return [first, last];
}

export interface EditedFile {
  /** As the report names it. */
  name: string;
  original: Buffer;
  bytes: Buffer;
}

export class Draft {
  /** By `identityOf`. */
  constructor(readonly files: ReadonlyMap<string, EditedFile> = new Map()) {}

  readonly read = (file: string): string | undefined => {
    const bytes = this.files.get(identityOf(file))?.bytes;
    return bytes ? decodeText(bytes) : readTextFile(file);
  };

  with(edits: readonly Edit[]): Draft | undefined {
    const files = new Map(this.files);
    for (const [path, name] of new Map(edits.map(({ location: { file } }) => [identityOf(file), file]))) {
      const original = files.get(path)?.original ?? readFileSync(path);
      const own = edits.filter(({ location }) => identityOf(location.file) === path);
      const bytes = edited(files.get(path)?.bytes ?? original, own);
      if (!bytes) return undefined;
      files.set(path, { name, original, bytes });
    }
    return new Draft(files);
  }
}
