// What the on-call can do about a finding: a form where the function serves the page, and commands to copy elsewhere.
import { quote } from 'shlex';
import { SAY_WHY } from '../../matrix/cross-checks.ts';
import type { Finding } from '../../model/finding.ts';
import { waiverFor, waiverLine } from '../../waivers/writing.ts';
import { acknowledgedText } from '../items.ts';
import { isServed, type Presentable } from '../presentable.ts';
import { html, type HtmlContent, type Markup } from './markup.ts';
import { copyable } from './parts.ts';

const USUAL_TERM = '4h';

/** Chromium takes over ten times as long to open a page with 2,000 forms. Past this many findings, the script makes each when asked. */
const MOST_AT_ONCE = 200;

const TOO_NEW = html`<p class="soft">No scheduled run has seen this value yet, and an acknowledgement holds only for a value that one has seen. Acknowledge it after the next run.</p>`;

type AckValues = Partial<Record<'id' | 'cluster' | 'group' | 'for' | 'reason', string>>;

export function ackFields(values: AckValues, asksForId = false): Markup {
  const target = (['id', 'cluster', 'group'] as const).map(
    (name) => values[name] !== undefined && html`<input type="hidden" name="${name}" value="${values[name]}">`,
  );
  return html`
    <form class="ack" method="post" action="/ack">
      ${target}${asksForId && html`<label>Finding's id<input name="id" required></label>`}<label>For<input name="for" value="${values.for ?? USUAL_TERM}" required></label>
      <label>Reason<input name="reason" value="${values.reason}" required maxlength="500"></label><button>Acknowledge</button>
    </form>`;
}

export function acknowledgement(finding: Pick<Finding, 'acknowledged'>): Markup | false {
  const text = acknowledgedText(finding);
  return (
    text !== undefined && html`<p class="acknowledged">Acknowledged ${text.charAt(0).toLowerCase()}${text.slice(1)}</p>`
  );
}

function folded({ report }: Presentable, title: string, content: HtmlContent): Markup {
  const details = html`<details class="act"><summary>${title}</summary>${content}</details>`;
  return report.findings.length > MOST_AT_ONCE
    ? html`<div class="act needs-script"><button type="button" class="unfold">${title}</button><template>${details}</template></div>`
    : details;
}

/** A note alerts nobody, except that a rollout has a message. `findings` are a cause and what follows from it. */
function alerts(findings: Finding[]): boolean {
  return findings.some(({ severity, kind }) => severity !== 'info' || kind === 'rollout');
}

export function ackForm(result: Presentable, findings: [Finding, ...Finding[]]): Markup | false {
  const [{ id, ack_id: known = id }] = findings;
  return (
    isServed(result) && alerts(findings) && folded(result, 'Acknowledge…', known ? ackFields({ id: known }) : TOO_NEW)
  );
}

/** The script names the view's cluster or group in it. */
export function scopeAckForm(result: Presentable): Markup | false {
  return (
    isServed(result) &&
    html`<details class="act"><summary>Acknowledge everything here…</summary>${ackFields({ cluster: '' })}</details>`
  );
}

export function ackFormWithoutScript(result: Presentable): Markup | false {
  const isNeeded = isServed(result) && result.report.findings.length > MOST_AT_ONCE;
  return isNeeded && html`<noscript><div class="card">${ackFields({}, true)}</div></noscript>`;
}

export function actionsFor(result: Presentable, findings: [Finding, ...Finding[]]): HtmlContent {
  const [{ id, kind, ack_id }] = findings;
  const { store, report } = result;
  if (!alerts(findings)) return false;
  const ack =
    store &&
    `gke-parity ack ${ack_id ?? id} --store ${quote(store.location)} --for ${USUAL_TERM} --reason '${SAY_WHY}'`;
  const waivers = findings.map((finding) => waiverLine(waiverFor([finding]), Date.parse(report.audited_at)));
  return [
    ack ? folded(result, 'Acknowledge…', copyable('run', ack)) : ackForm(result, findings),
    kind !== 'waiver' &&
      findings.some(({ severity }) => severity !== 'info') &&
      folded(result, 'Accept it…', [
        !report.plan && copyable('run', `gke-parity waive ${id} --for 30d --reason '${SAY_WHY}'`),
        copyable(report.plan ? 'waivers' : 'or paste', waivers.join('\n')),
        html`<p class="soft">A waiver goes under <code>waivers</code> in the matrix, with your reason.</p>`,
      ]),
  ];
}
