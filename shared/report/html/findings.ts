// Findings, each with its advice and its fix.
import { groupedBy } from '../../base/grouped.ts';
import { clipped, counted } from '../../base/text.ts';
import type { Finding, WaivedFinding } from '../../model/finding.ts';
import { heading, placeText, sides } from '../finding-text.ts';
import { codeText, fixCaution, fixSteps } from '../fix-text.ts';
import { changedByText, effectText, explanationText, type Item, itemsOf, terraformText, waiverText } from '../items.ts';
import type { Presentable } from '../presentable.ts';
import type { Remembered, Report } from '../report.ts';
import { ackForm, acknowledgement, actionsFor } from './actions.ts';
import { type FleetView, type Tone, toneOf } from './fleet-view.ts';
import { html, type HtmlContent, type Markup } from './markup.ts';
import { badge, copyable, prose, section, time, valueList, viewLink } from './parts.ts';
import { wavesOf } from './waves.ts';

/** Past this many findings, each item lists only some of its places, so that the page still opens. */
const MOST_LISTED = 3000;
const LONGEST_VALUE = 2000;

function rowAttributes({ id, cluster, group }: Omit<Remembered, 'label'> & { id?: string }, tones: Tone[]): Markup {
  return html`${id && html` id="${id}"`} data-row data-tones="${[...new Set(tones)].join(' ')}"${cluster && html` data-cluster="${cluster}"`}${group !== null && html` data-group="${group}"`}`;
}

function place(finding: Finding): Markup {
  const { id, cluster, pool, group } = finding;
  const where = cluster
    ? viewLink('cluster', cluster)
    : group === null
      ? placeText(finding)
      : viewLink('group', group, placeText(finding));
  return html`<p class="place">${where}${pool && `, pool ${pool}`} <a class="id" href="#${id}">${id}</a></p>`;
}

function bar(value: unknown, most: unknown, text: string): Markup | false {
  if (typeof value !== 'number' || typeof most !== 'number' || most === 0) return false;
  return html`<p class="bar"><progress value="${value}" max="${most}" aria-label="${text}"></progress><b>${value} of ${most}</b> ${text}</p>`;
}

function gauge(finding: Finding): Markup | false {
  if (finding.kind === 'headroom') return bar(finding.reachable, finding.declared, 'nodes can be reached');
  return bar(finding.progress?.done, finding.progress?.total, 'clusters done');
}

function remedy(finding: Finding, actions: HtmlContent): Markup {
  const steps = fixSteps(finding).map(({ label, code }) => copyable(label, code));
  const caution = fixCaution(finding);
  return html`<div class="remedy"><p class="advice">${prose(finding.advice)}</p>${steps}${caution && html`<p class="soft">${prose(caution)}</p>`}${actions}</div>`;
}

function findingRow(result: Presentable, fleet: FleetView, finding: Finding, effects: Finding[] = []): Markup {
  const values = sides(finding).map(([label, text]): [string, string] => [label, clipped(text, LONGEST_VALUE)]);
  const about = valueList([
    ['who', changedByText(finding)],
    ['since', finding.first_seen && time(finding.first_seen)],
    ['waiting', explanationText(finding)],
    ['plan', finding.introduced === false && 'It was there before this plan.'],
    ['Terraform', terraformText(finding)],
    ['edit', codeText(finding)],
  ]);
  const followers = effects.map(
    (effect) =>
      html`<li id="${effect.id}">${effectText(effect, finding)} <a class="id" href="#${effect.id}">${effect.id}</a>${acknowledgement(effect)}${ackForm(result, [effect])}</li>`,
  );
  return html`
    <li class="finding"${rowAttributes(finding, [finding, ...effects].map(toneOf))}>
      <div>
        ${place(finding)}${acknowledgement(finding)}${gauge(finding)}
        ${values.length > 0 ? html`<div class="values">${valueList(values)}</div>` : html`<p>${prose(finding.message)}</p>`}
        ${wavesOf(finding, fleet)}
        ${followers.length > 0 && html`<ul class="effects" aria-label="What follows from it">${followers}</ul>`}
        <div class="about">${about}</div>
      </div>
      ${remedy(finding, actionsFor(result, [finding, ...effects]))}
    </li>`;
}

function itemCard(
  result: Presentable,
  fleet: FleetView,
  { first, findings, effects, severity, heading: title }: Item,
  most: number,
): Markup {
  const scope = [
    first.group !== null && viewLink('group', first.group, `group ${first.group}`),
    first.role && `${first.group === null ? '' : ', '}role ${first.role}`,
  ];
  const leftOut = findings.length - most;
  return html`
    <article class="card ${severity}" data-box data-limit="3">
      <h3 data-words>${badge(severity)} ${title} <small>${scope}${findings.length > 1 && ` · ${findings.length} places`}</small></h3>
      <ul>${findings.slice(0, most).map((each) => findingRow(result, fleet, each, effects.get(each)))}</ul>
      ${leftOut > 0 && html`<p class="soft">${counted(leftOut, 'more place')} not on this page.</p>`}
    </article>`;
}

const SECTIONS = {
  findings: ['Findings', undefined],
  rollouts: ['Rollouts', undefined],
  headroom: ['Headroom', 'pools that cannot grow as far as their limits say'],
  waiting: ['Waiting', 'explained by work under way'],
} as const;

function sectionOf({ kind, explained_by }: Finding): keyof typeof SECTIONS {
  if (kind === 'rollout') return 'rollouts';
  if (explained_by) return 'waiting';
  return kind === 'headroom' ? 'headroom' : 'findings';
}

export function findingSections(
  result: Presentable,
  fleet: FleetView,
): Record<keyof typeof SECTIONS | 'notice', Markup | false> {
  const { findings } = result.report;
  const items = itemsOf(findings.filter((finding) => !finding.explained_by)).concat(
    itemsOf(findings.filter((finding) => finding.explained_by)),
  );
  const most = findings.length > MOST_LISTED ? Math.ceil(MOST_LISTED / items.length) : Infinity;
  const bySection = groupedBy(items, ({ first }) => sectionOf(first));
  const part = (id: keyof typeof SECTIONS): Markup | false => {
    const [[title, remark], cards] = [
      SECTIONS[id],
      bySection.get(id)?.map((item) => itemCard(result, fleet, item, most)),
    ];
    return cards !== undefined && section(id, title, cards, undefined, remark);
  };
  const notice =
    items.some((item) => item.findings.length > most) &&
    html`<p class="notice" id="too-many">There are too many findings for one page, so each item lists at most ${counted(most, 'place')}. The counts are complete, and so is the JSON report.</p>`;
  return {
    notice,
    findings: part('findings'),
    rollouts: part('rollouts'),
    headroom: part('headroom'),
    waiting: part('waiting'),
  };
}

export function waiversSection(waived: WaivedFinding[]): Markup | false {
  const rows = waived
    .slice(0, MOST_LISTED)
    .map(
      (finding) =>
        html`<li${rowAttributes(finding, ['waived'])}><p>${badge('waived')} <b>${heading(finding)}</b>: ${waiverText(finding)}</p>${place(finding)}<p class="soft">${clipped(finding.message, LONGEST_VALUE)}</p></li>`,
    );
  const remark = waived.length > MOST_LISTED && `the first ${MOST_LISTED} of ${waived.length}`;
  return (
    waived.length > 0 &&
    section('waivers', 'Waivers', html`<div class="card" data-limit="5"><ul>${rows}</ul></div>`, undefined, remark)
  );
}

export function stillOpenSection({ still_open: all = [] }: Report): Markup | false {
  const rows = all
    .slice(0, MOST_LISTED)
    .map(
      (each) =>
        html`<li${rowAttributes(each, [each.severity])}><p>${badge(each.severity)} ${each.label} <a class="id" href="#${each.id}">${each.id}</a></p></li>`,
    );
  const list = html`<div class="card incomplete" data-limit="5"><ul>${rows}</ul></div>`;
  const remark = `${counted(all.length, 'earlier finding')} that this run could not check again`;
  return all.length > 0 && section('still-open', 'Still open', list, undefined, remark);
}

export function acksSection({ acks = [] }: Report): Markup | false {
  const rows = acks
    .slice(0, MOST_LISTED)
    .map((ack) => html`<li${rowAttributes(ack, [])}><p>${ack.label}</p>${acknowledgement({ acknowledged: ack })}</li>`);
  return (
    acks.length > 0 && section('acks', 'Acknowledged', html`<div class="card" data-limit="3"><ul>${rows}</ul></div>`)
  );
}

export function resolvedSection(resolved: Finding[] = []): Markup | false {
  const rows = resolved
    .slice(0, MOST_LISTED)
    .map((finding) => html`<li><p><b>${heading(finding)}</b></p>${place(finding)}</li>`);
  const remark = resolved.length > MOST_LISTED && `the first ${MOST_LISTED} of ${resolved.length}`;
  return (
    resolved.length > 0 &&
    section('resolved', 'Resolved by this plan', html`<div class="card"><ul>${rows}</ul></div>`, undefined, remark)
  );
}
