/** Threads of one block need a barrier, at a place that all of them reach. */
import type { Edit } from "../../findings/finding.ts";
import type { Text } from "../../findings/text.ts";
import type { Code } from "../code.ts";
import { indentOf, insertAfter, insertBefore, replace, replaceStatement } from "../edits.ts";
import { placesOf, type Remedies, type Remedy } from "../remedy.ts";
import type { Syntax } from "../syntax.ts";
import { declaredBy, freshName, nameOf } from "../variables.ts";

const BLOCK = "__syncthreads";
const WARP = "__syncwarp";

const lineOf = ({ location }: Syntax): number => location.line;

const putBetween = (call: string, earlier: Syntax, later: Syntax, loop: Syntax | undefined): Text => ({
  en:
    `put \`${call}()\` between line ${lineOf(earlier)} and line ` +
    `${lineOf(later)}${loop ? `, and another at the end of the loop on line ${lineOf(loop)}` : ""}`,
  zh: `在第 ${lineOf(earlier)} 行与第 ${lineOf(later)} 行之间加上 \`${call}()\`${loop ? `，并在第 ${lineOf(loop)} 行的循环末尾再加一个` : ""}`,
});

const endEachTurn = (call: string, loop: Syntax, name: string): Text => ({
  en: `end the loop on line ${lineOf(loop)} with \`${call}()\`: its next turn starts while other threads still use \`${name}\``,
  zh: `在第 ${lineOf(loop)} 行的循环末尾加上 \`${call}()\`：下一轮开始时，其他线程还在使用 \`${name}\``,
});

const readThenWrite = (call: string, name: string): Text => ({
  en: `read into a variable, call \`${call}()\`, and only then write \`${name}\`: it is updated in place while neighbours read it`,
  zh: `先读到变量中，调用 \`${call}()\`，然后再写 \`${name}\`：它被原地更新时，相邻线程还在读取它`,
});

const forWholeBlock = (call: Syntax): Text => ({
  en: `call \`${BLOCK}()\` on line ${lineOf(call)}: \`${WARP}()\` orders only the lanes of one warp`,
  zh: `把第 ${lineOf(call)} 行改成 \`${BLOCK}()\`：\`${WARP}()\` 只能同步一个线程束内的线程`,
});

const splitBranch = (branch: Syntax): Text => ({
  en: `split the \`if\` on line ${lineOf(branch)} in two, with \`${BLOCK}()\` between the halves, where every thread reaches it`,
  zh: `把第 ${lineOf(branch)} 行的 \`if\` 拆成两段，把 \`${BLOCK}()\` 放在两段之间，让所有线程都能执行到`,
});

const isBarrier = ({ text }: Syntax): boolean => text === `${BLOCK}();`;

const waits = (statements: Syntax[], call: string): boolean =>
  statements.some((each) => each.mentions(BLOCK) || each.mentions(call) || each.mentions("sync"));

/** The branches and loops around a node that not all threads take alike. */
const divergent = (code: Code, node: Syntax): Syntax[] =>
  node.path.filter((each) => {
    const test = each.field("condition");
    return test && each !== node && code.dependsOn(test, "threadIdx");
  });

const armsOf = (branch: Syntax): Syntax[][] =>
  [branch.field("consequence"), branch.field("alternative")?.children[0]].flatMap((arm) =>
    arm ? [arm.statements] : [],
  );

const guardsOneStatement = (branch: Syntax): boolean =>
  branch.type === "if_statement" && armsOf(branch).flat().length === 1;

/** One `if` for each stage, with a barrier between two. `stages[arm][stage]` has the statements. */
function staged(branch: Syntax, stages: Syntax[][][]): Edit[] | undefined {
  const test = branch.field("condition");
  const crosses = stages.some((arm) =>
    arm.some((stage, at) =>
      stage.flatMap(declaredBy).some(({ name }) =>
        arm
          .slice(at + 1)
          .flat()
          .some((each) => each.mentions(name)),
      ),
    ),
  );
  const changesTest = branch
    .find("assignment_expression", "update_expression")
    .some(({ children: [target] }) => test?.mentions(target.root.text));
  const count = stages[0].length;
  if (
    !test ||
    crosses ||
    changesTest ||
    branch.parent?.type === "else_clause" ||
    stages.some((arm) => arm.length !== count)
  )
    return undefined;
  const indent = indentOf(branch);
  const block = (statements: Syntax[]): string => {
    const [first, last] = [statements[0], statements[statements.length - 1]];
    const inner = indentOf(first) === indent ? `${indent}  ` : indentOf(first);
    const code = branch.file.text.slice(first.previousEnd, last.nextStart).replaceAll("\r", "");
    return `{\n${inner}${code.trim()}\n${indent}}`;
  };
  const lines = Array.from({ length: count }, (_, at) => {
    const [taken, otherwise = []] = stages.map((arm) => arm[at]);
    if (taken.length === 0) return otherwise.length > 0 ? [`if (!${test.text}) ${block(otherwise)}`] : [];
    return [`if ${test.text} ${block(taken)}${otherwise.length > 0 ? ` else ${block(otherwise)}` : ""}`];
  });
  return replaceStatement(
    branch,
    lines.flatMap((stage, at) => (at > 0 ? [`${BLOCK}();`, ...stage] : stage)),
  );
}

export const hoistBarrier: Remedies = (finding, code) => {
  const barrier = placesOf(finding)
    .flatMap((place) => code.callAt(place, /^__syncthreads$/) ?? [])
    .at(0);
  const [branch, ...outer] = barrier ? divergent(code, barrier) : [];
  if (branch?.type !== "if_statement" || outer.length > 0) return [];
  const stages = armsOf(branch).map((arm) => {
    const cuts = [-1, ...arm.flatMap((each, at) => (isBarrier(each) ? at : [])), arm.length];
    return cuts.slice(1).map((cut, at) => arm.slice(cuts[at] + 1, cut));
  });
  // An arm without a barrier comes first, as one that only supplies a default must.
  const longest = Math.max(...stages.map(({ length }) => length));
  for (const arm of stages) while (arm.length < longest) arm.push([]);
  const edits = stages.flat(2).some((each) => each.mentions(BLOCK)) ? undefined : staged(branch, stages);
  return edits ? [{ message: splitBranch(branch), edits }] : [];
};

const endOfTurn = (loop: Syntax, call: string): Edit[] => {
  const last = loop.field("body")?.statements.at(-1);
  return last ? insertAfter(last, `${call}();`) : [];
};

/** For `a[i] = … a[j] …`, alone or under an `if`. */
function inTwoSteps(code: Code, statement: Syntax, call: string, temporary: string, declares: boolean): Edit[] {
  const [assignment] = statement.children;
  const [target, value] = assignment.children;
  const [branch] = divergent(code, statement);
  const isGuarded = branch && guardsOneStatement(branch);
  const guard = isGuarded ? `if ${branch.field("condition")?.text} ` : "";
  const whole = isGuarded ? branch : statement;
  const type = declares ? `${code.lookUp(target.root)?.type ?? "auto"} ` : "";
  const next = whole.parent?.children.find(({ start }) => start >= whole.end);
  const lines = [
    ...(guard
      ? [...(declares ? [`${type}${temporary}{};`] : []), `${guard}${temporary} = ${value.text};`]
      : [`${type}${temporary} = ${value.text};`]),
    `${call}();`,
    `${guard}${target.text} ${assignment.operator} ${temporary};`,
    ...(next && waits([next], call) && next.type === "expression_statement" ? [] : [`${call}();`]),
  ];
  return replaceStatement(whole, lines);
}

function updatesInPlace({ type, children: [assignment] }: Syntax): boolean {
  if (type !== "expression_statement" || assignment?.type !== "assignment_expression") return false;
  const [target, value] = assignment.children;
  return value.find("subscript_expression").some((each) => each.root.isSameAs(target.root) && !each.isSameAs(target));
}

function inPlace(code: Code, statement: Syntax, call: string, name: string): Remedy[] {
  const steps = call === WARP ? (statement.parent?.statements.filter(updatesInPlace) ?? []) : [];
  const temporary = freshName(statement.function, "staged");
  const edits = (steps.includes(statement) ? steps : [statement]).flatMap((step, at) =>
    inTwoSteps(code, step, call, temporary, at === 0),
  );
  const twoSteps = { message: readThenWrite(call, name), edits };
  const loop = statement.path.find(({ isLoop }) => isLoop);
  const [branch, ...outer] = divergent(code, statement);
  if (call === BLOCK && (outer.length > 0 || (branch && !guardsOneStatement(branch)))) return [];
  // In a tree, the threads that work in one turn write what none of them reads.
  const [test, counter] = [branch?.field("condition"), loop?.field("condition")?.find("identifier").at(0)];
  const isTree = test && counter && code.dependsOn(test, counter.text) && !/^>/.test(test.bare.operator);
  if (!loop || !isTree || waits([loop], call)) return [twoSteps];
  return [{ message: endEachTurn(call, loop, name), edits: endOfTurn(loop, call) }, twoSteps];
}

function apart(code: Code, [first, second]: Syntax[], writesFirst: boolean, call: string, name: string): Remedy[] {
  const block = first.path.find((each) => each.holds(second));
  if (block?.type !== "compound_statement") return [];
  const { children } = block;
  const [from, to] = [first, second].map((side) => children.findIndex((each) => each.holds(side)));
  const [branch] = call === BLOCK ? divergent(code, block) : [];
  if (branch) {
    const edits =
      branch.field("consequence") === block &&
      !branch.field("alternative") &&
      staged(branch, [[children.slice(0, to), children.slice(to)]]);
    return edits ? [{ message: splitBranch(branch), edits }] : [];
  }
  const loop = block.path.find(({ isLoop }) => isLoop);
  const around =
    loop?.field("body")?.statements.filter(({ start, end }) => end <= first.start || start >= second.end) ?? [];
  const open = loop && !waits(around, call) && divergent(code, loop.children[0]).length === 0 ? loop : undefined;
  const atEnd = open ? endOfTurn(open, call) : [];
  if (waits(children.slice(from + 1, to), call))
    return open ? [{ message: endEachTurn(call, open, name), edits: atEnd }] : [];
  const reader = children.slice(from + 1, to + 1).find((each) => each.mentions(name)) ?? children[to];
  const between = writesFirst ? insertBefore(reader, `${call}();`) : insertAfter(children[from], `${call}();`);
  return [{ message: putBetween(call, first, second, open), edits: [...between, ...atEnd] }];
}

/** The statement itself, or the one call in `fn` that leads to it. */
function seenFrom(fn: Syntax | undefined, statement: Syntax): Syntax | undefined {
  if (statement.function === fn) return statement;
  const name = statement.function && nameOf(statement.function)?.text;
  const calls = fn?.calls(/./).filter(({ callee }) => callee === name) ?? [];
  return calls.length === 1 ? calls[0].statement : undefined;
}

/** The first `__syncwarp()` after the earlier access, if all threads reach it. */
export const widenWarpSync: Remedies = (finding, code) => {
  const { evidence } = finding;
  if (evidence?.kind !== "race" || evidence.pattern !== "warp-sync") return [];
  const sides = [evidence.first, evidence.second].flatMap(({ location }) => code.statementAt(location) ?? []);
  const [earlier] = sides.toSorted((a, b) => a.start - b.start);
  const call = earlier?.function?.calls(/^__syncwarp$/).find(({ start }) => start >= earlier.end);
  if (!call || divergent(code, call).length > 0) return [];
  return [{ message: forWholeBlock(call), edits: [replace(call, `${BLOCK}()`)] }];
};

export const addBarriers: Remedies = (finding, code) => {
  const { evidence } = finding;
  if (evidence?.kind !== "race" || !/^(?:no-barrier|next-turn|in-place|warp-sync)$/.test(evidence.pattern ?? ""))
    return [];
  const [one, other] = [evidence.first, evidence.second].map(({ location }) => code.statementAt(location));
  if (!one || !other) return [];
  const fn = one.function === other.function ? one.function : code.kernelAt(placesOf(finding));
  const sides = [one, other].flatMap((each) => seenFrom(fn, each) ?? []);
  if (sides.length < 2) return [];
  const isVolatile = [one, other].every((each) =>
    each.find("identifier").some((word) => code.lookUp(word)?.declaration.mentions("volatile")),
  );
  const isOneWarp = divergent(code, one).some((each) =>
    /< (?:32|warpSize)\)$/.test(each.field("condition")?.text ?? ""),
  );
  const call = isVolatile || (isOneWarp && divergent(code, other).length > 0) ? WARP : BLOCK;
  const update = sides.find(updatesInPlace);
  if (update && (sides[0] === sides[1] || call === WARP))
    return inPlace(code, update, call, update.children[0].children[0].root.text);
  const isInOrder = sides[0].start < sides[1].start;
  const writesFirst = (isInOrder ? evidence.first : evidence.second).access !== "read";
  return apart(code, isInOrder ? sides : sides.toReversed(), writesFirst, call, evidence.variable);
};
