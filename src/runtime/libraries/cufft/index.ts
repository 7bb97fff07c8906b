import { grouped, type Text } from "../../../findings/text.ts";
import type { Call } from "../../call.ts";
import { unsupported } from "../../failure.ts";
import { ownScratch } from "../../memory/buffers.ts";
import type { Pending } from "../../pending.ts";
import type { CallTable, Library, ParameterType } from "../../signature.ts";
import { int, type Struct, size } from "../../struct.ts";
import type { Words } from "../../words.ts";
import { DATA_TYPES } from "../elements.ts";
import { MISSING_FROM_CUFFT } from "../missing.ts";
import type { Access } from "../operand.ts";
import {
  afterDevice,
  alignIt,
  compute,
  notAligned,
  Refusal,
  reportUnrefused,
  requireNonNull,
  routine,
  tooSmall,
  unknownValue,
  versionProperty,
} from "../routine.ts";
import { watchForLoop } from "./batching.ts";
import { type Embedding, type Layout, layoutOf } from "./layout.ts";
import { type Design, design, plansOf, STATUS, type TransformType, TYPES } from "./plans.ts";
import { type Signals, Transform } from "./transform.ts";
import { sharedWorkArea, workBytes } from "./work-areas.ts";

const VERSION = [12, 0, 0];
const DIRECTION = { forward: -1, inverse: 1 };

/** The parameters that describe a transform, and how to read them. */
interface Signature {
  types: ("int" | "long" | "pointer")[];
  read(call: Call, ...values: number[]): Design;
}

function many(integer: "int" | "long", element: Struct<number>): Signature {
  return {
    types: ["int", "pointer", "pointer", integer, integer, "pointer", integer, integer, "int", integer],
    read(call, rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch) {
      if (rank < 1 || rank > 3) throw new Refusal(STATUS.INVALID_VALUE, unknownValue("rank", rank));
      const lengths = call.getAll(element, n, rank);
      if (inembed === 0 && onembed === 0) return design(lengths, type, batch);
      requireNonNull(STATUS.INVALID_VALUE, { inembed, onembed });
      // The outermost extent affects no address, and a single dimension has no other.
      const embedding = (embed: number, stride: number, distance: number): Embedding => ({
        embed: rank === 1 ? lengths : call.getAll(element, embed, rank),
        stride,
        distance,
      });
      return design(lengths, type, batch, embedding(inembed, istride, idist), embedding(onembed, ostride, odist));
    },
  };
}

const SIGNATURES: Record<string, Signature> = {
  "1d": { types: ["int", "int", "int"], read: (_, nx, type, batch) => design([nx], type, batch) },
  "2d": { types: ["int", "int", "int"], read: (_, nx, ny, type) => design([nx, ny], type, 1) },
  "3d": { types: ["int", "int", "int", "int"], read: (_, nx, ny, nz, type) => design([nx, ny, nz], type, 1) },
  Many: many("int", int),
  Many64: many("long", size),
};

function putSize(call: Call, planned: Design, workSize: number): Design {
  requireNonNull(STATUS.INVALID_VALUE, { workSize });
  call.put(size, workSize, workBytes(planned));
  return planned;
}

/** A handle is planned once. */
function make(call: Call, handle: number, read: () => Design): void {
  const plan = plansOf(call).get(handle);
  if (plan.design) throw new Refusal(STATUS.INVALID_PLAN, madeAlready, makeAnother);
  plan.design = read();
  if (plan.design.shape.lengths.includes(0)) reportUnrefused(call, "error", tooSmall("n", 0, 1));
  const bytes = workBytes(plan.design);
  if (bytes === 0 || !plan.allocatesItself) return;
  plan.ownArea = ownScratch(call, "workArea", bytes);
  plan.workArea = plan.ownArea.address;
}

function estimate(call: Call, handle: number, read: () => Design): void {
  plansOf(call).get(handle);
  read();
}

function destroy(call: Call, handle: number): Pending {
  const { ownArea } = plansOf(call).get(handle);
  plansOf(call).destroy(handle);
  return afterDevice(call, () => ownArea && call.runtime.gpu.memory.free(ownArea, call.origin()));
}

function planningCalls(suffix: string, { types, read }: Signature): CallTable {
  const variadic = (all: ParameterType[], run: (call: Call, values: number[]) => void): CallTable[string] =>
    routine(all, (call, ...values) => run(call, values as number[]));
  const sized = (call: Call, values: number[]): Design => putSize(call, read(call, ...values), values[types.length]);
  const onHandle = (use: typeof make): CallTable[string] =>
    variadic(["int", ...types, "pointer"], (call, [handle, ...values]) => use(call, handle, () => sized(call, values)));
  return {
    [`cufftPlan${suffix}`]: variadic(["pointer", ...types], (call, [plan, ...values]) => {
      call.requireContext();
      requireNonNull(STATUS.INVALID_VALUE, { plan });
      const [planned, handle] = [read(call, ...values), plansOf(call).add()];
      make(call, handle, () => planned);
      call.put(int, plan, handle);
    }),
    [`cufftMakePlan${suffix}`]: onHandle(make),
    [`cufftGetSize${suffix}`]: onHandle(estimate),
    [`cufftEstimate${suffix}`]: variadic([...types, "pointer"], (call, values) => void sized(call, values)),
  };
}

function designOf(call: Call, handle: number): Design {
  const planned = plansOf(call).get(handle).design;
  if (!planned) throw new Refusal(STATUS.INVALID_PLAN, planNotMade);
  return planned;
}

/** Single signals with gaps between their elements, or rows with gaps between them, are described exactly. */
function gapsIn({
  rows,
  rowLength,
  stride,
  distance,
  span,
  count,
}: Layout): { width: number; pitch: number } | undefined {
  const pitch = stride > 1 ? stride : (rows[1] ?? distance);
  const width = stride > 1 ? 1 : rowLength;
  return span > count && span === (count / width - 1) * pitch + width ? { width, pitch } : undefined;
}

function execute(call: Call, type: TransformType, handle: number, from: number, to: number, direction: number): void {
  const planned = designOf(call, handle);
  if (planned.type !== type) {
    call.report({
      rule: "api-error",
      severity: "error",
      ...wrongPlanType(call.name, planned.type.name, type.name),
    });
    return;
  }
  if (Math.abs(direction) !== 1) throw new Refusal(STATUS.INVALID_VALUE, unknownValue("direction", direction));
  const { shape } = planned;
  const { stream, workArea } = plansOf(call).get(handle);
  const [alignment, bytes] = [Math.max(type.input.bytes, type.output.bytes), workBytes(planned)];
  for (const [name, address] of Object.entries({ idata: from, odata: to }))
    if (address % alignment !== 0)
      throw new Refusal(STATUS.INVALID_VALUE, notAligned(name, alignment), alignIt(alignment));
  requireNonNull(STATUS.EXEC_FAILED, { odata: to });
  if (bytes > 0 && workArea === 0) throw new Refusal(STATUS.NO_WORKSPACE, noWorkArea);
  if (shape.lengths.includes(0)) return;
  const layouts = { input: layoutOf(shape, "input", from === to), output: layoutOf(shape, "output", from === to) };
  if (layouts.output.count > layouts.output.span) reportUnrefused(call, "error", outputsOverlap(layouts.output));
  watchForLoop(call, shape, from);
  compute(call, stream, (operands) => {
    const open = (side: keyof typeof layouts, access: Access, name: string, address: number): Signals => {
      const layout = layouts[side];
      const stride = gapsIn(layout);
      const hasUnknownGaps = !stride && layout.span > layout.count;
      const operand = { name, address, type: type[side], count: layout.span, stride, hasUnknownGaps };
      return { layout, values: operands.open(access, operand) };
    };
    const input = open("input", "read", "idata", from);
    if (type.kind === "toReal" && from !== to) operands.buffers.spoilLast();
    const output = open("output", "write", "odata", to);
    if (bytes > 0) {
      operands.requireAligned("workArea", workArea, alignment);
      operands.buffers.scratch({ name: "workArea", address: workArea, bytes, remark: sharedWorkArea, isSure: true });
    }
    if (from !== to && [input, output].every(({ layout }) => layout.span <= layout.count || gapsIn(layout)))
      operands.buffers.requireApart(false);
    planned.transform ??= new Transform(shape);
    planned.transform.run(input, output, direction === DIRECTION.inverse);
  });
}

const IMPLIED_DIRECTION = { complex: undefined, fromReal: DIRECTION.forward, toReal: DIRECTION.inverse };

/** Without a type, that of the plan. */
function executingCall(fixed?: TransformType): CallTable[string] {
  return routine(["int", "pointer", "pointer", "int"], (call, handle, from, to, direction) => {
    const type = fixed ?? designOf(call, handle).type;
    execute(call, type, handle, from, to, IMPLIED_DIRECTION[type.kind] ?? direction);
  });
}

/** The extended interface names the types of input and output, after each one's embedding. */
function typedPlanningCall(use: typeof make): CallTable[string] {
  const side = ["pointer", "long", "long", "int"] as const;
  return routine(["int", "int", "pointer", ...side, ...side, "long", "pointer"], (call, handle, rank, n, ...rest) => {
    const [inembed, istride, idist, from, onembed, ostride, odist, to, batch, bytes] = rest;
    const type = TYPES.find(({ input, output }) => input === DATA_TYPES[from] && output === DATA_TYPES[to]);
    if (!type) throw unsupported(`${call.name} (cudaDataType ${from} → ${to})`);
    const embeddings = [inembed, istride, idist, onembed, ostride, odist];
    use(call, handle, () =>
      putSize(call, SIGNATURES.Many64.read(call, rank, n, ...embeddings, type.code, batch), bytes),
    );
  });
}

export const cufft: Library = {
  name: "cufft",
  versions: [11, 12],
  calls: Object.assign(
    {
      cufftCreate: routine(["pointer"], (call, handle) => call.put(int, handle, plansOf(call).add())),
      cufftDestroy: routine(["int"], destroy),
      cufftSetStream: routine(["int", "pointer"], (call, handle, stream) => {
        plansOf(call).get(handle).stream = stream;
      }),
      cufftGetSize: routine(
        ["int", "pointer"],
        (call, handle, bytes) => void putSize(call, designOf(call, handle), bytes),
      ),
      cufftXtMakePlanMany: typedPlanningCall(make),
      cufftXtGetSizeMany: typedPlanningCall(estimate),
      cufftXtExec: executingCall(),
      cufftSetWorkArea: routine(["int", "pointer"], (call, handle, address) => {
        plansOf(call).get(handle).workArea = address;
      }),
      cufftSetAutoAllocation: routine(["int", "int"], (call, handle, isOn) => {
        plansOf(call).get(handle).allocatesItself = isOn !== 0;
      }),
      cufftGetVersion: routine(["pointer"], (call, version) => call.put(int, version, VERSION[0] * 1000)),
      cufftGetProperty: versionProperty(VERSION, STATUS.INVALID_TYPE),
    },
    ...Object.entries(SIGNATURES).map(([suffix, signature]) => planningCalls(suffix, signature)),
    ...TYPES.map((type) => ({ [`cufftExec${type.name}`]: executingCall(type) })),
  ),
  missing: MISSING_FROM_CUFFT,
  statusOf: () => STATUS.EXEC_FAILED.code,
};

const planNotMade: Text = {
  en: "the plan was created, but no `cufftMakePlan…` call has given it a size",
  zh: "这个 plan 已创建，但还没有用 `cufftMakePlan…` 指定大小",
};

const madeAlready: Text = {
  en: "the plan has been given a size already, and keeps it",
  zh: "这个 plan 已经指定过大小，不会再改变",
};
const makeAnother: Text = {
  en: "destroy it, and create another for the new size",
  zh: "先销毁它，再为新的大小创建一个 plan",
};

const noWorkArea: Text = {
  en: "the plan needs a work area, and has none from `cufftSetWorkArea`",
  zh: "这个 plan 需要工作区，但没有通过 `cufftSetWorkArea` 提供",
};

const outputsOverlap = ({ count, span }: Layout): Text => ({
  en: `the plan's \`onembed\`, \`ostride\` and \`odist\` put ${grouped(count)} results in ${grouped(span)} places`,
  zh: `按 plan 的 \`onembed\`、\`ostride\` 和 \`odist\`，${grouped(count)} 个结果只有 ${grouped(span)} 个位置可放`,
});

const wrongPlanType = (call: string, planned: string, executed: string): Words => ({
  message: {
    en: `\`${call}\` is given a plan made for CUFFT_${planned}`,
    zh: `传给 \`${call}\` 的 plan 是按 CUFFT_${planned} 创建的`,
  },
  notes: [{ en: "cuFFT returns success all the same.", zh: "cuFFT 仍然会返回成功。" }],
  fixes: [
    {
      message: {
        en: `make a plan with CUFFT_${executed} for this call; a real transform needs one plan for each direction`,
        zh: `为这次调用创建一个 CUFFT_${executed} 的 plan；实数变换的正、逆两个方向各需要一个 plan`,
      },
    },
  ],
});
