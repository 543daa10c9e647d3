// Rows of text, for a terminal or for a spreadsheet.
import { stringify } from 'csv-stringify/sync';
import { inert } from '../base/text.ts';

/** A longer value pushes its neighbours along, and not the whole column. */
const WIDEST_COLUMN = 60;

export function alignedTable(rows: string[][]): string {
  const cells = rows.map((row) => row.map(inert));
  const widths = (cells[0] ?? []).map((_cell, column) =>
    cells.reduce((widest, row) => Math.max(widest, Math.min(row[column]?.length ?? 0, WIDEST_COLUMN)), 0),
  );
  const lines = cells.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  '));
  return lines.map((line) => `${line.trimEnd()}\n`).join('');
}

/** A spreadsheet would turn version 1.30 into 1.3, `007` into 7, and `1-2` into a date. */
function isRewrittenBySpreadsheets(text: string): boolean {
  if (/^\d+[-/]\d+(?:[-/]\d+)?$/.test(text)) return true;
  return (
    /^[\d.]+(?:e[+-]?\d+)?$/i.test(text) &&
    !Number.isNaN(Number(text)) &&
    (String(Number(text)) !== text || text.length > 11)
  );
}

/** A value that a spreadsheet would run as a formula, or rewrite, gets the apostrophe that marks it as text. */
export function csvTable(rows: string[][]): string {
  const asText = (cell: string): string => (isRewrittenBySpreadsheets(cell) ? `'${cell}` : inert(cell).trimStart());
  return stringify(
    rows.map((row) => row.map(asText)),
    { escape_formulas: true },
  );
}
