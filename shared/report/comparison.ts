import picocolors from 'picocolors';
import { shortName } from '../attributes/catalogue.ts';
import { shown } from '../attributes/shown.ts';
import { valueText } from '../attributes/value-text.ts';
import { capitalised, counted, inert } from '../base/text.ts';
import { UNKNOWN } from '../model/fleet.ts';
import type { Line, Pair } from '../parity/side-by-side.ts';
import type { Answer, Takeover } from './takeover.ts';

/** A longer value pushes its neighbour along, and not the whole column. */
const WIDEST_COLUMN = 48;

interface Printed {
  cells: string[];
  isTitle?: boolean;
  differs?: boolean;
}

function valueLine({ attribute, differs, keys, values }: Line): Printed {
  const live = differs && values[0] !== UNKNOWN ? values[0] : undefined;
  const texts = values.map((value, side) =>
    value === UNKNOWN ? 'unknown' : valueText(shown(attribute, value, side === 0 ? undefined : live), keys),
  );
  return { cells: [`${differs ? '≠' : ' '} ${shortName(attribute.path)}`, ...texts], differs };
}

function pairLines({ places, isRenamed, lines }: Pair, all: boolean): Printed[] {
  const isCluster = places.some((place) => place && !place.pool);
  const names = places.map((place) => (isCluster ? place?.cluster.id : place?.pool?.name) ?? 'no such pool');
  const isUnpaired = places.includes(undefined);
  const differs = isUnpaired || isRenamed;
  const title = {
    cells: [`${differs ? '≠ ' : ''}${isCluster ? 'cluster' : 'pool'}`, ...names],
    isTitle: true,
    differs,
  };
  const shownLines = lines()
    .filter((line) => all || line.differs)
    .map(valueLine);
  return [title, ...(shownLines.length > 0 || isUnpaired ? shownLines : [{ cells: ['  (the same)'] }])];
}

export function renderComparison(
  pairs: Pair[],
  { all = false, colour = false },
): { text: string; differences: number } {
  const paint = picocolors.createColors(colour);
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

export function renderTakeover({ question, now, grown, sums = [] }: Takeover): string {
  const line = (label: string, { verdict, reason }: Answer): string =>
    `  ${label}  ${[`${capitalised(verdict)}.`, reason].filter(Boolean).join(' ')}`;
  const lines = [
    question,
    line("At today's load:", now),
    line('At full size:   ', grown),
    ...sums.map((sum) => `    ${sum}`),
  ];
  return `${lines.map(inert).join('\n')}\n`;
}
