/** Turns what people paste into tokens that a compiler would accept. A complete program passes unchanged. */

import { isKeyword, TYPE_KEYWORDS, wordSet } from "./keywords.ts";
import { completeLaunch, joinChevrons, quotedCode } from "./launches.ts";
import { type Lexed, linesOf } from "./lexer.ts";
import { append, Marker, type Token, tokenAt, tokensAt } from "./token.ts";

export interface Paste {
  lines: Token[][];
  /** Numbers that the prose gives to names, as in "where width=640". */
  statedValues: [name: string, value: Token][];
  openComment?: Token;
  hasProse: boolean;
  /** The `<<<` of each launch that was not written as a statement of C++. */
  retold: Set<Token>;
}

const ENGLISH = wordSet(`I my My the The is are was It it This but when why Why how How What what with does Here here
  of that have has get Thanks thanks any Any you please Please`);
const OPERATOR_WORDS = wordSet("and or not");
/** What shows that a number in prose goes on, as in "2^20", "1,000" or "10 million". */
const CONTINUES_NUMBER = /^(?:[-+*/<^xX万亿千百]|,\d|[kKM]\b|[mb]illion|thousand)/;
const COPULAS = /^(?:=|is|是|为|等于)$/;
const STATEMENT_ENDS = wordSet("; { }");
/** Markdown renders `__global__` as a bold "global". */
const STRIPPED_QUALIFIERS = wordSet("global device host shared constant");

function hasSentence(segment: readonly Token[]): boolean {
  let words = 0;
  let plainWords = 0;
  let english = false;
  for (const { kind, text } of segment) {
    if (kind !== "word") {
      words = plainWords = 0;
      english = false;
      continue;
    }
    words++;
    // Capitals are macros, of which real code can string several together.
    const plain = !isKeyword(text) && !OPERATOR_WORDS.has(text) && !text.includes("_") && /[a-z]|^I$/.test(text);
    plainWords = plain && !STRIPPED_QUALIFIERS.has(text) ? plainWords + 1 : 0;
    english ||= ENGLISH.has(text);
    if (plainWords >= 4 || (plainWords >= 3 && english)) return true;
    if (english && words >= 5 && !/^[;{=(,]$/.test(segment[segment.length - 1].text)) return true;
  }
  return false;
}

const isForeign = ({ kind }: Token): boolean => kind === "foreign";

/** A remark such as "<-- fails here", or a line of carets. */
const isPointingAtCode = ([first, second]: readonly Token[]): boolean =>
  /^(?:<--|<-[A-Za-z]|<==|\^\^)/.test(first.text + second?.text);

/** "tried k<<<1, 2048>>> instead": in C++, arguments follow a launch's configuration. */
const wordsSurroundLaunch = (segment: readonly Token[]): boolean =>
  segment.some(
    ({ text }, at) =>
      text === ">>>" &&
      /^[A-Za-z.,?]/.test(segment[at + 1]?.text ?? "") &&
      segment.some((other) => other.text === "<<<"),
  ) || segment.some(({ text }, at) => text === "<<<" && ENGLISH.has(segment[0].text) && at > 1);

const SIGNS_OF_PROSE = wordSet("` <<< ...");

/** One look, which spares most lines of code all the others. */
function mayBeProse(segment: readonly Token[]): boolean {
  let words = 0;
  for (let at = 0; at < segment.length; at++) {
    const { kind, text } = segment[at];
    words = kind === "word" ? words + 1 : 0;
    if (words > 2 || kind === "foreign" || SIGNS_OF_PROSE.has(text)) return true;
  }
  return "<^".includes(segment[0].text[0]);
}

const isProse = (segment: readonly Token[]): boolean =>
  segment.some((token) => isForeign(token) || token.text === "`") ||
  isPointingAtCode(segment) ||
  hasSentence(segment) ||
  wordsSurroundLaunch(segment);

/** "... more code ..." or "[...]". */
function isGap(segment: readonly Token[]): boolean {
  const opening = segment[/^[([<]$/.test(segment[0].text) ? 1 : 0];
  return (
    opening?.text === "..." &&
    segment.length > 1 &&
    segment.every(({ kind, text }) => kind === "word" || /^(?:\.{3}|[()[\]<>,])$/.test(text))
  );
}

/** Code with Chinese names or placeholders in it, or with a remark after it that lacks its `//`. */
function codeAmongForeign(segment: readonly Token[]): Token[] | undefined {
  const [first, second] = segment;
  const foreign = segment.findIndex(isForeign);
  const startsAsCode =
    first.kind === "word" &&
    (isKeyword(first.text) ||
      /^(?:[(=[]|<<<)$/.test(second?.text) ||
      (second?.kind === "word" && segment[2]?.text === "("));
  if (foreign < 1 || !startsAsCode || hasSentence(segment) || segment.slice(foreign).some(({ text }) => text === ":"))
    return undefined;
  if (STATEMENT_ENDS.has(segment[segment.length - 1].text))
    return segment.map((token) => (isForeign(token) ? { ...token, kind: "word" } : token));
  const isHeader =
    /^(?:if|else|for|while|__global__|__device__)$/.test(first.text) && /^(?:\)|else)$/.test(segment[foreign - 1].text);
  return isHeader ? segment.slice(0, foreign) : undefined;
}

/** The statement in "declared like this: float *p;", or nothing. */
function codeAfterProse(segment: readonly Token[]): Token[] {
  if (!STATEMENT_ENDS.has(segment[segment.length - 1].text)) return [];
  const colon = segment.findLastIndex((token) => token.text === ":");
  const code = colon < 0 ? [] : segment.slice(colon + 1);
  return code.length > 1 && !isProse(code) ? code : segment.slice(-1);
}

function segmentsOf(line: readonly Token[]): Token[][] {
  const segments: Token[][] = [[]];
  for (const token of line) {
    segments[segments.length - 1].push(token);
    if (STATEMENT_ENDS.has(token.text)) segments.push([]);
  }
  return segments.filter((segment) => segment.length > 0);
}

function restoreQualifiers(line: Token[]): void {
  for (let at = 0; at + 2 < line.length; at++) {
    const { text } = line[at];
    if (!STRIPPED_QUALIFIERS.has(text)) {
      if (text === "extern" || text === "static") continue;
      return;
    }
    const declares =
      line[at + 1].kind === "word" && (line[at + 2].kind === "word" || TYPE_KEYWORDS.has(line[at + 1].text));
    if (declares) line[at] = { ...line[at], text: `__${text}__` };
  }
}

/** Blogs number their lines. Three numbers in a row, with no comma after them, are not code. */
function withoutLineNumbers(lines: Token[][]): Token[][] {
  const numbers = lines.map(([first, second]) =>
    /^\d+\.?$/.test(first.text) && second?.text !== "," ? Number(first.text) : Number.NaN,
  );
  const startsRun = (at: number): boolean => numbers[at + 1] === numbers[at] + 1 && numbers[at + 2] === numbers[at] + 2;
  return lines
    .map((line, at) => ([at - 2, at - 1, at].some(startsRun) ? line.slice(1) : line))
    .filter((line) => line.length > 0);
}

class Cleaner {
  readonly paste: Paste = { lines: [], statedValues: [], hasProse: false, retold: new Set() };
  readonly #afterElision: ReadonlySet<Token>;
  /** Open brackets, innermost last; `=` stands for the brace of an initialiser. */
  readonly #open: string[] = [];
  /** The `dim3` variables that the code declares. */
  readonly #shapes = new Set<string>();
  #previous: Token | undefined;
  #line: Token[] = [];

  constructor({ tokens, afterElision }: Lexed) {
    for (let at = 0; at < tokens.length; at++)
      if (tokens[at].text === "dim3" && (tokens[at].startsLine || /^(?:[;{]|const)$/.test(tokens[at - 1].text)))
        this.#shapes.add(tokens[at + 1]?.text);
    this.#afterElision = afterElision;
  }

  addLine(line: Token[], next: Token | undefined): void {
    if (line[0].text === "#") {
      this.paste.lines.push(line);
      return;
    }
    this.#line = [];
    restoreQualifiers(line);
    for (const segment of segmentsOf(line)) this.#addSegment(segment, next);
    if (this.#line.length === 0) return;
    this.#line[0] = { ...this.#line[0], startsLine: true };
    this.paste.lines.push(this.#line);
  }

  /** The statements that a sentence quotes. Stray words before them are closed off. */
  #retell(prose: readonly Token[]): Token[] {
    const code = this.#inBlock() ? quotedCode(prose, this.#shapes) : [];
    for (const token of code) if (token.text === "<<<") this.paste.retold.add(token);
    return code.length === 0 ? [] : [tokenAt(prose[0], ";"), ...code];
  }

  #codeIn(segment: Token[], next: Token | undefined): Token[] {
    const mixed = codeAmongForeign(segment);
    let code = mixed ?? (this.#atStatement() && isGap(segment) ? [tokenAt(segment[0], "...")] : segment);
    if (!mixed && isProse(code)) {
      this.#noteValues(segment);
      const mayStandForCode = segment[0].startsLine && (this.#open.length > 0 || this.#previous?.text === ";");
      if (mayStandForCode && this.#atStatement()) this.#elide(segment[0]);
      this.paste.hasProse = true;
      code = codeAfterProse(segment);
      if (code.length <= 1) code = [...this.#retell(segment), ...code];
    } else if (this.#atStatement()) code = completeLaunch(code, next) ?? code;
    return code;
  }

  #addSegment(segment: Token[], next: Token | undefined): void {
    let code = mayBeProse(segment) ? this.#codeIn(segment, next) : segment;
    // An aside, such as "(typedef float2 Complex;)". Its closing bracket is dropped with other stray ones.
    if (code[0]?.text === "(" && code[1]?.text === "typedef") code = code.slice(1);
    for (let at = 0; at < code.length; at++) {
      const token = code[at];
      if (this.#afterElision.has(token) && this.#atStatement() && token.text !== "else") this.#elide(token, true);
      if (token.text === "...") this.#addEllipsis(token, code[at + 1]);
      else this.#add(token);
    }
  }

  #noteValues(prose: readonly Token[]): void {
    for (let at = 0; at + 2 < prose.length; at++) {
      const [name, copula, value] = [prose[at], prose[at + 1], prose[at + 2]];
      const isWhole =
        value.kind === "number" &&
        !CONTINUES_NUMBER.test(
          prose
            .slice(at + 3, at + 5)
            .map(({ text }) => text)
            .join(""),
        );
      if (name.kind === "word" && COPULAS.test(copula.text) && isWhole)
        this.paste.statedValues.push([name.text, value]);
    }
  }

  #inBlock(): boolean {
    return (this.#open.at(-1) ?? "{") === "{";
  }

  #atStatement(): boolean {
    return this.#inBlock() && STATEMENT_ENDS.has(this.#previous?.text ?? ";");
  }

  #addEllipsis(token: Token, next: Token | undefined): void {
    const previous = this.#previous?.text ?? ";";
    const followsHeader = previous === ")" && (token.startsLine || !next || next.text === ";");
    const followsLabel = previous === "else" || previous === ":";
    if (this.#atStatement() || (this.#inBlock() && (followsHeader || followsLabel))) this.#elide(token);
    else if (/^(?:[(,=[{]|<<<|return)$/.test(previous)) this.#add(tokenAt(token, Marker.omitted));
    else this.#add(token);
  }

  /** A comment also marks an elision in complete programs, where only a block can take one more statement. */
  #elide(at: Token, fromComment = false): void {
    if (fromComment && (this.#open.length === 0 || this.#previous?.text === "}")) return;
    const marker = tokensAt(at, Marker.elided, "(", ")", ";");
    append(this.#line, marker);
    this.#previous = marker[3];
  }

  #add(token: Token): void {
    const { text } = token;
    if (text === "(" || text === "[") this.#open.push(text);
    else if (text === ")" || text === "]") {
      if (!this.#inBlock()) this.#open.pop();
    } else if (text === "{") this.#open.push(this.#previous?.text === "=" || this.#open.at(-1) === "=" ? "=" : "{");
    else if (text === "}") this.#open.pop();
    this.#line.push(token);
    this.#previous = token;
  }
}

export function cleanPaste(lexed: Lexed): Paste {
  const { tokens, openComment } = lexed;
  const cleaner = new Cleaner(lexed);
  const lines = withoutLineNumbers(linesOf(joinChevrons(tokens)));
  for (const [at, line] of lines.entries()) cleaner.addLine(line, lines[at + 1]?.[0]);
  return { ...cleaner.paste, openComment };
}
