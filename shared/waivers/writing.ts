// Waivers for people to paste, and for `init` to write. Each one pins the value that it accepts.
import { Document, visit } from 'yaml';
import { findAttribute, shortName } from '../attributes/catalogue.ts';
import { DAY } from '../base/clock.ts';
import { groupedBy } from '../base/grouped.ts';
import { isRecord } from '../base/json.ts';
import { mapValues } from '../base/map-values.ts';
import { valueFor } from '../matrix/attributes.ts';
import { SAY_WHY } from '../matrix/cross-checks.ts';
import { dayOf } from '../matrix/dates.ts';
import { attempt } from '../matrix/parts.ts';
import type { Finding, Shown } from '../model/finding.ts';
import { mapOf } from '../model/fleet.ts';
import { baseName } from '../model/generated-names.ts';
import { digestPin, valueToPin } from './pins.ts';

const USUAL_TERM = 30 * DAY;
export const MOST_CLUSTERS_NAMED = 5;

/** A longer value is pinned by its digest, so that the whole waiver fits in a Slack message. */
const LONGEST_VALUE = 240;
const LONGEST_VALUES = 900;

/** The nodes that a pool can reach move with usage, so its waiver holds down to this share of them. */
const SHARE_OF_REACHABLE = 0.75;

/** What would break the line, be invisible, or be altered by Slack. */
const UNSAFE = /[`\p{C}]|(?! )\p{Z}|(?<= ) |@(?=here|channel|everyone)/giu;

type Selectors = Record<string, unknown>;

function escaped(character: string): string {
  return character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** YAML on one line, whatever text the value holds. */
export function flowYaml(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === 'string' && (node.value.search(UNSAFE) >= 0 || node.value === '<<'))
        node.type = 'QUOTE_DOUBLE';
    },
  });
  const options = { collectionStyle: 'flow', lineWidth: 0, doubleQuotedAsJSON: true } as const;
  return document
    .toString({ ...options, flowCollectionPadding: !Array.isArray(value) })
    .trimEnd()
    .replace(UNSAFE, escaped);
}

/** Whether the matrix accepts this as a value of the attribute. */
function canBeWritten(name: string | undefined, value: Shown): boolean {
  const attribute = name && (findAttribute('pool', name) ?? findAttribute('cluster', name));
  if (!attribute || (attribute.switchedBy && isRecord(value))) return true;
  const ignore = (): void => {};
  return attempt(ignore, [], () => valueFor(attribute, value)).length > 0;
}

function pinFor(value: Shown, attribute?: string): Shown {
  return canBeWritten(attribute, value) && flowYaml(value).length <= LONGEST_VALUE ? value : digestPin(value);
}

/** What a waiver accepts of a finding: its attribute, or the one key that differs, and the value there. */
function accepted(finding: Finding): Selectors {
  const { id, kind, cluster, attribute: path, keys = [], reachable, values } = finding;
  if (reachable !== undefined) return { kind, value: { min: Math.ceil(reachable * SHARE_OF_REACHABLE) } };
  const whole = valueToPin(finding);
  if (kind === 'ignored_code' && path !== null)
    return { kind, attribute: shortName(path), value: pinFor(whole, shortName(path)) };
  if (kind !== 'divergence' || path === null || (cluster === null && !values))
    return { ...(cluster === null ? { id } : { kind }), value: whole === null ? undefined : pinFor(whole) };
  const [key] = keys.length === 1 ? keys : [];
  const attribute = shortName(key === undefined ? path : `${path}.${key}`);
  const pinOf = (value: Shown): Shown =>
    pinFor(key === undefined ? value : (mapOf(value ?? undefined)[key] ?? null), attribute);
  if (!values) return { attribute, value: pinOf(whole) };
  const byPlace = mapValues(values, pinOf);
  return flowYaml(byPlace).length <= LONGEST_VALUES
    ? { attribute, values: byPlace }
    : { id, value: digestPin(values as Shown) };
}

function placeOf(findings: Finding[]): Selectors {
  const clusters = [...new Set(findings.map(({ cluster }) => cluster))];
  if (clusters.length <= MOST_CLUSTERS_NAMED)
    return { cluster: clusters.length > 1 ? `{${clusters.join()}}` : clusters[0] };
  return findings[0]?.group ? { group: findings[0].group } : { cluster: clusters[0]?.replace(/\/.*/, '/*') };
}

function waiverForOneValue(findings: Finding[]): Selectors {
  const shared = (partOf: (finding: Finding) => string | null): string | undefined => {
    const parts = new Set(findings.map(partOf));
    return (parts.size === 1 && [...parts][0]) || undefined;
  };
  const [first] = findings as [Finding];
  if (first.cluster === null) return accepted(first);
  const pool = shared((finding) => finding.pool && baseName(finding.pool));
  const role = pool ? undefined : (first.role ?? undefined);
  const { value, ...what } = accepted(first);
  return { ...placeOf(findings), pool, role, ...what, subject: shared(({ subject }) => subject), value };
}

/** The findings that one waiver can cover, because they have the same value. */
export function byPinnedValue(findings: Finding[]): Finding[][] {
  const keyOf = (finding: Finding): string => {
    const { id, kind, cluster, attribute, keys = [] } = finding;
    const whole = valueToPin(finding);
    const value = keys.length === 1 ? [keys, mapOf(whole ?? undefined)[keys.join()]] : whole;
    return cluster === null ? id : JSON.stringify([kind, attribute, value]);
  };
  return [...groupedBy(findings, keyOf).values()];
}

/** A waiver for the first of these findings, and for those of the others that have the same value. */
export function waiverFor(findings: Finding[]): Selectors {
  return waiverForOneValue(byPinnedValue(findings)[0] as Finding[]);
}

export function waiverLine(selectors: Selectors, now: number, reason = SAY_WHY): string {
  return `- ${flowYaml({ ...selectors, until: dayOf(now + USUAL_TERM), reason })}`;
}
