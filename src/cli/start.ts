#!/usr/bin/env node
// The build makes program.js of main.ts.
import { runProgram } from "../cache/run-program.ts";

const [, , command = ""] = process.argv;
const { saveBytecode } = runProgram(new URL("program.js", import.meta.url), /^[a-z]+$/.test(command) ? command : "");
process.once("exit", () => saveBytecode());
