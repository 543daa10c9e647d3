// Gives each of a plan's findings the place in the code where a user of the module would mend it, and a patch where that is safe.
import { findAttribute } from '../attributes/catalogue.ts';
import { ALIASES } from '../attributes/not-compared.ts';
import { covers } from '../attributes/traits.ts';
import { groupedBy } from '../base/grouped.ts';
import { isRecord } from '../base/json.ts';
import { listed } from '../base/text.ts';
import { type BlindSpot, blindSpot } from '../model/blind-spot.ts';
import type { Finding } from '../model/finding.ts';
import type { CodePlace } from '../model/fix.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import { parseClusterId } from '../model/ids.ts';
import type { Code, Site } from '../sources/terraform/code/index.ts';
import type { CodedResource } from '../sources/terraform/plan-entry.ts';
import type { Plans } from '../sources/terraform/plan.ts';
import { isComplete } from '../sources/terraform/resource.ts';
import type { JudgedPlan } from './judge.ts';
import { PARTS } from './placed.ts';
import { Reach } from './reach.ts';

/** One argument, or one key of a map, that a finding is about. */
interface Setting {
  path: string;
  steps: string[];
  /** What the code gives it now. */
  value: unknown;
  /** What it should be given, as a value and in HCL. */
  wanted?: { value: unknown; text: string };
}

/** The first line of a fix's code, as `terraformCode` writes it. */
const FIX_LINE = /^(\w+) (?:= (.+?)|\{)(?: # in ([\w.]+))?$/m;

/** Terraform converts between numbers, flags and text, and the lists here are sets. */
function canonical(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(String(value));
  const items = Array.isArray(value)
    ? value.map(canonical)
    : Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${canonical(item)}`);
  return `(${items.sort().join()})`;
}

function leavesOf(value: unknown): string[] {
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(leavesOf) : [canonical(value)];
}

/** The arguments that may be behind a finding, the likeliest first. */
function settingsOf(
  { kind, cluster, attribute: name, declared, fix }: Finding,
  resource: CodedResource,
  code: Code,
): Setting[] {
  const attribute = findAttribute(resource.level, name ?? '');
  const [, key, text, parent] = FIX_LINE.exec(fix?.terraform ?? '') ?? [];
  // A cluster is also destroyed by a new project, location or name.
  const was = resource.level === 'cluster' && !name ? parseClusterId(cluster ?? '') : undefined;
  const renaming = PARTS.filter((part) => was && (resource.cluster[part] ?? was[part]) !== was[part]);
  const own = attribute?.derived?.from ?? (attribute ? [(attribute.entry?.of ?? attribute).path] : renaming);
  const aliases = Object.entries(ALIASES[resource.level]).filter(([alias]) => alias.includes('boot_disk'));
  const wanted = text === undefined ? undefined : { value: code.valueOf(text), text };
  return (key ? [parent ? `${parent}.${key}` : key] : own)
    .flatMap((path) => [path, ...aliases.filter(([, target]) => target === path).map(([alias]) => alias)])
    .flatMap((path) => {
      const value = kind === 'ignored_code' ? declared : resource.plannedAt(path);
      const whole = { path, steps: path.split('.'), value, wanted };
      const [now, then] = [value, wanted?.value].map((each) => (isRecord(each) ? each : undefined));
      const [only, other] = then ? Object.keys({ ...now, ...then }).filter((each) => now?.[each] !== then[each]) : [];
      if (only === undefined || other !== undefined || now?.[only] === undefined || then?.[only] === undefined)
        return [whole];
      const entry = { value: then[only], text: JSON.stringify(then[only]).replace(/([$%])\{/g, '$1$1{') };
      return [{ path, steps: [...whole.steps, only], value: now[only], wanted: entry }, whole];
    });
}

/** A patch shows the lines around its own, which must hold no secret, and nothing that a terminal would obey. */
function patchOf({ folders }: Code, { file, start, end }: Site, text: string): CodePlace['patch'] {
  const whole = folders.texts.get(file) ?? '';
  const [above, below] = [whole.slice(0, start).split('\n'), whole.slice(end).split('\n', 2)];
  const old = whole.slice(start, end);
  const shown = [...above.slice(-2), old, ...below].join('\n');
  const isSecret = shown.match(/[\w-]+/g)?.some((word) => word === 'sensitive' || folders.sensitive.has(word));
  if (isSecret || /[^\P{Cc}\t\r\n]|[\u202a-\u202e\u2066-\u2069\ufffd]/u.test(shown)) return undefined;
  return { column: (above.at(-1)?.length ?? 0) + 1, old, new: text };
}

function placeAt({ file, line, input, isAbsent }: Site, reaches: string[] = []): CodePlace {
  return { file, line, input, ...(isAbsent && { unset: true }), ...(reaches.length > 0 && { reaches }) };
}

/** The place nearest to the root module: one that holds what is wrong, or else where an input can be added to the rest. */
function likeliest(
  { direct, constants, all }: ReturnType<Code['sitesOf']>,
  { value, wanted }: Setting,
): Site | undefined {
  const right = leavesOf(wanted?.value);
  const wrong = leavesOf(value).filter((leaf) => !right.includes(leaf));
  const isWrong = (site: Site): boolean => site.value !== undefined && wrong.includes(canonical(site.value));
  const score = (site: Site): number =>
    4 * site.depth - 2 * Number(isWrong(site)) - Number(site.isAbsent !== Boolean(constants));
  // Of the parts that are merged or joined, the last is the most specific.
  return (constants ? direct : all().toReversed()).toSorted((a, b) => score(a) - score(b))[0];
}

function placeOf(finding: Finding, resource: CodedResource, code: Code, reach: Reach): CodePlace | undefined {
  const traced = settingsOf(finding, resource, code).map((setting) => ({
    setting,
    sites: code.sitesOf(resource, setting.steps),
  }));
  const isSet = ({ sites }: (typeof traced)[number]): boolean =>
    sites.constants?.length !== 0 || sites.direct.some(({ expression }) => expression.kind !== 'block');
  const { setting, sites } = traced.find(isSet) ?? traced[0] ?? {};
  const holds = (value: unknown): boolean => value !== undefined && canonical(value) === canonical(setting?.value);
  const literal = sites?.direct.find(({ value }) => holds(value));
  if (setting && sites && literal) {
    const { path, steps, wanted } = setting;
    const reaches = reach.of(literal, resource, steps);
    const isIgnored =
      resource.isKept && code.ignoredIn(resource)?.some((ignored) => !ignored || covers(ignored, steps.join('.')));
    const isOnlySource = sites.constants?.filter(holds).length === 1;
    const isSafe = wanted && isOnlySource && reaches.length === 0 && !isIgnored && !resource.isSecret(path);
    const patch = isSafe ? patchOf(code, literal, wanted.text) : undefined;
    // A module's default is overruled by an input, which reaches nobody else.
    const isDefault = sites.direct.some(({ isAbsent, depth }) => isAbsent && depth < literal.depth);
    if (patch || !isDefault) return { ...placeAt(literal, reaches), ...(patch && { patch }) };
  }
  const site = setting && sites && likeliest(sites, setting);
  if (site) return placeAt(site, reach.of(site, resource, setting.steps));
  const block = (!setting && code.entrySiteOf(resource)) || code.blockSiteOf(resource);
  return block && placeAt(block);
}

function unread(code: Code, resources: CodedResource[]): BlindSpot[] {
  const missing = resources.filter((each) => !each.isDeleted && !code.has(each)).map(({ address }) => address);
  const reasons = [
    code.folders.unparsed.length > 0 && `${listed(code.folders.unparsed, 8)} could not be read as HCL.`,
    missing.length > 0 && `The code that was read does not have ${listed([...new Set(missing)])}.`,
  ].filter(Boolean);
  const advice =
    'Findings there have no line. The folder must be the one that the plan was made in, after `terraform init`.';
  return reasons.length > 0
    ? [blindSpot('lines of the code', {}, { code: 'unreadable', reason: reasons.join(' '), advice })]
    : [];
}

export function located(judged: JudgedPlan, { coded }: Plans): JudgedPlan {
  if (!coded) return judged;
  const { code, resources } = coded;
  const fleet = new FleetIndex(judged.snapshot);
  const clusterOf = ({ cluster, address }: CodedResource): string =>
    isComplete(cluster) ? fleet.idOf(cluster) : address;
  const reach = new Reach(code, resources, clusterOf);
  const byPlace = groupedBy(resources, (each) => `${clusterOf(each)} ${each.level === 'pool' ? each.pool : null}`);
  const byAddress = groupedBy(resources, ({ address }) => address);
  const resourceOf = ({ cluster, pool, terraform, attribute }: Finding): CodedResource | undefined => {
    const same = byAddress.get(terraform?.address ?? '') ?? [];
    const isPeers = same.every((each) => isComplete(each.cluster) && clusterOf(each) !== cluster);
    const isElsewhere = same.length > 0 && (isPeers || attribute === 'pools');
    const ofPlace = (!isElsewhere && byPlace.get(`${cluster} ${pool}`)) || [];
    const level = pool !== null || (cluster === null && findAttribute('pool', attribute ?? '')) ? 'pool' : 'cluster';
    const ofLevel = same.filter((each) => each.level === level);
    // A cluster that moves is deleted, and another is created at its address.
    const staying = ofPlace.filter(({ isDeleted }) => !isDeleted || level === 'pool');
    const created = ofLevel.filter(({ isDeleted }) => !isDeleted && level === 'cluster');
    const fitting = [...staying, ...created, ...ofPlace, ...ofLevel.filter((each) => each.pool === pool), ...ofLevel];
    // A cluster lists all its pools, also those that have a resource of their own.
    return fitting.find(({ inline }) => inline === undefined) ?? fitting[0] ?? same[0];
  };
  const findings = judged.findings.map((finding) => {
    const resource = finding.introduced ? resourceOf(finding) : undefined;
    // Where the change behind a finding is a peer's, the fix is not for that code.
    const isOwn = resource && (!isComplete(resource.cluster) || clusterOf(resource) === finding.cluster);
    const place = resource && placeOf(isOwn ? finding : { ...finding, fix: undefined }, resource, code, reach);
    if (!place) return finding;
    const terraform = finding.terraform && { ...finding.terraform, address: resource.address };
    return { ...finding, terraform, fix: { ...finding.fix, code: place } };
  });
  return { ...judged, findings, skipped: [...judged.skipped, ...unread(code, resources)] };
}
