// A page must never end while what it is about goes on, and a finding must never reach nobody.
import { expect, test } from 'vitest';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { readSettings } from '../../shared/io/settings.ts';
import { useStandIn } from '../support/audits.ts';
import { withConfig } from '../support/clusters.ts';
import { command } from '../support/commands.ts';
import { scratch } from '../support/processes.ts';
import { ROUTING_KEY } from '../support/stand-in/receivers.ts';
import { HOURS, WEB } from '../support/timeline.ts';
import { Edge, idOf, withMain } from './edge.ts';

const standIn = useStandIn();
const like = (pattern) => expect.stringMatching(pattern);
const SECRET = { GKE_PARITY_NOTIFY_ONCALL: ROUTING_KEY };
const oncall = (env) => `notify: { oncall: { type: pagerduty, select: { labels: { env: ${env} } } } }`;

function paged(matrix, names) {
  const edge = new Edge(standIn, matrix, names);
  edge.settings = readSettings({ ...edge.env, ...SECRET });
  edge.apply('east', { resourceLabels: { env: 'prod' } });
  edge.pages = async (after) => {
    await edge.run({ after });
    return standIn.receivers.events.splice(0).map(({ event_action, payload }) => payload?.summary ?? event_action);
  };
  return edge;
}

test('a label that is removed by hand ends no page', async () => {
  const edge = paged({ more: oncall('prod') });
  edge.apply('west', { resourceLabels: { env: 'prod' } });
  edge.change('east', withMain({ config: { spot: true } }));
  await edge.pages();
  edge.change('east', { resourceLabels: { env: undefined } });
  expect(await edge.pages()).toEqual([like(/^2 findings in group edge/)]);
});

test.each([
  [`clusters: [${idOf('east')}, ${idOf('west')}]`, /missing cluster/],
  ['select: { labels: { env: prod } }', /in group edge/],
])('a cluster that is deleted and in no state pages (%s)', async (members, summary) => {
  const edge = paged();
  edge.matrix = `version: 1\nprojects: [acme]\ngroups: { edge: { ${members} } }\n${oncall('prod')}`;
  expect(await edge.pages()).toEqual([]);
  edge.delete('east');
  expect(await edge.pages()).toContainEqual(like(summary));
});

test('a `select` that matches nothing is a finding, which it is told of', async () => {
  expect(await paged({ more: oncall('prdo') }).pages()).toEqual([like(/notify.oncall matches no cluster/)]);
});

test('a difference that gets worse does not wait again', async () => {
  const edge = paged({ slack: '{ for: 1h }', more: 'notify: { oncall: pagerduty }' }, ['east', 'west', 'south']);
  edge.apply('south', withMain({ config: { diskSizeGb: 50 } }));
  expect([await edge.pages(), await edge.pages(HOURS)]).toEqual([[], [like(/south/)]]);
  edge.apply('west', withMain({ config: { diskSizeGb: 60 } }));
  expect(await edge.pages()).toEqual([like(/has no majority/)]);
});

test('two stores that are named alike, in different folders, share no page', async () => {
  const files = {
    'parity.yaml': 'version: 1\nbaseline: { pools: { expect: { spot: false } } }\nnotify: { oncall: pagerduty }',
    'live.json': [withConfig(WEB, { spot: true })],
  };
  for (const cwd of [scratch(files), scratch(files)])
    await command(['audit', '--live', 'live.json', '--notify', '--store', '.parity'], {
      cwd,
      env: { ...standIn.env, ...SECRET },
    });
  expect(new Set(standIn.receivers.events.map(({ dedup_key }) => dedup_key)).size).toBe(2);
});

test.each(['"https://hook.test/s3cr3t"', '{ type: s3cr3t0123456789 }', '{ type: webhook, url: "https://s3cr3t" }'])(
  'a secret that is pasted into the matrix, as in %s, is not repeated in its error',
  (entry) => {
    expect(() => parseMatrix(`version: 1\nnotify: { chat: ${entry} }`, 'parity.yaml')).toThrow(
      /^(?!.*s3cr3t).*parity.yaml:2/s,
    );
  },
);
