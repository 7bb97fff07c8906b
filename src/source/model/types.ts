/** C++ types with the sizes and layouts that nvcc gives them on 64-bit Linux. */
import type { Span } from "../reading/token.ts";

export interface IntegerType {
  kind: "integer";
  name: string;
  size: number;
  signed: boolean;
}

export interface FloatType {
  kind: "float";
  name: string;
  size: number;
}

export interface PointerType {
  kind: "pointer";
  to: Type;
}

export interface ArrayType {
  kind: "array";
  of: Type;
  length?: number;
}

export interface Field {
  name: string;
  type: Type;
  offset: number;
  span?: Span;
}

export interface RecordType {
  kind: "record";
  name: string;
  fields: Field[];
  /** Only nominal unless the layout is `exact`. */
  size: number;
  alignment: number;
  exact: boolean;
  /** A `vector` is one of CUDA's, such as `float4`; a `container` is `std::vector` or one like it. */
  family: "user" | "array" | "vector" | "dim3" | "container";
}

/** `void`, or a type of which only the name is known. */
export interface OpaqueType {
  kind: "opaque";
  name: string;
  /** For one of CUB's collectives: the block that it was declared for. */
  blockShape?: readonly number[];
}

export type Type = IntegerType | FloatType | PointerType | ArrayType | RecordType | OpaqueType;

const POINTER_BYTES = 8;
/** The room given to a value of unknown size, so that its neighbours still have addresses. */
export const NOMINAL_BYTES = 64;

export const UNKNOWN_TYPE: OpaqueType = { kind: "opaque", name: "?" };
export const VOID: OpaqueType = { kind: "opaque", name: "void" };

export const pointerTo = (to: Type): PointerType => ({ kind: "pointer", to });

export function sizeOf(type: Type): number | undefined {
  switch (type.kind) {
    case "pointer":
      return POINTER_BYTES;
    case "array": {
      const element = sizeOf(type.of);
      return element === undefined || type.length === undefined ? undefined : element * type.length;
    }
    case "record":
      return type.exact ? type.size : undefined;
    case "opaque":
      return undefined;
    default:
      return type.size;
  }
}

export function storageOf(type: Type): number {
  if (type.kind === "record") return type.size;
  return sizeOf(type) ?? NOMINAL_BYTES;
}

export function alignmentOf(type: Type): number {
  if (type.kind === "array") return alignmentOf(type.of);
  return type.kind === "record" ? type.alignment : (sizeOf(type) ?? POINTER_BYTES);
}

export function nameOf(type: Type): string {
  if (type.kind === "pointer") return `${nameOf(type.to)}*`;
  return type.kind === "array" ? `${nameOf(type.of)}[${type.length ?? ""}]` : type.name;
}

export function fieldOf({ fields }: RecordType, name: string): Field | undefined {
  let at = fields.length - 1;
  while (at >= 0 && fields[at].name !== name) at--;
  return at < 0 ? undefined : fields[at];
}

export const roundUp = (bytes: number, multiple: number): number => Math.ceil(bytes / multiple) * multiple;

export interface Member extends Omit<Field, "offset"> {
  alignment?: number;
}

export interface LayoutOptions {
  union?: boolean;
  /** From `__align__`. */
  alignment?: number;
  /** From `#pragma pack`. */
  packing?: number;
}

/** Places the members; those of a nameless member (an anonymous union, a base class) become the record's own. */
export function layOut(
  members: readonly Member[],
  options: LayoutOptions = {},
): Omit<RecordType, "kind" | "name" | "family"> {
  const fields: Field[] = [];
  let end = 0;
  let alignment = options.alignment ?? 1;
  for (const { name, type, span, alignment: asked = 1 } of members) {
    const own = Math.max(asked, Math.min(alignmentOf(type), options.packing ?? Number.POSITIVE_INFINITY));
    const offset = options.union ? 0 : roundUp(end, own);
    if (name === "" && type.kind === "record")
      fields.push(...type.fields.map((field) => ({ ...field, offset: offset + field.offset })));
    else fields.push({ name, type, offset, span });
    end = Math.max(end, offset + storageOf(type));
    alignment = Math.max(alignment, own);
  }
  const exact = members.every(({ type }) => sizeOf(type) !== undefined);
  return { fields, size: roundUp(Math.max(end, 1), alignment), alignment, exact };
}
