import picocolors from 'picocolors';
import { inert, listed } from '../base/text.ts';
import { timeText } from '../base/time-text.ts';
import type { BlindSpot } from '../model/blind-spot.ts';
import type { Finding } from '../model/finding.ts';
import { heading, placeText, sides } from './finding-text.ts';
import { codeText, fixCaution, fixSteps } from './fix-text.ts';
import {
  acknowledgedText,
  blindSpotsByCause,
  changedByText,
  effectText,
  explanationText,
  type Item,
  itemsOf,
  terraformText,
  waiverText,
} from './items.ts';
import { coverageText, type Report, verdict } from './report.ts';

type Colours = ReturnType<typeof picocolors.createColors>;

const LABEL_WIDTH = 11;

function findingLines(finding: Finding, effects: Finding[], paint: Colours): string[] {
  const row = (label: string, text: string | undefined): string[] =>
    text === undefined
      ? []
      : [
          `    ${paint.dim(label.padEnd(LABEL_WIDTH))}${label === 'live' || label === 'planned' ? paint.bold(inert(text)) : inert(text)}`,
        ];
  const values = sides(finding);
  return [
    `  ${inert(placeText(finding))}  ${paint.dim(`[${finding.id}]`)}`,
    ...(values.length > 0 ? values.flatMap(([label, text]) => row(label, text)) : [`    ${inert(finding.message)}`]),
    ...effects.flatMap((effect) => row('causes', `${effectText(effect, finding)}  [${effect.id}]`)),
    ...row('terraform', terraformText(finding)),
    ...row('edit', codeText(finding)),
    ...row('explained', explanationText(finding)),
    ...row('acked', acknowledgedText(finding)),
    ...row('since', finding.first_seen && timeText(finding.first_seen)),
    ...row('who', changedByText(finding)),
    ...fixSteps(finding).flatMap(({ label, code }) =>
      code.split('\n').flatMap((line, at) => row(at === 0 ? label : '', line)),
    ),
    ...row('', fixCaution(finding)),
  ];
}

function itemLines({ first, findings, effects, severity, heading: title, scope }: Item, paint: Colours): string[] {
  const colour = { critical: paint.red, warning: paint.yellow, info: paint.cyan }[severity];
  const label = severity === 'info' ? 'NOTE' : severity.toUpperCase();
  const remarks = [scope, first.introduced === false && 'there before this plan'].filter(Boolean).join('; ');
  // Where several findings in a row have the same advice, it is given once, after the last.
  const body = findings.flatMap((finding, at) => [
    ...findingLines(finding, effects.get(finding) ?? [], paint),
    ...(finding.advice === findings[at + 1]?.advice ? [] : [`  ${paint.green('→')} ${inert(finding.advice)}`]),
  ]);
  return [
    `${colour(paint.bold(label))}  ${paint.bold(inert(title))}${remarks && paint.dim(`  (${inert(remarks)})`)}`,
    ...body,
    '',
  ];
}

function blindLines(label: string, spots: BlindSpot[], paint: Colours): string[] {
  return blindSpotsByCause(spots).flatMap(({ sources, reason, advice }) => [
    `${paint.magenta(paint.bold(label))}  ${paint.bold(inert(listed(sources, 5)))}`,
    `  ${inert(reason)}`,
    `  ${paint.green('→')} ${inert(advice)}`,
    '',
  ]);
}

export function blindSpotText(spots: BlindSpot[], colour: boolean): string {
  return blindLines('BLIND SPOT', spots, picocolors.createColors(colour)).join('\n');
}

export function renderText(report: Report, colour = false): string {
  const paint = picocolors.createColors(colour);
  const waived = report.waived.map((finding) =>
    paint.dim(inert(`  ${heading(finding)} in ${placeText(finding)}: ${waiverText(finding)}`)),
  );
  const resolved = (report.resolved ?? []).map((finding) => inert(`  ${heading(finding)} in ${placeText(finding)}`));
  const status = { clean: paint.green, diverged: paint.red, incomplete: paint.magenta }[report.status];
  const listLines = (title: string, items?: string[]): string[] =>
    items?.length ? [paint.bold(title), ...items.map((item) => `  ${inert(item)}`), ''] : [];
  const lines = [
    ...blindLines('BLIND SPOT', report.blind_spots, paint),
    ...itemsOf(report.findings).flatMap((item) => itemLines(item, paint)),
    ...(resolved.length > 0 ? [paint.green(paint.bold('RESOLVED BY THIS PLAN')), ...resolved, ''] : []),
    ...(waived.length > 0 ? [paint.bold('WAIVED'), ...waived, ''] : []),
    ...listLines(
      'STILL OPEN, BUT NOT READ',
      report.still_open?.map(({ id, severity, label }) => `${severity}: ${label}  [${id}]`),
    ),
    ...listLines(
      'ACKNOWLEDGED',
      report.acks?.map((ack) => `${ack.label}. ${acknowledgedText({ acknowledged: ack })}`),
    ),
    ...blindLines('NOT CHECKED', report.skipped, paint),
    `${status(paint.bold(verdict(report)))} ${coverageText(report)}`,
    ...(report.out_of_date ? [inert(report.out_of_date)] : []),
  ];
  return `${lines.join('\n')}\n`;
}
