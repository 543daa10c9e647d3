// The patches of a report's fixes, for `git apply`.
import { formatPatch, structuredPatch } from 'diff';
import { groupedBy } from '../base/grouped.ts';
import type { CodePlace } from '../model/fix.ts';
import type { Presentable } from './presentable.ts';

/** From the end of the file, so that no edit moves the next. An edit that overlaps one already made is left out. */
function patched(text: string, places: CodePlace[]): string {
  const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  const edits = places.flatMap(({ line, patch }) =>
    patch ? { ...patch, at: (starts[line - 1] ?? 0) + patch.column - 1 } : [],
  );
  let [result, untouched] = [text, text.length];
  for (const { at, old, new: wanted } of edits.sort((a, b) => b.at - a.at)) {
    if (at + old.length > untouched) continue;
    [result, untouched] = [result.slice(0, at) + wanted + result.slice(at + old.length), at];
  }
  return result;
}

export function renderDiff({ report, code }: Presentable): string {
  const places = report.findings.flatMap(({ fix }) => (fix?.code?.patch ? fix.code : []));
  const patches = [...groupedBy(places, ({ file }) => file)].map(([file, ofFile]) => {
    const text = code?.get(file) ?? '';
    // Git needs a line of context, and only that one is known to hold no secret.
    const patch = structuredPatch(`a/${file}`, `b/${file}`, text, patched(text, ofFile), undefined, undefined, {
      context: 1,
    });
    return formatPatch({ ...patch, isGit: true });
  });
  return patches.join('');
}
