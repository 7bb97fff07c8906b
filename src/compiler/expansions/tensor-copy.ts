/** Tensor copies, as loops over the rows that `service.sheet` lays out, and the instructions that edit a tensor map. */

import {
  CHUNK,
  DIMENSION_FIELDS,
  ELEMENT_TYPES,
  type ElementType,
  MAP_FIELDS,
  type MapField,
  REDUCED_TYPES,
  SHEET_WORDS,
  TENSOR_MAP,
} from "../../machine/tensor-map.ts";
import type { Operand } from "../../ptx/module.ts";
import {
  deliver,
  eachWord,
  loadBytes,
  loadWords,
  multicastOf,
  reduceElement,
  storeBytes,
  storeWords,
} from "./chunks.ts";
import { itemsOf, pointerTo, spaceOf } from "./operands.ts";
import { type Expansion, NOTHING, type Piece, ptx, type Template, times } from "./template.ts";

const MAP_WORDS = times(TENSOR_MAP.usedWords, (index) => `mapWord${index}`);

/** Comes before the copy's `issue`: a map goes through a proxy of its own, and is no source of the copy. */
const loadMap = (tensor: Operand): Template => ptx`
  ${pointerTo("map", tensor, "")}
  .reg .b32 ${MAP_WORDS}, mapLow, mapHigh;
  ${times(MAP_WORDS.length / 2, (at) => ptx`ld.v2.b32 {${MAP_WORDS.slice(2 * at, 2 * at + 2)}}, [map + ${8 * at}];`)}
  mov.b64 {mapLow, mapHigh}, map;
  async.useMap mapLow, mapHigh;`;

/**
 * Runs `step` for each `stride` bytes of the box that `[map, {coordinates}]` names. It finds them at `inTensor` and
 * `inTile`, and in `valid` how many bytes from there on lie in the tensor.
 */
function eachPiece(operation: string, tensor: Operand, tile: string, stride: Piece, step: Template): Template {
  const coordinates = tensor.kind === "address" ? (tensor.rest?.flatMap(itemsOf) ?? []) : [];
  return ptx`
    .reg .b32 ${[...SHEET_WORDS]}, sheet, row, at, valid, inTile, flips, word<4>;
    .reg .b64 rowStart, rowStride, inTensor;
    .reg .pred inside, more;
    mov.b32 sheet, 0;
  nextSheet:
    service.sheet.${operation}.${coordinates.length}d {${[...SHEET_WORDS]}}, {${MAP_WORDS}, mapLow, mapHigh, ${tile}, sheet, ${coordinates}};
    setp.eq.b32 more, sheets, 0;
    @more bra boxDone;
    mov.b64 rowStart, {low, high};
    mov.b64 rowStride, {strideLow, strideHigh};
    add.s32 offset, offset, ${tile};
    mov.b32 row, 0;
  nextRow:
    mov.b32 at, 0;
  nextPiece:
    setp.ge.u32 inside, row, firstRow;
    setp.lt.and.u32 inside, row, endRow, inside;
    setp.ge.and.u32 inside, at, firstByte, inside;
    sub.s32 valid, endByte, at;
    selp.b32 valid, valid, 0, inside;
    cvt.u64.u32 inTensor, at;
    add.s64 inTensor, inTensor, rowStart;
    add.s32 inTile, offset, at;
    shr.u32 flips, inTile, 3;
    and.b32 flips, flips, swizzle;
    xor.b32 inTile, inTile, flips;
    ${step}
  pieceDone:
    add.s32 at, at, ${stride};
    setp.lt.u32 more, at, rowBytes;
    @more bra nextPiece;
    add.s64 rowStart, rowStart, rowStride;
    add.s32 offset, offset, pitch;
    add.s32 row, row, 1;
    setp.lt.u32 more, row, rows;
    @more bra nextRow;
    add.s32 sheet, sheet, 1;
    setp.lt.u32 more, sheet, sheets;
    @more bra nextSheet;
  boxDone:`;
}

const SKIP_IF_OUTSIDE = ptx`setp.le.s32 more, valid, 0; @more bra pieceDone;`;

/** Fill is not rounded, so a word is rounded only if it is valid. */
const roundWord = (word: string, index: number): Template =>
  ptx`setp.gt.s32 more, valid, ${4 * index}; @more cvt.rn.tf32.f32 ${word}, ${word};`;

const loadPiece = (space: string): Template => ptx`
    setp.lt.s32 more, valid, ${CHUNK};
    @more bra atEdge;
    ${loadWords(".global", "inTensor")}
    bra loaded;
  atEdge:
    ${eachWord(4, (word) => ptx`mov.b32 ${word}, fill;`)}
    ${loadBytes("inTensor", "valid")}
  loaded:
    setp.eq.b32 more, rounds, 0;
    @more bra rounded;
    ${eachWord(4, roundWord)}
  rounded:
    ${storeWords(space, "inTile")}`;

const STORE_PIECE = ptx`
    ${SKIP_IF_OUTSIDE}
    ${loadWords(".shared", "inTile")}
    setp.lt.s32 more, valid, ${CHUNK};
    @more bra atEdge;
    ${storeWords(".global", "inTensor")}
    bra pieceDone;
  atEdge:
    ${storeBytes("inTensor", "valid")}`;

function reducePiece(operation: string, types: ElementType[]): Template {
  const asType = (type: ElementType, index: number): Template => {
    const [name, bits] = type === "f32" ? [`${operation}.noftz`, type] : [operation, type.replace("ftz.", "")];
    const written = /^(and|or|xor)$/.test(operation) ? bits.replace(/^./, "b") : bits;
    return ptx`
      setp.ne.b32 more, type, ${ELEMENT_TYPES.indexOf(type)};
      @more bra otherType${index};
      ${reduceElement(name, written, ".global", "inTensor", "inTile")}
      bra pieceDone;
    otherType${index}:`;
  };
  return ptx`${SKIP_IF_OUTSIDE} ${types.map(asType)}`;
}

const isTiled = (modifiers: string[]): boolean => !modifiers.some((word) => /^(im2col|tile::|cta_group::2)/.test(word));

function toTensor(operation: string, [tensor, source]: Operand[], stride: Piece, step: Template): Template {
  return ptx`
    ${loadMap(tensor)}
    ${pointerTo("from", source, ".shared")}
    async.issue.bulk;
    ${eachPiece(operation, tensor, "from", stride, step)}
    async.complete.bulk;`;
}

/** `[tile], [map, {coordinates}], [mbarrier]` loads, and `[map, {coordinates}], [tile]` stores. */
const copy: Expansion = ({ modifiers, operands }) => {
  if (!isTiled(modifiers)) return undefined;
  const space = spaceOf(modifiers);
  if (space === ".global") return toTensor("store", operands, CHUNK, STORE_PIECE);
  const [target, tensor, barrier, next] = operands;
  const load = eachPiece("load", tensor, "to", CHUNK, loadPiece(space));
  return ptx`${loadMap(tensor)} ${deliver({ space, target, barrier, blocks: multicastOf(modifiers, next) }, load, "bytes")}`;
};

const reduce: Expansion = ({ modifiers, operands }) => {
  const operation = modifiers.find((word) => word in REDUCED_TYPES) ?? "";
  const types = REDUCED_TYPES[operation];
  return types && isTiled(modifiers) ? toTensor(operation, operands, "unit", reducePiece(operation, types)) : undefined;
};

/** Each field, and its new value as the map holds it. */
type Edits = [field: MapField, value: Piece][];

const whole = (field: MapField) => (): Edits => [[field, "low"]];
const lessOne =
  (field: (index: number) => MapField) =>
  (index: number): Edits => [[field(index), "lowLessOne"]];

const EDITS: Record<string, ((dimension: number, value: Operand) => Edits) | undefined> = {
  global_address: () => [
    [MAP_FIELDS.addressLow, "low"],
    [MAP_FIELDS.addressHigh, "high"],
  ],
  global_stride: (index) => [
    [DIMENSION_FIELDS.strideLow(index), "chunksLow"],
    [DIMENSION_FIELDS.strideHigh(index), "chunksHigh"],
  ],
  /** The two tf32 types come last, and are the two f32 types to the map. */
  elemtype(_, value) {
    const number = value.kind === "integer" ? Number(value.value) : 0;
    const tf32 = number - ELEMENT_TYPES.length;
    return [
      [MAP_FIELDS.type, tf32 < 0 ? number : ELEMENT_TYPES.indexOf("f32") + tf32],
      [MAP_FIELDS.roundsToTf32, Number(tf32 >= 0)],
    ];
  },
  rank: whole(MAP_FIELDS.rank),
  interleave_layout: whole(MAP_FIELDS.interleave),
  swizzle_mode: whole(MAP_FIELDS.swizzle),
  fill_mode: whole(MAP_FIELDS.fillsWithNaN),
  box_dim: lessOne(DIMENSION_FIELDS.box),
  global_dim: lessOne(DIMENSION_FIELDS.size),
  element_stride: lessOne(DIMENSION_FIELDS.step),
};

/** `tensormap.replace.tile.FIELD [map], {dimension,} value`. */
const replace: Expansion = ({ modifiers, operands: [map, ...rest] }) => {
  const [dimension, value] = [rest[0], rest[rest.length - 1]];
  const edits = EDITS[modifiers[2]]?.(dimension.kind === "integer" ? Number(dimension.value) : 0, value);
  const space = spaceOf(modifiers);
  const edit = ([{ word, shift, bits }, part]: Edits[number]): Template => ptx`
    ld${space}.b32 held, [${map} + ${4 * word}];
    bfi.b32 held, ${part}, held, ${shift}, ${bits};
    st${space}.b32 [${map} + ${4 * word}], held;`;
  if (!edits) return undefined;
  return ptx`
    .reg .b64 wide;
    .reg .b32 held, low, high, lowLessOne, chunksLow, chunksHigh;
    ${modifiers.includes("b64") ? "mov.b64" : "cvt.u64.u32"} wide, ${value};
    mov.b64 {low, high}, wide;
    sub.s32 lowLessOne, low, 1;
    shr.u64 wide, wide, ${Math.log2(CHUNK)};
    mov.b64 {chunksLow, chunksHigh}, wide;
    ${edits.map(edit)}`;
};

/** `tensormap.cp_fenceproxy [global], [shared], 128`: the warp meets, and each lane copies a word. */
const publish: Expansion = ({ operands: [target, source] }) => ptx`
  ${pointerTo("to", target, ".global")}
  ${pointerTo("from", source, ".shared")}
  .reg .b32 lane, word;
  mov.u32 lane, %laneid;
  mad.wide.u32 to, lane, 4, to;
  mad.lo.u32 from, lane, 4, from;
  bar.warp.sync 0xffffffff;
  ld.shared.b32 word, [from];
  st.global.b32 [to], word;
  async.releaseMap;
  bar.warp.sync 0xffffffff;`;

const acquire: Expansion = ({ operands: [tensor] }) => ptx`
  ${pointerTo("map", tensor, "")}
  .reg .b32 low, high;
  mov.b64 {low, high}, map;
  async.acquireMap low, high;`;

export const TENSOR_COPIES: Record<string, Expansion> = {
  "cp.async.bulk.tensor": copy,
  "cp.async.bulk.prefetch.tensor": () => NOTHING,
  "cp.reduce.async.bulk.tensor": reduce,
  "tensormap.replace": replace,
  "tensormap.cp_fenceproxy": publish,
  "fence.proxy.tensormap::generic.release": () => ptx`async.releaseMap;`,
  "fence.proxy.tensormap::generic.acquire": acquire,
};
