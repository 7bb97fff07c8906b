// The build makes worker-program.js of gpu-worker.ts. A worker is ended from outside, so it saves as it goes.
import { workerData } from "node:worker_threads";
import { runProgram } from "../cache/run-program.ts";
import { Bell } from "../engine/bell.ts";
import type * as Program from "./gpu-worker.ts";

// Bytecode is bound to V8's flags: Node's own to the usual ones, and this program's to those that are set with the GPU.
new Bell(workerData.bell).listen("requests", 0, Number.POSITIVE_INFINITY);
const { entry, saveBytecode } = runProgram<typeof Program>(new URL("worker-program.js", import.meta.url), "");
saveBytecode();
entry.serve(saveBytecode);
