// The build makes worker-program.js of gpu-worker.ts. A worker is ended from outside, so it saves as it goes.
import { createRequire } from "node:module";
import { workerData } from "node:worker_threads";
import { runProgram } from "../cache/run-program.ts";
import { Bell } from "../engine/bell.ts";
import type * as Program from "./gpu-worker.ts";

const SLOW_TO_LOAD = ["koffi", "node:zlib"];

// Bytecode is bound to V8's flags: Node's own to the usual ones, and this program's to those that are set with the GPU.
for (const name of SLOW_TO_LOAD) createRequire(import.meta.url)(name);
new Bell(workerData.bell).listen("requests", 0, Number.POSITIVE_INFINITY);
const { entry, saveBytecode } = runProgram<typeof Program>(new URL("worker-program.js", import.meta.url), "");
saveBytecode();
entry.serve(saveBytecode);
