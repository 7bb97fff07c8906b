/** Which bytes of a function's local memory each access can reach. Under `-G`, every array and struct lies there. */
import { bytesOf } from "../../machine/compiled.ts";
import { type IrFunction, type NodeOf, nodesOf, registersOf } from "../ir.ts";
import { dataflowOf } from "./dataflow.ts";

export interface LocalSpan {
  from: number;
  to: number;
}

export const overlap = (a: LocalSpan, b: LocalSpan): boolean => a.from < b.to && b.from < a.to;

const spanOfObject = ({ offset, bytes }: { offset: number; bytes: number }): LocalSpan => ({
  from: offset,
  to: offset + bytes,
});

export class LocalSpans {
  private readonly objects: NodeOf<"localObject">[];
  private readonly byAnchor: Map<string, LocalSpan>;
  private knownEscaping: LocalSpan[] | undefined;

  constructor(private readonly fn: IrFunction) {
    this.objects = [...nodesOf(fn)].filter((node) => node.op === "localObject");
    this.byAnchor = new Map(
      this.objects.map((node) => [dataflowOf(fn).anchor({ register: node.outputs[0] }, 0).base, spanOfObject(node)]),
    );
  }

  /** Undefined unless its pointer is known to come from one local object. */
  of({ facts, inputs, offset }: NodeOf<"access">): LocalSpan | undefined {
    if (facts.home?.space !== "local") return undefined;
    const anchor = dataflowOf(this.fn).anchor(inputs[0], offset);
    const object = this.byAnchor.get(anchor.base);
    return spanOfObject(object ? { offset: object.from + anchor.offset, bytes: bytesOf(facts) } : facts.home);
  }

  /** Whether a pointer to it is stored or passed on, so that others than this function's accesses may reach it. */
  escapes(span: LocalSpan): boolean {
    this.knownEscaping ??= this.findEscaping();
    return this.knownEscaping.some((each) => overlap(each, span));
  }

  private findEscaping(): LocalSpan[] {
    const passed = [...nodesOf(this.fn)].flatMap(({ op, inputs }) =>
      op === "compute" ? [] : registersOf(inputs.slice(op === "access" ? 1 : 0)),
    );
    const behind = dataflowOf(this.fn).behind(passed);
    return this.objects.filter(({ outputs }) => behind.has(outputs[0])).map(spanOfObject);
  }
}
