// Words the table's outcomes: what differs, what is tied, and what was not compared.
import { POOLS, read, shortName } from '../../attributes/catalogue.ts';
import { differingKeys } from '../../attributes/compare.ts';
import type { Attribute } from '../../attributes/types.ts';
import type { Facts } from '../../audit/check.ts';
import type { Compared, Difference } from '../../audit/difference.ts';
import { at, fail, type Result, skipped, unknown } from '../../audit/result.ts';
import { groupedBy } from '../../base/grouped.ts';
import { counted } from '../../base/text.ts';
import type { Cause } from '../../model/blind-spot.ts';
import { mapOf, stringsOf, UNKNOWN, type Value } from '../../model/fleet.ts';
import { byText } from '../../model/ids.ts';
import { type Cell, type Column, settingsOf, type Standard } from '../../parity/cells.ts';
import { type Origin, ruleName } from '../../parity/members.ts';
import { clusterCount, type Peer, type Row } from '../../parity/peers.ts';
import { poolsLike } from '../../parity/presence.ts';
import type { AuditedGroup } from '../../parity/rows.ts';
import { untilApplied, waitsForApply, whyUnknown } from '../../parity/unknowns.ts';
import { mends, settingsToChange, WINDOW } from '../../parity/window.ts';
import { isNote, tieFindings } from './ties.ts';

interface Differing {
  column: Column;
  cell: Cell;
  from: Cell;
  standard: Standard;
}

function whoseText({ from, standard: { votes, isOfReferences, isCertain, isSettled }, column }: Differing): string {
  const { member, place } = from.peer;
  if (isSettled) return votes === 0 ? 'all had' : `${counted(votes, 'peer')} still ${votes === 1 ? 'has' : 'have'}`;
  const noun = isOfReferences ? 'reference' : 'peer';
  let whose =
    column.attribute === POOLS ? `its ${noun}s have` : `${counted(votes, noun)} ${votes === 1 ? 'has' : 'have'}`;
  // A cell can agree with the reference and still differ from a peer that does too.
  if (isOfReferences && (votes === 1 || !member.isReference))
    whose = `${member.isReference ? 'the reference' : 'its peer'} ${place.cluster.name} has`;
  return `${from.rollout ? `after rollout ${from.rollout.name}, ` : ''}${isCertain ? '' : 'of what was read, '}${whose}`;
}

/** One peer's differences in an attribute's columns are one difference. Only a window's are one for each setting. */
function differencesOf(group: AuditedGroup, row: Row, found: Differing[]): Difference[] {
  const [first] = found as [Differing];
  const { cell, from } = first;
  const { attribute } = first.column;
  const worded = (setting: Attribute, value: Value | undefined, more?: Partial<Difference['peers']>): Difference => {
    const { place, origin } = cell.peer;
    const ofRoles = attribute === POOLS ? found.map(({ column }) => poolsOrigin(group, column, cell.peer)) : [origin];
    return {
      place: attribute === POOLS ? { ...place, poolNames: stringsOf(cell.whole) } : place,
      attribute: setting,
      origins: isNote(setting, [cell, from]) ? [{ ...origin, severity: 'info' }] : ofRoles,
      peers: {
        value,
        whose: whoseText(first),
        row: row.name,
        hasMoved: first.standard.isSettled && (group.group.promotion ? 'out of its promotion' : 'alone'),
        isCertain: found.every(({ standard }) => standard.isCertain),
        parts: [{ place: from.peer.place, value }],
        ...more,
      },
    };
  };
  if (attribute === WINDOW) {
    const [own, theirs] = [mapOf(cell.whole), mapOf(from.whole)];
    const settings = settingsToChange(cell.peer, own, theirs);
    const more = mends(cell.peer, own, theirs, settings) ? {} : { isCertain: false };
    return settings.map((setting) => worded(setting, theirs[setting.path], more));
  }
  if (attribute === POOLS) return [worded(POOLS, poolsLike(cell, found))];
  if (attribute.type !== 'map') return [worded(attribute, from.value)];
  const keys = [...new Set(found.flatMap((each) => differingKeys(attribute, each.cell.value, each.from.value)))].sort();
  const others = Object.entries(mapOf(from.whole)).filter(([key]) => !keys.includes(key));
  const parts = found.map((each) => ({ place: each.from.peer.place, value: each.from.value }));
  const entries = [...others, ...parts.flatMap(({ value }) => Object.entries(mapOf(value)))];
  return [worded(attribute, Object.fromEntries(entries.sort(([a], [b]) => byText(a, b))), { keys, parts })];
}

/** A role's severity holds for its rows' presence too. The finding is still the cluster's. */
function poolsOrigin(group: AuditedGroup, { ofRow }: Column, { member, origin }: Peer): Origin {
  const rules = member.roles.get(ofRow?.role ?? '')?.rules;
  const lines = [group.group.lines?.reference, rules?.lines?.same ?? member.rules.lines?.same];
  return { ...origin, severity: rules?.severity ?? origin.severity, rules: lines };
}

function withoutPeers(names: string): Cause {
  return {
    code: 'passed-over',
    reason: `No other cluster of the group has a pool to pair with ${names}.`,
    advice:
      'If they should have a peer, give the pools that do one job a role with a `match`, and do not except `pools`.',
  };
}

function untold({ inEffect, derived }: Attribute): (names: string) => Cause {
  return (names) => ({
    code: 'cannot-evaluate',
    reason: `What was read does not say which value is in effect in ${names}. ${inEffect?.why ?? ''}`.trim(),
    advice: derived
      ? 'Audit the live fleet, or a whole dump of it.'
      : 'Set it in the Terraform code. If you audited an old snapshot, take a new one.',
  });
}

/** An unknown value is a blind spot where a rule names it or a plan leaves it open. Under `all` it is only not checked. */
function ofUnknown(facts: Facts, peer: Peer, attributes: Attribute[]): Result<never>[] {
  const { place, origin, comparison } = peer;
  const isAll = comparison.same === 'all';
  const open = attributes.flatMap((each) => waitsForApply(place, each));
  const blind = (name: string, cause: Cause): Result<never> =>
    unknown({ ...at(place), only: () => false }, { source: ruleName(origin, name), group: origin.group, cause });
  const others = attributes.filter((attribute) => waitsForApply(place, attribute).length === 0);
  return [
    ...(open.length > 0 ? [blind('same', untilApplied(place, [...new Set(open)].map(shortName)))] : []),
    ...others.map((attribute) =>
      isAll
        ? skipped({ cluster: place.cluster }, `${shortName(attribute.path)} between peers`, untold(attribute))
        : blind(shortName(attribute.path), whyUnknown(facts, place, attribute)),
    ),
  ];
}

function tellRow(facts: Facts, group: AuditedGroup, row: Row, { results, differences }: Compared): void {
  const unknowns = new Map<Peer, Attribute[]>();
  for (const columns of facts.table.varying(group, row)) {
    const differing: Differing[] = [];
    const ties = new Map<Cell[][], Column>();
    for (const column of columns) {
      for (const cell of column.cells) {
        const { outcome, peer } = cell;
        switch (outcome.is) {
          case 'differs':
            differing.push({ column, cell, ...outcome });
            break;
          case 'tied':
            ties.set(outcome.sides, column);
            break;
          case 'unknown':
            // Unread peers, and a role that cannot be told, are blind spots already.
            if (outcome.cause === 'its value' && column.attribute !== POOLS) {
              const settings = settingsOf(column.attribute).filter((each) => read(peer.place, each) === UNKNOWN);
              unknowns.set(peer, [...(unknowns.get(peer) ?? []), ...settings]);
            }
            break;
          // A whole row that is alone is told below. A cell is alone only if its peers are excepted.
          case 'alone':
          case 'agrees':
          case 'promoted':
          case 'excepted':
          case 'governed':
            break;
          default:
            outcome satisfies never;
        }
      }
    }
    const byPeer = groupedBy(differing, ({ cell }) => cell.peer);
    facts.auditSize.add('differences from peers', byPeer.size);
    for (const found of byPeer.values()) differences.push(...differencesOf(group, row, found));
    if (ties.size > 0) results.push(...tieFindings(row, ties).map(fail<'divergence'>));
  }
  for (const [peer, attributes] of unknowns) results.push(...ofUnknown(facts, peer, attributes));
  const isAlone =
    row.label !== undefined && group.members.length > 1 && row.unread === 0 && clusterCount(row.peers) < 2;
  for (const { place, comparison } of isAlone ? row.peers : [])
    if (comparison.attributes.size > 0) results.push(skipped(place, 'pools with no peer', withoutPeers));
}

export function compareWithPeers(facts: Facts): Compared {
  const compared: Compared = { results: [], differences: [] };
  for (const group of facts.groups) for (const row of group.rows) tellRow(facts, group, row, compared);
  return compared;
}
