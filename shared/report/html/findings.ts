// Findings, each with its advice and its fix, and blind spots.
import { groupedBy } from '../../base/grouped.ts';
import { clipped, counted, listed } from '../../base/text.ts';
import type { BlindSpot } from '../../model/blind-spot.ts';
import type { Finding, WaivedFinding } from '../../model/finding.ts';
import { heading, placeText, sides } from '../finding-text.ts';
import { fixCaution, fixSteps } from '../fix-text.ts';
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
} from '../items.ts';
import type { Report } from '../report.ts';
import { type Tone, toneOf } from './fleet-view.ts';
import { html, Markup } from './markup.ts';
import { badge, prose, section, time, valueList, viewLink } from './parts.ts';

/** Past this many findings, each item lists only some of its places, so that the page still opens. */
const MOST_LISTED = 3000;
const LONGEST_VALUE = 2000;
const NEW_LINE = new Markup('\n');

function rowAttributes({ id, cluster, group }: Finding, tones: Tone[]): Markup {
  return html` id="${id}" data-row data-tones="${[...new Set(tones)].join(' ')}"${cluster && html` data-cluster="${cluster}"`}${group !== null && html` data-group="${group}"`}`;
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

/** A browser would otherwise break a line between the two dashes of a flag. */
function withWholeFlags(line: string): Markup {
  return html`${line.split(/(?<= )(--\S+)/).map((part, at) => (at % 2 === 1 ? html`<i>${part}</i>` : part))}`;
}

function remedy(finding: Finding): Markup {
  const steps = fixSteps(finding).map(({ label, code }) => {
    const lines = code.split('\n').map((line, at) => [at > 0 && NEW_LINE, withWholeFlags(line)]);
    return html`<div class="fix"><span>${label}</span><pre>${lines}</pre><button type="button" aria-label="Copy: ${label}">Copy</button></div>`;
  });
  const caution = fixCaution(finding);
  return html`<div class="remedy"><p class="advice">${prose(finding.advice)}</p>${steps}${caution && html`<p class="soft">${prose(caution)}</p>`}</div>`;
}

function findingRow(finding: Finding, effects: Finding[] = []): Markup {
  const values = sides(finding).map(([label, text]): [string, string] => [label, clipped(text, LONGEST_VALUE)]);
  const about = valueList([
    ['who', changedByText(finding)],
    ['since', finding.first_seen && time(finding.first_seen)],
    ['waiting', explanationText(finding)],
    ['acknowledged', acknowledgedText(finding)],
    ['plan', finding.introduced === false && 'It was there before this plan.'],
    ['Terraform', terraformText(finding)],
  ]);
  const followers = effects.map(
    (effect) =>
      html`<li id="${effect.id}">${effectText(effect, finding)} <a class="id" href="#${effect.id}">${effect.id}</a></li>`,
  );
  return html`
    <li class="finding"${rowAttributes(finding, [finding, ...effects].map(toneOf))}>
      <div>
        ${place(finding)}${gauge(finding)}
        ${values.length > 0 ? html`<div class="values">${valueList(values)}</div>` : html`<p>${prose(finding.message)}</p>`}
        ${followers.length > 0 && html`<ul class="effects" aria-label="What follows from it">${followers}</ul>`}
        <div class="about">${about}</div>
      </div>
      ${remedy(finding)}
    </li>`;
}

function itemCard({ first, findings, effects, severity, heading: title }: Item, most: number): Markup {
  const scope = [
    first.group !== null && viewLink('group', first.group, `group ${first.group}`),
    first.role && `${first.group === null ? '' : ', '}role ${first.role}`,
  ];
  const leftOut = findings.length - most;
  return html`
    <article class="card ${severity}" data-box data-limit="3">
      <h3 data-words>${badge(severity)} ${title} <small>${scope}${findings.length > 1 && ` · ${findings.length} places`}</small></h3>
      <ul>${findings.slice(0, most).map((each) => findingRow(each, effects.get(each)))}</ul>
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

export function findingSections({ findings }: Report): Record<keyof typeof SECTIONS | 'notice', Markup | false> {
  const items = itemsOf(findings.filter((finding) => !finding.explained_by)).concat(
    itemsOf(findings.filter((finding) => finding.explained_by)),
  );
  const most = findings.length > MOST_LISTED ? Math.ceil(MOST_LISTED / items.length) : Infinity;
  const bySection = groupedBy(items, ({ first }) => sectionOf(first));
  const part = (id: keyof typeof SECTIONS): Markup | false => {
    const [[title, remark], cards] = [SECTIONS[id], bySection.get(id)?.map((item) => itemCard(item, most))];
    return cards !== undefined && section(id, title, cards, undefined, remark);
  };
  const notice =
    items.some((item) => item.findings.length > most) &&
    html`<p class="notice">There are too many findings for one page, so each item lists at most ${counted(most, 'place')}. The counts are complete, and so is the JSON report.</p>`;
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

/** No view or filter hides these, since any of them may hide a finding. */
export function blindSection(id: string, title: string, remark: string, spots: BlindSpot[]): Markup | false {
  const rows = blindSpotsByCause(spots).map(
    ({ sources, reason, advice }) =>
      html`<li class="finding" data-row data-always><div><p class="place">${listed(sources, 20)}</p><p>${prose(reason)}</p></div><div class="remedy"><p class="advice">${prose(advice)}</p></div></li>`,
  );
  return (
    spots.length > 0 &&
    section(id, title, html`<div class="card incomplete" data-limit="3"><ul>${rows}</ul></div>`, undefined, remark)
  );
}
