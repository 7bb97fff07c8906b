/** What the race checker must know of a kernel at run time. */
import type { KernelView } from "../../compiler/hooks.ts";
import { accessesOf } from "../../compiler/ir.ts";
import { type AccessFacts, bytesOf, mayAlias, mayBeIn, type SiteFacts } from "../../machine/compiled.ts";
import { addressingOf, ticketsOf } from "./addressing.ts";
import { MAX_LINES } from "./cell.ts";
import { COARSEST_GRANULE, type RaceFacts } from "./facts.ts";
import { Formulas } from "./formulas.ts";
import type { Place } from "./ownership.ts";
import { type Access, sharedCompany } from "./spared.ts";

/** Each group has a bit of a word. */
const MOST_GROUPS = 32;

export function raceFactsOf(kernel: KernelView, roles: RaceFacts["roles"]): Omit<RaceFacts, "recalls"> {
  const { functions, sites, shared, polling } = kernel;
  const accesses = functions.flatMap(accessesOf).filter(({ site }) => roles[site].checked);
  const checked = accesses.map(({ facts }) => facts);
  const formulas = new Formulas(functions[0]);
  const sharedGranules = Array.from({ length: shared.length }, (_, variable) =>
    granuleOf(checked.filter((access) => mayReachShared(access, variable))),
  );
  const libraryPolls = polling.reads.some(
    ({ site, facts }) => sites[site].inLibrary && facts.kind === "load" && !facts.acquires,
  );
  const lineSites = numberLines(sites, roles);
  return {
    ...addressingOf(functions),
    tickets: ticketsOf(functions),
    roles,
    polls: polling.loops.size > 0,
    libraryPolls,
    lineSites,
    seeds: lineSites.filter((site) => roles[site]?.purpose === "seeds"),
    sharedGranules,
    reaches: reachesOf(accesses, formulas),
    ownership: { steps: formulas.steps, sharedGroups: groupShared(kernel, roles, formulas) },
  };
}

function groupShared(kernel: KernelView, roles: RaceFacts["roles"], formulas: Formulas): Place[][] {
  if (kernel.reachesPeers || kernel.shared.length === 0) return [];
  const groups: Place[][] = [];
  const numbers = new Map<string, number | undefined>();
  for (const { accesses, concurrent } of sharedCompany(kernel.functions, kernel.sites)) {
    for (const own of accesses.filter(({ site }) => roles[site].checked)) {
      const rivals = concurrent.filter(
        (other) => other === own || (mayAlias(own.facts, other.facts) && [own, other].some(writes)),
      );
      const sites = rivals.map(({ site }) => site).join();
      if (!numbers.has(sites)) {
        const places = formulas.placesOf(rivals);
        const known = groups.findIndex((group) => JSON.stringify(group) === JSON.stringify(places));
        const isNew = known < 0 && places !== undefined && groups.length < MOST_GROUPS;
        numbers.set(sites, isNew ? groups.push(places) - 1 : known < 0 ? undefined : known);
      }
      roles[own.site].group = numbers.get(sites);
    }
  }
  return groups;
}

const writes = ({ facts }: Access): boolean => facts.kind !== "load";

/** Gives a small number to each role on each line, and returns one site for each. */
function numberLines(sites: SiteFacts[], roles: RaceFacts["roles"]): number[] {
  const numbers = new Map<string, number>();
  const lineSites = [-1];
  for (const [site, { access, location, inLibrary }] of sites.entries()) {
    const role = roles[site];
    if (!access || !role?.checked) continue;
    const key = [
      location?.file,
      location?.line,
      inLibrary,
      access.kind,
      role.strength,
      access.scope,
      role.purpose,
      role.droppable,
      role.replicated,
    ].join();
    if (!numbers.has(key) && lineSites.length < MAX_LINES) numbers.set(key, lineSites.push(site) - 1);
    role.line = numbers.get(key);
  }
  return lineSites;
}

/** Any asynchronous copy may read its ragged edge by the byte, which must not make all cells that small. */
const granuleOf = (accesses: AccessFacts[]): number =>
  accesses
    .filter((access) => access.issue === undefined || bytesOf(access) > 1)
    .reduce((least, access) => Math.min(least, Math.log2(bytesOf(access))), COARSEST_GRANULE);

const mayReachShared = (access: AccessFacts, variable: number): boolean =>
  mayBeIn(access, "shared") && (access.roots.length === 0 || access.roots.includes(`shared ${variable}`));

function reachesOf(checked: Access[], formulas: Formulas): RaceFacts["reaches"] {
  const byRoots = new Map<string, Access[]>();
  for (const access of checked.filter(({ facts }) => mayBeIn(facts, "global"))) {
    const roots = `${access.facts.roots}`;
    if (!byRoots.get(roots)?.push(access)) byRoots.set(roots, [access]);
  }
  return [...byRoots.values()].map((accesses) => ({
    roots: accesses[0].facts.roots,
    writes: accesses.some(writes),
    onlyAtomics: accesses.every(({ facts: { kind, scope } }) => kind === "atomic" && scope === "device"),
    granule: granuleOf(accesses.map(({ facts }) => facts)),
    places: formulas.placesOf(accesses),
  }));
}
