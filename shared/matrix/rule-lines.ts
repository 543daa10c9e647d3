// Finds the lines of the matrix that a finding comes from.
import { findAttribute, findAttributes } from '../attributes/catalogue.ts';
import { dig, isRecord, rawText } from '../base/json.ts';
import type { Finding } from '../model/finding.ts';
import type { Path } from './parts.ts';
import { parseYaml } from './yaml.ts';

export interface RuleLine {
  /** Its keys from the top, such as `groups.ci.pools.workers.expect.machine_type`. */
  path: string;
  line: number;
  text: string;
}

function keysAt(data: unknown, path: string[]): string[] {
  const node = dig(data, path);
  return isRecord(node) ? Object.keys(node) : [];
}

/** The maps under `root` whose rules reach the finding's place. */
function sectionsFor(data: unknown, root: string[], finding: Finding, applies: (key: string) => boolean): string[][] {
  const withOverrides = (section: string[]): string[][] => [
    section,
    ...keysAt(data, [...section, 'overrides']).flatMap((key) =>
      finding.kind === 'rule' || applies(key) ? [[...section, 'overrides', key]] : [],
    ),
  ];
  const ofPools = root[0] === 'baseline' ? ['pools'] : ['pools', finding.role ?? ''];
  return withOverrides(root).flatMap((section) => [section, ...withOverrides([...section, ...ofPools])]);
}

/** The keys that a `rule` finding is about. It has no cluster, so they may be in any override. */
function faultyKeys(
  data: unknown,
  section: string[],
  { attribute, subject, role, group, declared }: Finding,
): string[][] {
  const isOfPools = section.includes('pools');
  if (group === null ? section[0] !== 'baseline' : section[0] === 'baseline' || isOfPools !== (role !== null))
    return [];
  if (attribute === null) return subject === 'except' ? [['same'], ['except']] : [['same']];
  const namesIt = (name: string): boolean =>
    (['pool', 'cluster'] as const).some((level) => findAttributes(level, name).some(({ path }) => path === attribute));
  const hasValue = (name: string): boolean =>
    typeof declared !== 'string' ||
    JSON.stringify(dig(data, [...section, 'expect', name])).includes(JSON.stringify(declared));
  return keysAt(data, [...section, 'expect']).flatMap((name) =>
    namesIt(name) && hasValue(name) ? [['expect', name]] : [],
  );
}

/** The reference or the override that names a cluster which the group does not have. */
function keysNaming(data: unknown, section: string[], cluster: string): string[][] {
  const namesIt = (written: string): boolean => (dig(data, ['clusters', written]) ?? written) === cluster;
  const overrides = [[], ...keysAt(data, [...section, 'pools']).map((role) => ['pools', role])].flatMap((keys) =>
    keysAt(data, [...section, ...keys, 'overrides']).flatMap((key) =>
      namesIt(key) ? [[...keys, 'overrides', key]] : [],
    ),
  );
  return [...(namesIt(rawText(dig(data, [...section, 'reference']))) ? [['reference']] : []), ...overrides];
}

function missingKeys(data: unknown, section: string[], { cluster, subject }: Finding): string[][] {
  if (section[0] === 'baseline') return [];
  if (cluster !== null) return [['clusters'], ['count'], ...keysNaming(data, section, cluster)];
  return subject === null ? [['clusters'], ['select'], ['count']] : keysNaming(data, section, subject);
}

function keysIn(data: unknown, section: string[], finding: Finding): string[][] {
  const { kind, against, attribute, subject, pool, role } = finding;
  const level = section.includes('pools') ? 'pool' : 'cluster';
  const isOwnLevel = (level === 'pool') === Boolean(pool ?? role);
  if (kind === 'fit') return [['fits', subject ?? '']];
  if (kind === 'rule') return faultyKeys(data, section, finding);
  if (kind === 'missing' && against.includes('matrix'))
    return role ? (isOwnLevel ? [[]] : []) : missingKeys(data, section, finding);
  const expected = keysAt(data, [...section, 'expect']).filter(
    (name) => isOwnLevel && findAttribute(level, name)?.path === attribute,
  );
  return [
    ...(against.includes('matrix') ? [...expected.map((name) => ['expect', name]), [attribute ?? '']] : []),
    ...(against.includes('peers') ? [['reference'], ['same']] : []),
    ['checks', kind],
  ];
}

/** `applies` says whether an override's key picks the finding's cluster. */
export function ruleLines(text: string, finding: Finding, applies: (key: string) => boolean): RuleLine[] {
  const { data, lineOf } = parseYaml(text);
  // A group with `per` is named `apps/shop` in a finding, and `apps` in the matrix.
  const groups = keysAt(data, ['groups']);
  const group = [finding.group, finding.group?.split('/')[0]].find((name) => name && groups.includes(name));
  const roots = [['baseline'], ...(group ? [['groups', group]] : [])];
  const inSections = roots
    .flatMap((root) => sectionsFor(data, root, finding, applies))
    .flatMap((section) => keysIn(data, section, finding).map((keys) => [...section, ...keys]));
  const lists: Record<string, string> = { retirement: 'retire', waiver: 'waivers', rollout: 'rollouts' };
  const list = lists[finding.kind];
  const written = [['checks', finding.kind], ...inSections, ...(list ? [[list]] : [])].filter(
    (path) => dig(data, path) !== undefined,
  );
  const lines = text.split(/\r?\n/);
  const rules = written.map((keys) => {
    const entries = dig(data, keys);
    const named = Array.isArray(entries) ? entries.findIndex((entry) => dig(entry, ['name']) === finding.subject) : -1;
    const path: Path = named < 0 ? keys : [...keys, named];
    const line = lineOf(path);
    return { path: path.join('.'), line, text: lines[line - 1]?.trim() ?? '' };
  });
  return rules.sort((a, b) => a.line - b.line);
}
