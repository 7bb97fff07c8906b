import type { SourceFile } from "./source-file.ts";
import { type Table, tableAt } from "./tables.ts";
import { Marker, type Token, type TokenKind, tokensAt } from "./token.ts";

/** What input methods and web pages put in place of ASCII, one character for one so that columns hold. */
const LOOK_ALIKES: Record<string, string | undefined> = {
  "“": '"',
  "”": '"',
  "‘": "'",
  "’": "'",
  "【": "[",
  "】": "]",
  "《": "<",
  "》": ">",
  "–": "-",
  "−": "-",
  "×": "*",
};
const FULL_WIDTH_SHIFT = 0xfee0;

const toAscii = (character: string): string =>
  LOOK_ALIKES[character] ?? String.fromCharCode(character.charCodeAt(0) - FULL_WIDTH_SHIFT);

/** Real strings and comments match first and stay as they are: a curly quote inside one must not end it. */
const LOOK_ALIKE = /"[^"\n]*"|\/\/.*|([！-～“”‘’【】《》–−×])/g;

const PATTERNS: [TokenKind | "space" | "comment", RegExp][] = [
  // Terminal colours count as space.
  ["space", /(?:[^\S\n]|[\u200b-\u200d])+|\\[ \t\r]*\n|\p{Cc}\[[\d;]*[A-Za-z]/u],
  ["comment", /\/\/(?:[^\n]*\\\r?\n)*[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/],
  [
    "string",
    /(?:u8|[uUL])?(?:R"(?<delimiter>\w{0,16})\([\s\S]*?(?:\)\k<delimiter>"|$)|"[^"\\\n]*(?:\\\r?[\s\S][^"\\\n]*)*")/,
  ],
  ["char", /(?:u8|[uUL])?'(?:[^'\\\n]{1,4}|\\.\w{0,8})'/],
  ["word", /[A-Za-z_$][\w$]*/],
  ["number", /\.?\d(?:[eEpP][+-]|'\w|[\w.]){0,400}/],
  ["punctuation", /< ?< ?<|\.{3,}|…+|。{3,}|<<=|>>=|->|::|##|\+\+|--|&&|\|\||<<|>>>?|[-+*/%&|^<>=!]=|[\n!-~]/],
  ["foreign", /[^\s!-~]+/],
];
const TOKEN = new RegExp(PATTERNS.map(([, pattern]) => `(${pattern.source})`).join("|"), "uy");
/** The kind that each group of `TOKEN` stands for; a raw string's delimiter takes up a group. */
const GROUP_KINDS = PATTERNS.flatMap(([kind]) => (kind === "string" ? [kind, kind] : [kind]));

const ELLIPSIS = /^[.…。]{3,}$|^…/;
const ELISION_COMMENT = /^\/[/*]\s*(?:\.{3}|…)|省略|\bomitted\b/;
/** What a CI service puts before every line. */
const TIMESTAMP = /^\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?Z?\]?/gm;

/** A forum's markup. In the middle of a line, `[code]` is a subscript. */
const BB_CODE = /^\[code(?:=\w+)?\]|\[\/(?:code|color|b)\]|\[color=#?\w+\]/gim;

const blank = (text: string): string => " ".repeat(text.length);

const ENTITIES: [escapes: RegExp, character: string][] = [
  [/&(?:amp;)*(?:lt|#0*60|#x0*3c);/gi, "<"],
  [/&(?:amp;)*(?:gt|#0*62|#x0*3e);/gi, ">"],
  [/&(?:amp;)*(?:quot|#0*34);/g, '"'],
  [/&(?:amp;)*nbsp;/g, " "],
  [/&(?:amp;)+/g, "&"],
];

/** Markdown's escapes, as in `\<\<\<`. */
const ESCAPED_CHEVRONS = /(?:\\<){3}|(?:\\>){3}/g;

/** Undoes a web page's escapes, padded so that columns hold. One `&lt;` alone may be the address of `lt`. */
function unescapeHtml(text: string): string {
  if (!/&(?:amp;)?(?:lt|gt|amp|#6[02]|#x3[ce]);(?:&|=| [\w(&])/i.test(text)) return text;
  return text.replace(/(?:&(?:amp;)*(?:lt|gt|amp|quot|nbsp|#\w{2,4});)+=?/g, (run) =>
    ENTITIES.reduce((plain, [escapes, character]) => plain.replace(escapes, character), run).padEnd(run.length),
  );
}

export interface Lexed {
  tokens: Token[];
  /** Tokens that follow a comment such as `// ...`. */
  afterElision: Set<Token>;
  /** The start of a comment that has no end. It is read as one line long, for in prose it may be `src/*.cu`. */
  openComment?: Token;
}

function canonical(kind: TokenKind, text: string): string {
  if (kind !== "punctuation" || (text.length < 3 && text[0] !== "…")) return text;
  return ELLIPSIS.test(text) ? "..." : text.replaceAll(" ", "");
}

/** Splits any text into tokens. It never fails: a stray quote is punctuation. */
export function lex(file: SourceFile): Lexed {
  let text = unescapeHtml(file.text)
    .replace(ESCAPED_CHEVRONS, (run) => run.replaceAll("\\", "").padEnd(run.length))
    .replace(TIMESTAMP, blank)
    .replace(BB_CODE, blank)
    .replace(LOOK_ALIKE, (whole, character?: string) => (character ? toAscii(character) : whole));
  const tokens: Token[] = [];
  const afterElision = new Set<Token>();
  let startsLine = true;
  let elided = false;
  let openComment: Token | undefined;
  let table: Table | undefined;
  const next = (): RegExpExecArray | null => {
    while (text[TOKEN.lastIndex] === " ") TOKEN.lastIndex++;
    return TOKEN.exec(text);
  };
  TOKEN.lastIndex = 0;
  for (let match = next(); match; match = next()) {
    let group = 1;
    while (match[group] === undefined) group++;
    const kind = GROUP_KINDS[group - 1];
    if (kind === "comment" && match[0][1] === "*" && !match[0].endsWith("*/")) {
      const start = match.index;
      openComment = { kind: "punctuation", text: "/*", file, start, end: start + 2, startsLine, definition: undefined };
      text = text.slice(0, start) + match[0].replaceAll("/*", "//");
      TOKEN.lastIndex = start;
    } else if (kind === "comment") elided ||= ELISION_COMMENT.test(match[0]);
    else if (match[0] === "\n") startsLine = true;
    else if (kind !== "space") {
      const start = match.index;
      const end = TOKEN.lastIndex;
      const token = { kind, text: canonical(kind, match[0]), file, start, end, startsLine, definition: undefined };
      tokens.push(token);
      if (elided) afterElision.add(token);
      startsLine = elided = false;
      if (token.text === "{") table ??= tableAt(text, end);
      else if (table && end >= table.keptEnd) {
        tokens.push(...tokensAt(token, Marker.more, "(", String(table.more), ")", ","));
        [TOKEN.lastIndex, table] = [table.end, undefined];
      }
    }
  }
  return { tokens, afterElision, openComment };
}

/** Groups tokens by the logical line they stand on. */
export function linesOf(tokens: readonly Token[]): Token[][] {
  const lines: Token[][] = [];
  for (const token of tokens) {
    if (token.startsLine || lines.length === 0) lines.push([token]);
    else lines[lines.length - 1].push(token);
  }
  return lines;
}
