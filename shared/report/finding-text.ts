// The words that every rendering uses for a finding.
import { declaredText, valueText } from '../attributes/value-text.ts';
import { CHECKS } from '../checks/index.ts';
import type { Finding } from '../model/finding.ts';

/** The values of a divergence that are worth setting side by side, by label. */
export function sides(finding: Finding): [label: string, text: string][] {
  const { kind, live, state, declared, peers, keys, against, introduced, cluster, detail } = finding;
  if (kind !== 'divergence' || cluster === null) return [];
  const found: [string, string][] = [
    [introduced ? 'planned' : 'live', valueText(live, keys) + (detail ? ` (${detail})` : '')],
  ];
  if (state !== null || against.includes('state')) found.push(['state', valueText(state, keys)]);
  if (against.includes('matrix')) found.push(['declared', declaredText(declared, keys)]);
  if (against.includes('peers')) found.push(['peers', valueText(peers, keys)]);
  return found;
}

export function placeText({ cluster, pool, group }: Pick<Finding, 'cluster' | 'pool' | 'group'>): string {
  if (cluster === null) return group === null ? 'the matrix' : `group ${group}`;
  return pool === null ? cluster : `${cluster}, pool ${pool}`;
}

/** A few words for what a finding is about. */
export function heading(finding: Finding): string {
  // A stored report may be from a newer release, with kinds that this one lacks.
  return CHECKS.find(({ kind }) => kind === finding.kind)?.heading(finding) ?? finding.kind;
}
