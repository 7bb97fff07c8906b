#!/usr/bin/env node
// `drywarp-nvcc` is `drywarp nvcc` in one word, for build systems that want the path of a compiler.
import { runProgram } from "../cache/run-program.ts";

process.argv.splice(2, 0, "nvcc");
const { saveBytecode } = runProgram(new URL("program.js", import.meta.url), "nvcc");
process.once("exit", () => saveBytecode());
