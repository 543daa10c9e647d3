// One group's values side by side. A few clusters get a column each. More are counted by value, so that nothing scrolls sideways.
import { shortName } from '../../attributes/catalogue.ts';
import { groupedBy } from '../../base/grouped.ts';
import { clipped, counted } from '../../base/text.ts';
import type { Finding } from '../../model/finding.ts';
import { sides } from '../finding-text.ts';
import { MOST_COLUMNS, type PlaceValues, type Section, type Tally, talliesOf } from '../overview.ts';
import { type ClusterView, type GroupView, toneOf } from './fleet-view.ts';
import { html, type HtmlContent, type Markup } from './markup.ts';
import { badge, valueList, viewLink } from './parts.ts';

const MOST_MARKS = 6;

/** One attribute of one section. */
interface Line {
  section: Section;
  at: number;
  /** The finding that it has no majority. */
  tie?: Finding;
  odd: Map<PlaceValues, Finding>;
}

interface Layout {
  heads: HtmlContent[];
  titleCells(section: Section): Markup;
  cells(line: Line): Markup;
}

function marked(finding: Finding, content: HtmlContent): Markup {
  return html`<a class="odd ${toneOf(finding)}" href="#${finding.id}">${badge(toneOf(finding))}${content}</a>`;
}

function sidesOf(finding: Finding): HtmlContent {
  return valueList(sides(finding).map(([side, text]) => [side, clipped(text, 200)]));
}

function talliesIn({ section, at }: Pick<Line, 'section' | 'at'>): Tally {
  return (section.tallies ?? talliesOf(section))[at] ?? { values: [], others: 0 };
}

function byColumn({ group, members }: GroupView): Layout {
  const clusters = members.toSorted((a, b) => Number(b.id === group.reference) - Number(a.id === group.reference));
  const row = (
    { columns }: Section,
    cell: (column: PlaceValues) => HtmlContent,
    none: (cluster: ClusterView) => string,
  ): Markup =>
    html`${clusters.map((cluster) => {
      const own = columns.filter((column) => column.cluster === cluster.id);
      return html`<td data-label="${cluster.name}">${own.length > 0 ? own.map(cell) : html`<span class="soft">${none(cluster)}</span>`}</td>`;
    })}`;
  return {
    heads: clusters.map(({ id, name, presence }) => [
      viewLink('cluster', id, name),
      id === group.reference && ' (reference)',
      presence !== 'live' && [' ', badge(presence === 'not read' ? 'incomplete' : 'critical', presence)],
      html`<small>${id}</small>`,
    ]),
    titleCells: (section) =>
      row(
        section,
        ({ pool }) => html`<div>${pool}</div>`,
        ({ presence }) => (presence === 'live' ? 'no such pool' : presence),
      ),
    cells({ section, at, tie, odd }) {
      const cell = (column: PlaceValues): Markup => {
        const finding = odd.get(column);
        if (finding) return marked(finding, sidesOf(finding));
        return tie
          ? marked(tie, valueList([['no majority', column.values[at]]]))
          : html`<div>${column.values[at]}</div>`;
      };
      return row(section, cell, () => '–');
    },
  };
}

function byValue({ members }: GroupView): Layout {
  const names = new Map(members.map(({ id, name }) => [id, name]));
  return {
    heads: ['values, and how many have each', 'differences'],
    titleCells(section) {
      const { values, others } = talliesIn({ section, at: 0 });
      const count = values.reduce((sum, [, each]) => sum + each, 0);
      return html`<td>${others === 0 && count < members.length && `in ${count} of ${members.length} clusters`}</td><td></td>`;
    },
    cells(line) {
      const [{ tie, odd }, { values, others }] = [line, talliesIn(line)];
      const counts = values.map(([value, count]) => html`<div>${value} <small>× ${count}</small></div>`);
      const marks = [...odd]
        .slice(0, MOST_MARKS)
        .map(([{ cluster }, finding]) => marked(finding, [html` <b>${names.get(cluster)}</b>`, sidesOf(finding)]));
      return html`
        <td>${counts}${others > 0 && html`<small>and ${counted(others, 'other value')}</small>`}</td>
        <td><div class="marks">${tie && marked(tie, ' no majority')}${marks}${odd.size > MOST_MARKS && html`<small>and ${odd.size - MOST_MARKS} more</small>`}</div></td>`;
    },
  };
}

const placeOf = ({ cluster, pool }: Pick<Finding, 'cluster' | 'pool'>): string => `${cluster}/${pool ?? ''}`;

function linesOf({ findings }: GroupView, byPlace: Map<string, Finding[]>, section: Section): Line[] {
  const placed = section.columns.flatMap((column) =>
    (byPlace.get(placeOf(column)) ?? []).map((finding): [PlaceValues, Finding] => [column, finding]),
  );
  const byAttribute = groupedBy(placed, ([, finding]) => finding.attribute);
  return section.attributes.map((path, at) => ({
    section,
    at,
    tie: findings.find(
      ({ attribute, subject, row, against }) =>
        attribute === path &&
        (section.row ? row === section.row : subject === section.label) &&
        against.includes('peers'),
    ),
    odd: new Map(byAttribute.get(path)),
  }));
}

/** `isMarked` is true for a grid with a finding in it. */
export function gridOf(view: GroupView): { grid: Markup; isMarked: boolean } {
  const { group, members } = view;
  const isCounted = members.length > MOST_COLUMNS || group.sections.some(({ tallies }) => tallies);
  const layout = isCounted ? byValue(view) : byColumn(view);
  const differences = members.flatMap(({ findings }) => findings.filter(({ kind }) => kind === 'divergence'));
  const byPlace = groupedBy(differences, placeOf);
  const bodies = group.sections.map((section) => {
    const lines = linesOf(view, byPlace, section);
    const rows = lines.map((line) => {
      const tones = new Set([...line.odd.values(), ...(line.tie ? [line.tie] : [])].map(toneOf));
      const { values } = talliesIn(line);
      // A pool that a member lacks, or a member that was not read, is no agreement.
      const isSame = values.length === 1 && values[0]?.[0] !== 'unknown' && (values[0]?.[1] ?? 0) >= members.length;
      const remark = section.remarks?.[line.at];
      return html`
        <tr data-row data-group="${group.name}"${tones.size > 0 ? html` data-tones="${[...tones].join(' ')}"` : html` data-unmarked${isSame && html` data-same`}`}>
          <th scope="row">${shortName(section.attributes[line.at] ?? '')}${remark && html` <small>${remark}</small>`}</th>${layout.cells(line)}
        </tr>`;
    });
    const title = html`<tr class="title"><th scope="rowgroup" data-words>${section.label === null ? 'Cluster' : `Pool ${section.row ?? section.label}`}</th>${layout.titleCells(section)}</tr>`;
    return {
      isMarked: lines.some(({ tie, odd }) => tie ?? odd.size > 0),
      body: html`<tbody data-box>${title}${rows}</tbody>`,
    };
  });
  const grid = html`
    <table class="grid${isCounted && ' counted'}">
      <thead><tr><th scope="col">attribute</th>${layout.heads.map((head) => html`<th scope="col">${head}</th>`)}</tr></thead>
      ${bodies.map(({ body }) => body)}
    </table>`;
  return { grid, isMarked: bodies.some(({ isMarked }) => isMarked) };
}
