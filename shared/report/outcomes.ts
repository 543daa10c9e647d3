// What the table's outcomes say on a page, where there is no finding to say it.
import { POOLS } from '../attributes/catalogue.ts';
import type { Checked } from '../audit/run-checks.ts';
import type { Cell, Column } from '../parity/cells.ts';
import type { Row } from '../parity/peers.ts';
import type { AuditedGroup } from '../parity/rows.ts';
import type { Table } from '../parity/table.ts';

export type Uncompared = 'peers not read' | 'no peer';

function cellRemark({ outcome, rollout }: Cell): string | false {
  if (rollout) return `rollout ${rollout.name}`;
  switch (outcome.is) {
    case 'promoted':
      return 'being promoted';
    case 'excepted':
      return outcome.by ? `may differ, by line ${outcome.by.line} of the matrix` : 'not compared';
    case 'governed':
      return 'another finding or a waiver stands for it';
    case 'unknown':
      return outcome.cause === 'its value' ? 'not known everywhere' : 'peers not read';
    case 'agrees':
    case 'alone':
    case 'differs':
    case 'tied':
      return false;
  }
}

/** For an attribute whose values are not all written alike. */
export function remarkOn(columns: Column[]): string {
  const cells = columns.flatMap((column) => column.cells);
  const remarks = [...new Set(cells.flatMap((cell) => cellRemark(cell) || []))];
  if (remarks.length === 0 && cells.every(({ outcome }) => outcome.is === 'agrees')) return 'these count as equal';
  return remarks.slice(0, 3).join('; ');
}

export function pathsInRollouts(table: Table, group: AuditedGroup, row: Row): string[] {
  const paths: string[] = [];
  for (const columns of table.varying(group, row))
    for (const { attribute, cells } of columns)
      if (cells.some(({ rollout, outcome }) => rollout ?? outcome.is === 'promoted')) paths.push(attribute.path);
  return paths;
}

/** The clusters that rules hold to peers, and that had too few. Any one column of a row shows that. */
export function uncomparedIn({ groups, table }: Checked): Map<string, Uncompared> {
  const found = new Map<string, Uncompared>();
  for (const group of groups) {
    const isAlone = group.members.length < 2;
    for (const row of group.rows.filter(
      ({ unread, isReferenceUnread }) => isAlone || unread > 0 || isReferenceUnread,
    )) {
      const attribute = [...(row.peers[0]?.comparison.attributes.values() ?? [])].find((each) => each !== POOLS);
      for (const { outcome, peer } of (attribute && table.columns(group, row, attribute)[0]?.cells) ?? []) {
        const { id } = peer.place.cluster;
        if (outcome.is === 'unknown' && outcome.cause === 'its peers') found.set(id, 'peers not read');
        else if (outcome.is === 'alone' && isAlone && !found.has(id)) found.set(id, 'no peer');
      }
    }
  }
  return found;
}
