import { createHash } from "node:crypto";
import { accessSync, constants, existsSync, lstatSync, mkdirSync, symlinkSync } from "node:fs";
import { homedir, tmpdir, userInfo } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import type { Text } from "../findings/text.ts";
import { UsageError } from "../findings/usage-error.ts";

const MIB = 2 ** 20;

/** The folders of the cache, and the bytes that each may hold. */
export const BUDGETS = {
  builds: 1024 * MIB,
  kernels: 512 * MIB,
  helpers: 32 * MIB,
  bytecode: 32 * MIB,
  shim: 64 * MIB,
  stubs: 16 * MIB,
  resources: 16 * MIB,
  "source-checks": 16 * MIB,
  habits: 4 * MIB,
  toolkits: MIB,
  scratch: 0,
};

export type Kind = keyof typeof BUDGETS;

const unusable = (path: string): Text => ({
  en: `cannot write to the cache, \`${path}\`, or to the folder for temporary files`,
  zh: `无法写入缓存目录 \`${path}\`，也无法写入临时文件目录`,
});

const chooseAnother: Text = {
  en: "set DRYWARP_CACHE to a folder that you can write to",
  zh: "请把 DRYWARP_CACHE 设为一个你有写权限的目录",
};

const full = (path: string): Text => ({
  en: `no space is left on the disk that holds \`${path}\``,
  zh: `\`${path}\` 所在的磁盘已没有剩余空间`,
});

const makeRoom: Text = {
  en: "free some space, or set DRYWARP_CACHE to a folder on another disk",
  zh: "请清理磁盘，或把 DRYWARP_CACHE 设为另一块磁盘上的目录",
};

export const diskFull = (path: string): UsageError => new UsageError(full(path), makeRoom);

/** The error to throw for one that arose while writing under `path`. */
export function namingFullDisk(error: unknown, path: string): unknown {
  const { code } = Object(error) as NodeJS.ErrnoException;
  return code === "ENOSPC" || code === "EDQUOT" ? diskFull(path) : error;
}

/** Node's own recursive `mkdir` never returns for a path under /proc. */
function makeFolder(path: string): void {
  if (!existsSync(dirname(path)) && dirname(path) !== path) makeFolder(dirname(path));
  try {
    mkdirSync(path, 0o700);
  } catch (error) {
    if (!existsSync(path)) throw error;
  }
}

function isWritable(folder: string): boolean {
  try {
    makeFolder(folder);
    accessSync(`${folder}/.`, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function chosenRoot(): string {
  const { DRYWARP_CACHE, XDG_CACHE_HOME = "", LOCALAPPDATA = "" } = process.env;
  if (DRYWARP_CACHE) return resolve(DRYWARP_CACHE);
  return join([XDG_CACHE_HOME, LOCALAPPDATA].find(isAbsolute) ?? resolve(homedir(), ".cache"), "drywarp");
}

/** Containers often run without a home. Programs are run from the cache, so a shared /tmp must prove its owner. */
function spareRoot(): string {
  const uid = process.getuid?.();
  const root = join(tmpdir(), `drywarp-${uid ?? userInfo().username}`);
  if (isWritable(root) && (uid === undefined || lstatSync(root).uid === uid)) return root;
  throw new UsageError(unusable(chosenRoot()), chooseAnother);
}

/** nvcc, the shell that it starts and the dynamic loader each split or expand paths at some of these. */
const AWKWARD = /[\s:,"`$\\]/;

/** Tools are given a folder with an awkward path through a link that has a plain one. */
export function plainPathTo(folder: string): string {
  if (process.platform === "win32" || !AWKWARD.test(folder)) return folder;
  const link = join(spareRoot(), createHash("sha256").update(folder).digest("hex").slice(0, 16));
  try {
    symlinkSync(folder, link);
  } catch (error) {
    if (!existsSync(link)) throw namingFullDisk(error, dirname(link));
  }
  return link;
}

export const cacheRoot = (): string => (isWritable(chosenRoot()) ? chosenRoot() : spareRoot());

/** Where `drywarp setup` keeps something. What it has installed serves from a read-only cache too. */
export function installationPath(name: string): string {
  const chosen = join(chosenRoot(), name);
  return existsSync(chosen) ? chosen : join(cacheRoot(), name);
}

/** The folder of one kind of entry, which exists and can be written. */
export function folderOf(kind: Kind): string {
  const chosen = join(chosenRoot(), kind);
  if (isWritable(chosen)) return plainPathTo(chosen);
  const spare = join(spareRoot(), kind);
  makeFolder(spare);
  return spare;
}
