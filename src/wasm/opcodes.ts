/** The part of WebAssembly's instruction set that is in use: each instruction's encoding and type. */

export type ValueType = "i32" | "i64" | "f32" | "f64" | "v128";
/** A statement gives `none`. */
export type ResultType = ValueType | "none";

/** What follows an opcode in the binary format. */
export type Encoding =
  | ("plain" | "sequence" | "integer" | "lane" | "bytes" | "memory")
  | ("local" | "global" | "call" | "open" | "end" | "branch" | "table");

export interface Opcode {
  name: string;
  prefix: number;
  code: number;
  encoding: Encoding;
  /** Without the address, if it reaches memory. */
  takes: ValueType[];
  gives: ResultType;
  /** How many bytes of memory it reaches. */
  width: number;
}

/** Instructions of one type with consecutive codes: the first code, their names, and `operands>result`. */
type Row = [code: number, shape: string, names: string, signature: string, extra?: Encoding | number];

const ORDERINGS = "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u";
const FLOAT_ORDERINGS = "eq ne lt gt le ge";
const INTEGER_BINARY = "add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u";
const FLOAT_UNARY = "abs neg ceil floor trunc nearest sqrt";

const CORE: Row[] = [
  [0x28, "i32", "load", ">i32", 4],
  [0x29, "i64", "load", ">i64", 8],
  [0x2c, "i32", "load8_s load8_u", ">i32", 1],
  [0x2e, "i32", "load16_s load16_u", ">i32", 2],
  [0x36, "i32", "store", "i32>none", 4],
  [0x37, "i64", "store", "i64>none", 8],
  [0x3a, "i32", "store8", "i32>none", 1],
  [0x3b, "i32", "store16", "i32>none", 2],
  [0x41, "i32", "const", ">i32", "integer"],
  [0x42, "i64", "const", ">i64", "integer"],
  [0x43, "f32", "const", ">f32", "bytes"],
  [0x44, "f64", "const", ">f64", "bytes"],
  [0x45, "i32", "eqz", "i32>i32"],
  [0x46, "i32", ORDERINGS, "i32 i32>i32"],
  [0x50, "i64", "eqz", "i64>i32"],
  [0x51, "i64", ORDERINGS, "i64 i64>i32"],
  [0x5b, "f32", FLOAT_ORDERINGS, "f32 f32>i32"],
  [0x61, "f64", FLOAT_ORDERINGS, "f64 f64>i32"],
  [0x67, "i32", "clz ctz popcnt", "i32>i32"],
  [0x6a, "i32", INTEGER_BINARY, "i32 i32>i32"],
  [0x79, "i64", "clz ctz popcnt", "i64>i64"],
  [0x7c, "i64", INTEGER_BINARY, "i64 i64>i64"],
  [0x8b, "f32", FLOAT_UNARY, "f32>f32"],
  [0x92, "f32", "add sub mul div", "f32 f32>f32"],
  [0x99, "f64", FLOAT_UNARY, "f64>f64"],
  [0xa0, "f64", "add sub mul div", "f64 f64>f64"],
  [0xa7, "i32", "wrap_i64", "i64>i32"],
  [0xac, "i64", "extend_i32_s extend_i32_u", "i32>i64"],
  [0xb2, "f32", "convert_i32_s convert_i32_u", "i32>f32"],
  [0xb4, "f32", "convert_i64_s convert_i64_u", "i64>f32"],
  [0xb6, "f32", "demote_f64", "f64>f32"],
  [0xb7, "f64", "convert_i32_s convert_i32_u", "i32>f64"],
  [0xb9, "f64", "convert_i64_s convert_i64_u", "i64>f64"],
  [0xbb, "f64", "promote_f32", "f32>f64"],
  [0xbc, "i32", "reinterpret_f32", "f32>i32"],
  [0xbd, "i64", "reinterpret_f64", "f64>i64"],
  [0xbe, "f32", "reinterpret_i32", "i32>f32"],
  [0xbf, "f64", "reinterpret_i64", "i64>f64"],
];

const SATURATING: Row[] = [
  [0, "i32", "trunc_sat_f32_s trunc_sat_f32_u", "f32>i32"],
  [2, "i32", "trunc_sat_f64_s trunc_sat_f64_u", "f64>i32"],
  [4, "i64", "trunc_sat_f32_s trunc_sat_f32_u", "f32>i64"],
  [6, "i64", "trunc_sat_f64_s trunc_sat_f64_u", "f64>i64"],
];

const [UNARY, BINARY, TERNARY] = ["v128>v128", "v128 v128>v128", "v128 v128 v128>v128"];

const SIMD: Row[] = [
  [0x00, "v128", "load", ">v128", 16],
  [0x09, "v128", "load32_splat", ">v128", 4],
  [0x0a, "v128", "load64_splat", ">v128", 8],
  [0x0b, "v128", "store", "v128>none", 16],
  [0x0c, "v128", "const", ">v128", "bytes"],
  [0x0d, "i8x16", "shuffle", BINARY, "bytes"],
  [0x0e, "i8x16", "swizzle", BINARY],
  [0x11, "i32x4", "splat", "i32>v128"],
  [0x12, "i64x2", "splat", "i64>v128"],
  [0x13, "f32x4", "splat", "f32>v128"],
  [0x14, "f64x2", "splat", "f64>v128"],
  [0x1b, "i32x4", "extract_lane", "v128>i32", "lane"],
  [0x1c, "i32x4", "replace_lane", "v128 i32>v128", "lane"],
  [0x1d, "i64x2", "extract_lane", "v128>i64", "lane"],
  [0x1e, "i64x2", "replace_lane", "v128 i64>v128", "lane"],
  [0x1f, "f32x4", "extract_lane", "v128>f32", "lane"],
  [0x20, "f32x4", "replace_lane", "v128 f32>v128", "lane"],
  [0x21, "f64x2", "extract_lane", "v128>f64", "lane"],
  [0x22, "f64x2", "replace_lane", "v128 f64>v128", "lane"],
  [0x2d, "i16x8", "eq", BINARY],
  [0x37, "i32x4", ORDERINGS, BINARY],
  [0x41, "f32x4", FLOAT_ORDERINGS, BINARY],
  [0x47, "f64x2", FLOAT_ORDERINGS, BINARY],
  [0x4d, "v128", "not", UNARY],
  [0x4e, "v128", "and andnot or xor", BINARY],
  [0x52, "v128", "bitselect", TERNARY],
  [0x53, "v128", "any_true", "v128>i32"],
  [0x5e, "f32x4", "demote_f64x2_zero", UNARY],
  [0x5f, "f64x2", "promote_low_f32x4", UNARY],
  [0x62, "i8x16", "popcnt", UNARY],
  [0x64, "i8x16", "bitmask", "v128>i32"],
  [0x65, "i8x16", "narrow_i16x8_s narrow_i16x8_u", BINARY],
  [0x67, "f32x4", "ceil floor trunc nearest", UNARY],
  [0x74, "f64x2", "ceil floor", UNARY],
  [0x7a, "f64x2", "trunc", UNARY],
  [0x7d, "i16x8", "extadd_pairwise_i8x16_u", UNARY],
  [0x7f, "i32x4", "extadd_pairwise_i16x8_u", UNARY],
  [0x86, "i16x8", "narrow_i32x4_u", BINARY],
  [0x89, "i16x8", "extend_low_i8x16_u", UNARY],
  [0x94, "f64x2", "nearest", UNARY],
  [0xa0, "i32x4", "abs neg", UNARY],
  [0xa3, "i32x4", "all_true bitmask", "v128>i32"],
  [0xa9, "i32x4", "extend_low_i16x8_u", UNARY],
  [0xab, "i32x4", "shl shr_s shr_u", "v128 i32>v128"],
  [0xae, "i32x4", "add", BINARY],
  [0xb1, "i32x4", "sub", BINARY],
  [0xb5, "i32x4", "mul min_s min_u max_s max_u", BINARY],
  [0xc0, "i64x2", "abs neg", UNARY],
  [0xc3, "i64x2", "all_true bitmask", "v128>i32"],
  [0xc7, "i64x2", "extend_low_i32x4_s extend_high_i32x4_s extend_low_i32x4_u extend_high_i32x4_u", UNARY],
  [0xcb, "i64x2", "shl shr_s shr_u", "v128 i32>v128"],
  [0xce, "i64x2", "add", BINARY],
  [0xd1, "i64x2", "sub", BINARY],
  [0xd5, "i64x2", "mul eq ne lt_s gt_s le_s ge_s", BINARY],
  [0xdc, "i64x2", "extmul_low_i32x4_s extmul_high_i32x4_s extmul_low_i32x4_u extmul_high_i32x4_u", BINARY],
  [0xe0, "f32x4", "abs neg", UNARY],
  [0xe3, "f32x4", "sqrt", UNARY],
  [0xe4, "f32x4", "add sub mul div min max pmin pmax", BINARY],
  [0xec, "f64x2", "abs neg", UNARY],
  [0xef, "f64x2", "sqrt", UNARY],
  [0xf0, "f64x2", "add sub mul div min max pmin pmax", BINARY],
  [0xf8, "i32x4", "trunc_sat_f32x4_s trunc_sat_f32x4_u", UNARY],
  [0xfa, "f32x4", "convert_i32x4_s convert_i32x4_u", UNARY],
  [0xfc, "i32x4", "trunc_sat_f64x2_s_zero trunc_sat_f64x2_u_zero", UNARY],
  [0xfe, "f64x2", "convert_low_i32x4_s convert_low_i32x4_u", UNARY],
  [0x101, "i32x4", "relaxed_trunc_f32x4_s", UNARY],
  [0x105, "f32x4", "relaxed_madd", TERNARY],
  [0x107, "f64x2", "relaxed_madd", TERNARY],
  [0x10b, "i32x4", "relaxed_laneselect", TERNARY],
];

const ATOMIC: Row[] = [
  [0x10, "i32", "atomic.load", ">i32", 4],
  [0x17, "i32", "atomic.store", "i32>none", 4],
  [0x19, "i32", "atomic.store8", "i32>none", 1],
  [0x1e, "i32", "atomic.rmw.add", "i32>i32", 4],
  [0x35, "i32", "atomic.rmw8.or_u", "i32>i32", 1],
  [0x41, "i32", "atomic.rmw.xchg", "i32>i32", 4],
  [0x43, "i32", "atomic.rmw8.xchg_u", "i32>i32", 1],
  [0x48, "i32", "atomic.rmw.cmpxchg", "i32 i32>i32", 4],
  [0x49, "i64", "atomic.rmw.cmpxchg", "i64 i64>i64", 8],
  [0x4b, "i32", "atomic.rmw16.cmpxchg_u", "i32 i32>i32", 2],
];

export const OPCODES = new Map<string, Opcode>();

function enter(prefix: number, rows: Row[]): void {
  for (const row of rows) {
    const [operands, result] = row[3].split(">");
    const takes = (operands ? operands.split(" ") : []) as ValueType[];
    const extra = row[4] ?? "plain";
    const encoding = typeof extra === "number" ? "memory" : extra;
    const width = typeof extra === "number" ? extra : 0;
    row[2].split(" ").forEach((operation, index) => {
      const name = `${row[1]}.${operation}`;
      OPCODES.set(name, { name, prefix, code: row[0] + index, encoding, takes, gives: result as ResultType, width });
    });
  }
}

enter(0, CORE);
enter(0xfc, SATURATING);
enter(0xfd, SIMD);
enter(0xfe, ATOMIC);

export function opcode(name: string): Opcode {
  const found = OPCODES.get(name);
  if (!found) throw new Error(`no instruction ${name}`);
  return found;
}

const generic = (name: string, code: number, encoding: Encoding = "plain"): Opcode => ({
  name,
  prefix: 0,
  code,
  encoding,
  takes: [],
  gives: "none",
  width: 0,
});

/** Instructions whose types depend on where they stand. A `sequence` is only its operands, in order. */
export const GENERIC = {
  sequence: generic("sequence", -1, "sequence"),
  unreachable: generic("unreachable", 0x00),
  block: generic("block", 0x02, "open"),
  loop: generic("loop", 0x03, "open"),
  if: generic("if", 0x04, "open"),
  else: generic("else", 0x05),
  end: generic("end", 0x0b, "end"),
  br: generic("br", 0x0c, "branch"),
  brIf: generic("br_if", 0x0d, "branch"),
  brTable: generic("br_table", 0x0e, "table"),
  return: generic("return", 0x0f),
  call: generic("call", 0x10, "call"),
  drop: generic("drop", 0x1a),
  select: generic("select", 0x1b),
  localGet: generic("local.get", 0x20, "local"),
  localSet: generic("local.set", 0x21, "local"),
  globalGet: generic("global.get", 0x23, "global"),
};
