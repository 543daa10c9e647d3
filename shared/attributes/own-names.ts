import { regionOf } from '../gke/locations.ts';
import { stringsOf, type Value, type Values } from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';
import type { ClusterRef } from '../model/ids.ts';

export interface Named {
  cluster: ClusterRef & { projectNumber?: string };
  pool?: { name: string; values?: Values };
  /** Values of labels, by key, that count as own names too. */
  variesBy?: Record<string, string>;
}

const MOST_MASKINGS = 64;

/** The generated part of a default service account, or of one that Google's GKE module created. */
const GENERATED_ACCOUNT = /^(?:(?<number>\d+)-compute(?=@developer\.)|tf-gke-(?<prefix>.+?)-+[a-z0-9]{4}(?=@))/;

const NAME_FOR = new Map<string, (named: Named) => string | undefined>([
  ['<cluster>', ({ cluster }) => cluster.name],
  ['<project>', ({ cluster }) => cluster.project],
  ['<location>', ({ cluster }) => cluster.location],
  ['<pool>', ({ pool }) => pool && baseName(pool.name)],
  ['<zone>', (named) => (zonesOf(named).length === 1 ? zonesOf(named)[0] : undefined)],
]);

function zonesOf({ pool }: Named): string[] {
  return stringsOf(pool?.values?.node_locations);
}

function underscored(name: string): string {
  return name.replaceAll('-', '_');
}

function labelNames({ variesBy = {} }: Named): [name: string, mark: string][] {
  return Object.values(variesBy).flatMap((value, at): [string, string][] => (value ? [[value, `<label${at}>`]] : []));
}

function nameFor(mark: string, named: Named): string | undefined {
  return NAME_FOR.get(mark)?.(named) ?? (named.variesBy && labelNames(named).find(([, each]) => each === mark)?.[0]);
}

function ownNamesIn(text: string, named: Named): [name: string, mark: string][] {
  const { cluster, pool } = named;
  const names: [string, string][] = [
    ...labelNames(named),
    [cluster.name, '<cluster>'],
    [cluster.project, '<project>'],
    [cluster.location, '<location>'],
    [regionOf(cluster.location), '<location>'],
  ];
  if (cluster.projectNumber) names.push([cluster.projectNumber, '<project>']);
  if (pool?.name) names.push([pool.name, '<pool>'], [baseName(pool.name), '<pool>']);
  for (const zone of zonesOf(named)) names.push([zone, '<zone>']);
  // Some names, such as a BigQuery dataset's, cannot have dashes.
  const others = text.includes('_') ? names.map(([name, mark]): [string, string] => [underscored(name), mark]) : [];
  return [...names, ...others].filter(([name]) => text.includes(name)).sort(([a], [b]) => b.length - a.length);
}

function isWordAt(text: string, word: string, at: number): boolean {
  const inWord = /[a-z0-9]/i;
  return !inWord.test(text.charAt(at - 1)) && !inWord.test(text.charAt(at + word.length));
}

function withoutGeneratedAccount(text: string, { cluster }: Named): string {
  const match = GENERATED_ACCOUNT.exec(text);
  if (!match) return text;
  const { prefix = '', number } = match.groups ?? {};
  const isOwn = number ? number === (cluster.projectNumber ?? number) : cluster.name.startsWith(prefix);
  return isOwn ? `<account>${text.slice(match[0].length)}` : text;
}

/** The text with every own name replaced by a mark. */
export function anonymous(text: string, named: Named): string {
  return maskings(text, named, 1)[0] ?? text;
}

const templates = new WeakMap<Named, Map<string, string[]>>();

/** The text with the names of `from` replaced by those of `to`. Templates are cached, as thousands of peers may use one. */
export function renamed(text: string, from: Named, to: Named): string {
  let parts = templates.get(from)?.get(text);
  if (!parts) {
    parts = anonymous(text, from).split(/(<\w+>)/);
    templates.set(from, (templates.get(from) ?? new Map<string, string[]>()).set(text, parts));
  }
  const written = parts.reduce((start, part) => start + (nameFor(part, to) ?? part), '');
  return text.includes('_') && !text.includes('-') ? underscored(written) : written;
}

/**
 * Every way to replace some of the own names in the text by marks, starting with the one that replaces all. Two
 * values differ only by own names if they have a result in common. Replacing all is not enough, because `role: build`
 * may be the same constant in a cluster named build and in one that is not.
 */
export function maskings(original: string, named: Named, most = MOST_MASKINGS): string[] {
  const text = withoutGeneratedAccount(original, named);
  const names = ownNamesIn(text, named);
  if (names.length === 0) return [text];

  const found = new Set<string>();
  const pending = [{ written: '', at: 0 }];
  for (let next = pending.pop(); next && found.size < most; next = pending.pop()) {
    const { written, at } = next;
    const start = Math.min(...names.map(([name]) => text.indexOf(name, at)).filter((index) => index >= 0));
    if (start === Infinity) {
      found.add(written + text.slice(at));
      continue;
    }
    const before = written + text.slice(at, start);
    pending.push({ written: before + text.charAt(start), at: start + 1 });
    const marks = new Map<string, number>();
    for (const [name, mark] of names) {
      if (text.startsWith(name, start) && isWordAt(text, name, start)) marks.set(`${mark}${name.length}`, name.length);
    }
    for (const [key, length] of [...marks].reverse()) {
      pending.push({ written: before + key.slice(0, key.indexOf('>') + 1), at: start + length });
    }
  }
  return [...found];
}

/** A peer's value as `to` would have it: its own project in an account, its own name in a label. */
export function inOwnNames(value: Value | undefined, from: Named, to: Named): Value | undefined {
  if (typeof value === 'string') return renamed(value, from, to);
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((item) => inOwnNames(item, from, to) as Value);
  const map: Values = {};
  for (const key in value) map[renamed(key, from, to)] = inOwnNames(value[key], from, to) as Value;
  return map;
}
