// Mistakes that lie between parts of a matrix. These read the raw document, so that they are found beside any others.
import { findAttribute } from '../attributes/catalogue.ts';
import { dig, isRecord, type Raw, rawText } from '../base/json.ts';
import { lastSegment } from '../model/ids.ts';
import { valueFor } from './attributes.ts';
import { type ClusterNames, memberPatternOf, resolvedName } from './cluster-names.ts';
import { suggestion } from './nearest.ts';
import { isDigestPin } from './operands.ts';
import { attempt, type Complain, type Path, quoted } from './parts.ts';
import { checkRollouts, declaredGroup } from './rollouts.ts';
import { isLabelPattern, isPattern, matchesCluster } from './select.ts';

function entriesOf(map: unknown): [string, Raw][] {
  return Object.entries(typeof map === 'object' && map !== null ? map : {}).map(([key, value]) => [
    key,
    isRecord(value) ? value : {},
  ]);
}

function usesReference(expect: unknown): boolean {
  return /"reference"[,}\]]/.test(JSON.stringify(expect ?? {}));
}

function checkBaseline(rules: Raw, path: Path, names: ClusterNames, complain: Complain): void {
  for (const keys of [['expect'], ['pools', 'expect']])
    if (usesReference(dig(rules, keys))) complain('uses "reference", which only a group has', [...path, ...keys]);
  for (const [cluster, override] of entriesOf(rules.overrides)) {
    attempt(complain, [...path, 'overrides', cluster], () => memberPatternOf(cluster, names));
    checkBaseline(override, [...path, 'overrides', cluster], names, complain);
  }
}

function checkGroup(group: Raw, path: Path, names: ClusterNames, complain: Complain): void {
  const idOf = (name: unknown): string => resolvedName(rawText(name), names);
  const members = group.select ? undefined : [group.clusters ?? []].flat().map(idOf);
  if (members?.length === 0) complain('needs "clusters" or "select"', path);
  if (
    members?.length &&
    group.reference &&
    !isPattern(idOf(group.reference)) &&
    !members.includes(idOf(group.reference))
  ) {
    const written = [group.clusters].flat().map(rawText);
    const nearest = suggestion(rawText(group.reference), written);
    complain(`${quoted(group.reference)} is not one of the group's clusters${nearest}`, [...path, 'reference']);
  }

  if (group.per && group.reference && !isPattern(idOf(group.reference)))
    complain('must be KEY=VALUE or a glob, such as env=prod, since each group that "per" makes needs its own', [
      ...path,
      'reference',
    ]);
  if (isRecord(dig(group, ['select', 'exclude'])) && entriesOf(dig(group, ['select', 'exclude'])).length === 0)
    complain('is empty, which would leave out every cluster', [...path, 'select', 'exclude']);

  const checkRules = (rules: Raw, here: Path, same: unknown): void => {
    if (!group.reference && usesReference(rules.expect)) {
      complain('uses "reference", but the group names none', [...here, 'expect']);
    }
    if (rules.except && !rules.same && !same) complain('has no effect without "same"', [...here, 'except']);
    for (const [cluster, override] of entriesOf(rules.overrides)) {
      const at = [...here, 'overrides', cluster];
      const [pattern] = attempt(complain, at, () => memberPatternOf(cluster, names));
      if (pattern && !isLabelPattern(pattern) && members && !members.some((id) => matchesCluster(pattern, id)))
        complain(
          `is not one of the group's clusters${/[*?{]/.test(pattern) ? '; a glob with no slash is matched against the name alone' : suggestion(pattern, [...names.keys(), ...members.map(lastSegment)])}`,
          at,
        );
      checkRules(override, at, rules.same ?? same);
    }
    const roles = entriesOf(group.pools).map(([name]) => name);
    for (const [name, role] of entriesOf(rules.pools)) {
      if (!roles.includes(name))
        complain(`is not a role of this group${suggestion(name, roles)}`, [...here, 'pools', name]);
      checkRules(role, [...here, 'pools', name], dig(group.pools, [name, 'same']) ?? rules.same ?? same);
    }
  };
  checkRules(group, path, entriesOf(group.pools).some(([, role]) => role.same) ? [] : undefined);
}

export const SAY_WHY = 'SAY WHY';

export function isPlaceholder(reason: string): boolean {
  return [SAY_WHY, 'TEXT'].includes(reason.trim().toUpperCase());
}

function checkWaiver(waiver: Raw, path: Path, groups: unknown, complain: Complain): void {
  if (!['id', 'group', 'cluster', 'kind', 'attribute'].some((key) => key in waiver)) {
    complain('needs at least one of id, group, cluster, kind and attribute', path);
  }
  if ('values' in waiver && ('value' in waiver || !('attribute' in waiver)))
    complain('needs "attribute", and cannot stand beside "value"', [...path, 'values']);
  if (isPlaceholder(rawText(waiver.reason)))
    complain('is still the placeholder; say why this is accepted', [...path, 'reason']);
  const group = rawText(waiver.group);
  if (group && !declaredGroup(groups, group))
    complain(
      `there is no group "${group}"${suggestion(
        group,
        entriesOf(groups).map(([name]) => name),
      )}`,
      [...path, 'group'],
    );
  const attribute =
    findAttribute('pool', rawText(waiver.attribute)) ?? findAttribute('cluster', rawText(waiver.attribute));
  const isBlockAsReported = attribute?.switchedBy && isRecord(waiver.value);
  if (attribute && 'value' in waiver && !isBlockAsReported && !isDigestPin(waiver.value))
    attempt(complain, [...path, 'value'], () => valueFor(attribute, waiver.value));
}

export function crossCheck(matrix: Raw, names: ClusterNames, complain: Complain): void {
  const groups = entriesOf(matrix.groups);
  for (const [name, group] of groups) checkGroup(group, ['groups', name], names, complain);
  if (isRecord(matrix.baseline)) checkBaseline(matrix.baseline, ['baseline'], names, complain);
  checkRollouts(matrix, names, complain);
  for (const [at, waiver] of entriesOf(Array.isArray(matrix.waivers) && matrix.waivers)) {
    checkWaiver(waiver, ['waivers', Number(at)], matrix.groups, complain);
  }
}
