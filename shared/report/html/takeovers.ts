// For each member of a group, whether it could take over from the reference.
import type { Answer, Takeover } from '../takeover.ts';
import type { GroupView, Tone } from './fleet-view.ts';
import { html, type Markup } from './markup.ts';
import { badge, prose, section, valueList } from './parts.ts';

const TONES: Record<Answer['verdict'], Tone> = { no: 'warning', 'cannot tell': 'incomplete', yes: 'clean' };

const answer = ({ verdict, reason }: Answer): Markup =>
  html`${badge(TONES[verdict], verdict)} ${reason && prose(reason)}`;

const rank = ({ now, grown }: Takeover): number =>
  Math.min(...[now, grown].map(({ verdict }) => Object.keys(TONES).indexOf(verdict)));

function row(group: string, takeover: Takeover): Markup {
  const { question, now, grown, sums } = takeover;
  const answers = valueList([
    ["At today's load", answer(now)],
    ['At full size', answer(grown)],
    ['The sum', sums?.length ? html`${sums.map((sum) => html`<div>${sum}</div>`)}` : false],
  ]);
  const isReady = now.verdict === 'yes' && grown.verdict === 'yes';
  return html`<li data-row data-group="${group}"${isReady && html` data-same`}><b>${question}</b>${answers}</li>`;
}

export function takeoversSection(groups: GroupView[]): Markup | false {
  const rows = groups.flatMap(({ group: { name, takeovers = [] } }) =>
    takeovers.toSorted((a, b) => rank(a) - rank(b)).map((takeover) => row(name, takeover)),
  );
  const list = html`<div class="card" data-limit="5"><ul>${rows}</ul></div>`;
  return rows.length > 0 && section('takeovers', 'Could it take over?', list, ['group']);
}
