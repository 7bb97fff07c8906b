import { functionAddressOf, SHARED_ADDRESS } from "../../machine/abi.ts";
import type { FunctionBody, Operand, PtxType, Variable } from "../../ptx/module.ts";
import { isSigned, sizeOfType } from "../../ptx/types.ts";
import { alignUp } from "../../wasm/struct.ts";
import type { Register, Source } from "../ir.ts";
import { kindOf } from "../operations/operation.ts";
import { layOutParameters, Unsupported } from "./kernel-scope.ts";
import { readSpecial } from "./specials.ts";
import { constantOf, IrWriter, long, word } from "./writer.ts";

/** Turns the operands of one function into registers and constants. */
export class Operands extends IrWriter {
  localBytes = 0;
  private types = new Map<string, PtxType>();
  private readonly named = new Map<string, Register>();
  private readonly variables = new Map<string, Variable>();
  private readonly localOffsets = new Map<Variable, number>();
  private readonly parameterWords = new Map<Variable, Register[]>();

  declare({ registers, variables }: FunctionBody): void {
    const { parameters, results } = this.linked.declared;
    this.types = new Map([...registers, ["%carry", "pred"]]);
    for (const variable of [...parameters, ...results, ...variables]) this.variables.set(variable.name, variable);
  }

  declareRegister(type: PtxType): string {
    const name = `%made${this.types.size}`;
    this.types.set(name, type);
    return name;
  }

  typeOf(register: string): PtxType | undefined {
    return this.types.get(register);
  }

  variable(name: string): Variable | undefined {
    return this.variables.get(name) ?? this.scope.program.variable(name, this.linked.module)?.declared;
  }

  register(name: string): Register {
    const type = this.types.get(name);
    if (!type || sizeOfType(type) > 8) throw new Unsupported(`${this.instruction} on ${type ? `.${type}` : name}`);
    const register = this.named.get(name) ?? this.fresh(kindOf(type));
    this.named.set(name, register);
    return register;
  }

  /** An operand at its own width; a literal is encoded as `type`. */
  readRaw(operand: Operand, type: PtxType): Source {
    switch (operand.kind) {
      case "register": {
        const source = { register: this.register(operand.name) };
        return operand.negated ? this.compute("not.pred", source) : source;
      }
      case "integer":
      case "float":
        return constantOf(operand, type);
      case "special":
        return readSpecial(this, operand.name);
      case "symbol":
        return this.displace(this.addressOf(operand.name), operand.offset);
      default:
        throw new Unsupported(`${this.instruction} with a ${operand.kind} operand`);
    }
  }

  read(operand: Operand, type: PtxType): Source {
    return this.resize(this.readRaw(operand, type), kindOf(type), false);
  }

  /** The register for a result of `type`, and what extends it afterwards where the destination is wider. */
  destination(operand: Operand, type: PtxType, extended = false): { register: Register; finish(): void } {
    if (operand.kind !== "register") return { register: this.fresh(kindOf(type)), finish: () => {} };
    const register = this.register(operand.name);
    const [bytes, wanted] = [sizeOfType(type), sizeOfType(this.types.get(operand.name) ?? type)];
    const needsExtending = !extended && bytes < Math.min(wanted, 4);
    if (this.kinds[register] === kindOf(type) && !needsExtending) return { register, finish: () => {} };
    const narrow = this.fresh(kindOf(type));
    const sign = isSigned(type) ? "s" : "u";
    const finish = (): void => {
      const value = { register: narrow };
      const whole = needsExtending ? this.compute(`cvt.${sign}32.${sign}${bytes * 8}`, value) : value;
      this.move(register, this.resize(whole, this.kinds[register], isSigned(type)));
    };
    return { register: narrow, finish };
  }

  write(operand: Operand, value: Source, signed = false): void {
    if (operand.kind !== "register") return;
    const register = this.register(operand.name);
    this.move(register, this.resize(value, this.kinds[register], signed));
  }

  displace(address: Source, offset: number): Source {
    if (offset === 0) return address;
    if ("constant" in address) return { ...address, constant: address.constant + BigInt(offset) };
    return this.compute("add.s64", address, long(offset));
  }

  /** Where a kernel's parameter lies among its parameters. */
  parameterOffset(variable: Variable | undefined): number | undefined {
    const { isKernel, parameters } = this.linked.declared;
    const index = variable && isKernel ? parameters.indexOf(variable) : -1;
    return index < 0 ? undefined : layOutParameters(parameters)[index].offset;
  }

  /** A call's parameter or result is held in registers, a word each. */
  wordsOf(variable: Variable): Register[] {
    const words =
      this.parameterWords.get(variable) ??
      Array.from({ length: Math.ceil(variable.bytes / 4) }, () => this.fresh("b32"));
    this.parameterWords.set(variable, words);
    return words;
  }

  localOffset(variable: Variable): number {
    const offset = this.localOffsets.get(variable) ?? this.localBytes;
    this.localOffsets.set(variable, offset);
    this.localBytes = Math.max(this.localBytes, alignUp(offset + variable.bytes, 16));
    return offset;
  }

  sharedAddress(number: number): Source {
    if (number >= SHARED_ADDRESS.variables) throw new Unsupported(`over ${SHARED_ADDRESS.variables} shared variables`);
    return { ...word(this.scope.shared[number].address), root: `shared ${number}` };
  }

  /** A variable's address in its own state space, or a function's. */
  private addressOf(name: string): Source {
    const { program } = this.scope;
    const variable = this.variable(name);
    const parameterOffset = this.parameterOffset(variable);
    if (variable && parameterOffset !== undefined) {
      const home = { space: "parameter", offset: parameterOffset, bytes: variable.bytes } as const;
      return this.displace(this.produce({ op: "special", name: "parameters", home }, "b64"), parameterOffset);
    }
    if (variable?.space === "shared") {
      const ofModule = this.variables.size + (program.variable(name, this.linked.module)?.index ?? 0);
      const rank = this.variables.has(name) ? [...this.variables.keys()].indexOf(name) : ofModule;
      return this.sharedAddress(this.scope.sharedNumber(variable, rank));
    }
    if (variable?.space === "local" || variable?.space === "param") {
      return this.produce({ op: "localObject", offset: this.localOffset(variable), bytes: variable.bytes }, "b64");
    }
    const global = program.variable(name, this.linked.module);
    if (global) {
      return this.produce(
        { op: "symbol", slot: this.scope.symbolSlot(global), root: `variable ${global.index}` },
        "b64",
      );
    }
    const target = program.function(name, this.linked.module);
    if (!target) throw new Unsupported(`the undefined symbol ${name}`);
    return long(functionAddressOf(target.index));
  }
}
