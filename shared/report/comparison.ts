import picocolors from 'picocolors';
import { read, shortName } from '../attributes/catalogue.ts';
import { shown } from '../attributes/shown.ts';
import { valueText } from '../attributes/value-text.ts';
import { counted, inert } from '../base/text.ts';
import type { Cluster, Compute, Place, Value } from '../model/fleet.ts';
import { type Pair, poolPairs, type Row, rowsOf } from '../parity/side-by-side.ts';

/** A longer value pushes its neighbour along, and not the whole column. */
const WIDEST_COLUMN = 48;

interface Line {
  cells: string[];
  isTitle?: boolean;
  differs?: boolean;
}

function valueLine({ attribute, differs, keys }: Row, a: Place, b: Place): Line {
  const [left, right] = [a, b].map((place) => read(place, attribute) as Value | undefined);
  const texts = [shown(attribute, left), shown(attribute, right, differs ? left : undefined)].map((value) =>
    valueText(value, keys),
  );
  return { cells: [`${differs ? '≠' : ' '} ${shortName(attribute.path)}`, ...texts], differs };
}

function pairLines([a, b]: Pair, all: boolean): Line[] {
  const isCluster = !(a ?? b)?.pool;
  const names = [a, b].map((place) => (isCluster ? place?.cluster.id : place?.pool?.name) ?? 'no such pool');
  if (!a || !b) return [{ cells: ['≠ pool', ...names], isTitle: true, differs: true }];
  const rows = rowsOf(a, b).filter(({ differs }) => all || differs);
  const lines = rows.length > 0 ? rows.map((row) => valueLine(row, a, b)) : [{ cells: ['  (the same)'] }];
  return [{ cells: [isCluster ? 'cluster' : 'pool', ...names], isTitle: true }, ...lines];
}

export function renderComparison(
  a: Cluster,
  b: Cluster,
  compute: Compute,
  { all = false, colour = false },
): { text: string; differences: number } {
  const paint = picocolors.createColors(colour);
  const pairs: Pair[] = [
    [
      { cluster: a, compute },
      { cluster: b, compute },
    ],
    ...poolPairs(a, b, compute),
  ];
  const lines = pairs
    .flatMap((pair) => pairLines(pair, all))
    .map((line) => ({ ...line, cells: line.cells.map(inert) }));
  const widths = [0, 1].map((column) =>
    Math.min(WIDEST_COLUMN, Math.max(...lines.map(({ cells }) => cells[column]?.length ?? 0))),
  );
  const text = lines.map(({ cells, isTitle, differs }, at) => {
    const line = cells
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('   ')
      .trimEnd();
    if (isTitle) return `${at > 0 ? '\n' : ''}${paint.bold(line)}`;
    return differs ? paint.yellow(line) : line;
  });
  const differences = lines.filter(({ differs }) => differs).length;
  const verdict =
    differences > 0 ? `${counted(differences, 'difference')}.` : 'No difference, own names, ranges and zones apart.';
  return { text: `${text.join('\n')}\n\n${verdict}\n`, differences };
}
