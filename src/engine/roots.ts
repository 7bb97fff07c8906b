import type { Root } from "../machine/compiled.ts";
import type { AddressSpace, Backed } from "../machine/memory.ts";
import type { LoadedProgram } from "./program.ts";

export function unsignedAt(bytes: Uint8Array, offset: number, length: number): number {
  let value = 0;
  for (let byte = length - 1; byte >= 0; byte--) value = value * 256 + (bytes[offset + byte] ?? 0);
  return value;
}

export const pointerAt = (parameters: Uint8Array, offset: number): number => unsignedAt(parameters, offset, 8);

const PARSED = new Map<Root, { kind: string; number: number }>();

function parse(root: Root): { kind: string; number: number } {
  const [kind, number] = root.split(" ");
  const parsed = { kind, number: Number(number) };
  PARSED.set(root, parsed);
  return parsed;
}

/** The allocation, live or freed, that a root points into in one launch. */
export function allocationAt(
  root: Root,
  parameters: Uint8Array,
  program: LoadedProgram,
  memory: AddressSpace,
): Backed | undefined {
  const { kind, number } = PARSED.get(root) ?? parse(root);
  if (kind === "variable") return program.allocationOf(program.linked.variables[number]);
  return kind === "parameter" ? memory.find(pointerAt(parameters, number)) : undefined;
}
