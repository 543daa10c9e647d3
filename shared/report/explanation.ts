// Everything about one finding, for the person who has to deal with it.
import picocolors from 'picocolors';
import { valueText } from '../attributes/value-text.ts';
import { clipped, inert } from '../base/text.ts';
import { timeText } from '../base/time-text.ts';
import type { RuleRef } from '../matrix/types.ts';
import type { Change } from '../model/change.ts';
import type { Finding, WaivedFinding } from '../model/finding.ts';
import { heading, placeText, sides } from './finding-text.ts';
import { codeText, fixCaution, fixSteps } from './fix-text.ts';
import { changedByText, terraformText, waiverText } from './items.ts';

export interface PeerValue {
  cluster: string;
  pool: string | null;
  value: string;
  reference: boolean;
  /** The line of the rule that lets it differ. */
  excepted_at?: number;
}

export interface RuleLine extends RuleRef {
  file: string;
  text: string;
}

export interface ExplainedFinding {
  version: 1;
  finding: Finding | WaivedFinding;
  rules: RuleLine[];
  peers: PeerValue[];
  /** Null without a store. */
  changes: Change[] | null;
  /** The line to add under `waivers`, where a waiver can accept the finding. */
  waiver: string | null;
}

/** Two columns. A text of several lines stays in the second. */
function rows(pairs: [label: string, text: string][]): string[] {
  const width = pairs.reduce((widest, [label]) => Math.max(widest, label.length + 2), 0);
  return pairs.flatMap(([label, text]) =>
    text.split('\n').map((line, at) => (at === 0 ? label : '').padEnd(width) + line),
  );
}

function ruleSection({ rules, finding }: ExplainedFinding): string[] {
  if (rules.length > 0)
    return rules.flatMap(({ file, line, path, text }) => [`${file}:${line}  ${path}`, `  ${clipped(text, 200)}`]);
  if (finding.against.includes('matrix')) return ['It comes from the matrix, and no single line of it was found.'];
  return [
    finding.against.includes('state')
      ? 'It needs no rule: every audit with a state compares the fleet with it.'
      : 'It needs no rule: every audit makes this check.',
  ];
}

function peerSection({ peers, finding }: ExplainedFinding): string[] {
  return rows(
    peers.map(({ cluster, pool, value, reference, excepted_at: line }) => {
      const isSelf = cluster === finding.cluster && pool === finding.pool;
      const remarks = [reference && 'the reference', isSelf && 'this one', line && `excepted on line ${line}`]
        .filter(Boolean)
        .join(', ');
      return [placeText({ cluster, pool, group: null }), `${inert(value)}${remarks && `  (${remarks})`}`];
    }),
  );
}

function changeLine({ at, event, cluster, pool, before, after, attribute, changed_by: by }: Change): string {
  const what = event === 'changed' ? `${attribute}: ${valueText(before)} → ${valueText(after)}` : event;
  return `${at.slice(0, 16).replace('T', ' ')}  ${placeText({ cluster, pool, group: null })}  ${what}${by ? `, by ${by.principal}` : ''}`;
}

function historySection({ finding, changes }: ExplainedFinding): string[] {
  if (changes === null) return ['None was read. Add --store, or set GKE_PARITY_STORE.'];
  return [
    ...(finding.first_seen ? [`First seen at ${timeText(finding.first_seen)}.`] : []),
    ...[changedByText(finding) ?? []].flat(),
    ...(changes.length > 0 ? changes.map(changeLine) : ['The store has recorded no change to it in the last 90 days.']),
  ];
}

function fixSection({ finding }: ExplainedFinding): string[] {
  const steps = rows(fixSteps(finding).map(({ label, code }) => [label, code]));
  const place = finding.fix?.code ? [inert(`Code: ${codeText(finding)}`)] : [];
  return [finding.advice, ...steps, ...place, ...[fixCaution(finding) ?? []].flat()];
}

function waiverSection({ finding, waiver }: ExplainedFinding): string[] {
  if ('waiver' in finding) return [`It is waived: ${waiverText(finding)}`];
  return waiver === null
    ? []
    : [
        `To accept it and what it causes, run \`gke-parity waive ${finding.id} --for 30d --reason TEXT\`. For it alone, add under \`waivers\`:`,
        waiver,
      ];
}

export function renderExplanation(explanation: ExplainedFinding, colour = false): string {
  const paint = picocolors.createColors(colour);
  const { finding } = explanation;
  const sections: Record<string, string[]> = {
    Values: rows(sides(finding).map(([label, text]) => [label, inert(text)])),
    Rule: ruleSection(explanation),
    Peers: peerSection(explanation),
    State: [terraformText(finding) ?? 'No state that was read has it.'],
    History: historySection(explanation),
    Fix: fixSection(explanation),
    Waiver: waiverSection(explanation),
  };
  const label = finding.severity === 'info' ? 'NOTE' : finding.severity.toUpperCase();
  const lines = [
    `${paint.bold(inert(`${label}  ${heading(finding)}`))}  ${paint.dim(`[${finding.id}]`)}`,
    ...[placeText(finding), finding.message].map((line) => `  ${inert(line)}`),
    ...Object.entries(sections).flatMap(([title, body]) =>
      body.length > 0 ? ['', paint.bold(title), ...body.map((line) => `  ${inert(line)}`)] : [],
    ),
  ];
  return `${lines.join('\n')}\n`;
}
