import { describe, expect, test } from 'vitest';
import { render } from '../../shared/report/render.ts';
import { useStandIn } from '../support/audits.ts';
import { HOURS, MINUTES } from '../support/timeline.ts';
import { atVersion, DAYS, Edge, idOf, NAMES, withMachine, withMain } from './edge.ts';

const standIn = useStandIn();
const like = (pattern) => expect.stringMatching(pattern);
const OPENED = like(/^post #infra: 1 finding in group edge/);
const SPOT = withMain({ config: { spot: true } });
const [NEXT, LATER] = ['1.35.1-gke.100', '1.36.0-gke.100'];

describe('an apply', () => {
  test('is quiet, though the report has the finding and says that it waits', async () => {
    const edge = new Edge(standIn);
    edge.lock('east');
    edge.change('east', SPOT);
    const { said, report, result } = await edge.run();
    expect([said, report.status]).toEqual([[], 'diverged']);
    expect(report.findings).toMatchObject([{ explained_by: 'apply', waits_until: '2027-01-04T11:00:00.000Z' }]);
    for (const format of ['text', 'markdown', 'html'])
      expect(render(result, format)).toContain('its alert waits, until 2027-01-04 11:00 UTC');
    edge.change('east', withMain({ config: { spot: undefined } }));
    edge.unlock('east');
    expect(await edge.said()).toEqual([]);
  });

  test.each([
    ['a plan', (edge) => edge.lock('east', 'OperationTypePlan')],
    ["another cluster's apply", (edge) => edge.lock('west')],
    ['a damaged lock', () => standIn.buckets.put('gs://tf/edge/east.tflock', '{"Operation": "OperationTypeAp')],
  ])('%s explains nothing', async (_case, lock) => {
    const edge = new Edge(standIn);
    lock(edge);
    edge.change('east', SPOT);
    expect(await edge.posts()).toEqual([OPENED]);
  });

  test('that died is announced after two hours, with its holder', async () => {
    const edge = new Edge(standIn);
    edge.lock('east');
    edge.change('east', SPOT);
    expect([await edge.posts(), await edge.posts(104 * MINUTES), await edge.posts(MINUTES)]).toEqual([
      [],
      [],
      [OPENED],
    ]);
    expect(edge.message).toMatch(
      /Waited 105 minutes for a Terraform apply. runner@ci has held .* 2 hours, so the apply may have died/,
    );
    expect(edge.message).toContain('terraform force-unlock');
    expect((await edge.run()).report.findings[0].explained_by).toBeUndefined();
  });

  test('that leaves the finding behind is announced when its lock goes', async () => {
    const edge = new Edge(standIn);
    edge.lock('east');
    edge.change('east', SPOT);
    await edge.run();
    edge.unlock('east');
    expect(await edge.posts()).toEqual([OPENED]);
    expect(edge.message).toContain('Waited 15 minutes for a Terraform apply, which has ended');
  });

  test('that goes from cluster to cluster is quiet, and excuses no other setting in those that it has left', async () => {
    const edge = new Edge(standIn);
    const LIMIT = withMain({ autoscaling: { maxNodeCount: 9 } });
    for (const name of NAMES) {
      edge.lock(name);
      edge.change(name, LIMIT);
      if (name === 'south') edge.apply('canary', SPOT);
      expect(await edge.posts()).toEqual(name === 'south' ? [OPENED] : []);
      edge.apply(name);
      edge.unlock(name);
    }
    expect(edge.message).not.toContain('max_node');
  });

  test('after another cannot hold a finding back for more than two hours', async () => {
    const edge = new Edge(standIn);
    edge.change('east', SPOT);
    const posts = [];
    for (let run = 0; run < 3; run++) {
      edge.lock('east');
      posts.push(await edge.posts(HOURS));
    }
    expect(posts).toEqual([[], [], [OPENED]]);
  });
});

describe("GKE's own upgrade", () => {
  test('is quiet while it goes round, and so is the next', async () => {
    const edge = new Edge(standIn);
    for (const version of [NEXT, LATER])
      for (const name of NAMES) {
        edge.change(name, atVersion(version));
        expect(await edge.said({ after: 4 * DAYS })).toEqual([]);
      }
  });

  test('is announced when its grace is over, however the majority has moved', async () => {
    const edge = new Edge(standIn, { slack: '{ channel: "#infra", upgrade_grace: 7d }' });
    for (const name of NAMES.slice(0, 3)) {
      edge.change(name, atVersion(NEXT));
      expect(await edge.posts(3 * DAYS)).toEqual([]);
    }
    expect([await edge.posts(23 * HOURS), await edge.posts(HOURS)]).toEqual([[], [OPENED]]);
    expect(edge.message).toMatch(/south.*Waited 7 days for GKE's own upgrade/);
  });

  test.each([
    ['two minors', {}, atVersion(LATER)],
    [
      'a cluster that is upgraded by hand',
      { releaseChannel: { channel: 'UNSPECIFIED' }, ...withMain({ management: { autoUpgrade: false } }) },
      atVersion(NEXT),
    ],
    ['a version that the matrix forbids', {}, atVersion(NEXT), { group: 'expect: { minor_version: "1.34" }' }],
  ])('does not explain %s', async (_case, everywhere, change, matrix = {}) => {
    const edge = new Edge(standIn, matrix);
    for (const name of NAMES) edge.apply(name, everywhere);
    edge.apply('east', change);
    expect(await edge.posts()).toEqual([like(/^post/)]);
  });

  test('hides no other change in the same cluster', async () => {
    const edge = new Edge(standIn);
    edge.change('east', { ...atVersion(NEXT), status: 'RECONCILING' });
    edge.change('east', SPOT);
    expect(await edge.posts()).toEqual([OPENED]);
    expect(edge.message).not.toContain('version');
  });
});

test('while GKE changes a pool, its version waits as long as that lasts, and its other settings an hour', async () => {
  const edge = new Edge(standIn);
  edge.change('east', withMain({ status: 'RECONCILING', version: LATER, config: { spot: true } }));
  expect([await edge.posts(), await edge.posts(HOURS)]).toEqual([[], [OPENED]]);
  expect(edge.message).toContain('Waited 60 minutes for a GKE operation, which is still running');
  await edge.run({ after: 3 * DAYS });
  expect(edge.message).not.toContain('version');
  edge.change('east', withMain({ status: 'RUNNING' }));
  expect(await edge.posts()).toEqual([
    like(/New, warning: minor_version.*Waited 3 days for a GKE operation, which has ended/s),
  ]);
});

describe('a change of majority', () => {
  const BIG = withMachine('n2-highmem-8');

  test('only edits the message, until the last cluster follows', async () => {
    const edge = new Edge(standIn);
    edge.apply('canary', BIG);
    expect(await edge.posts()).toEqual([OPENED]);
    for (const name of ['east', 'west']) {
      edge.apply(name, BIG);
      expect(await edge.said()).toEqual([like(/^edit/)]);
    }
    expect(edge.message).toMatch(/south.*The majority has moved/);
    edge.apply('south', BIG);
    expect(await edge.posts()).toEqual([like(/Resolved.*Fixed: machine_type differs in acme\/us-east1\/south/s)]);
  });

  test('does not call the canary fixed', async () => {
    const edge = new Edge(standIn);
    edge.apply('canary', BIG);
    await edge.run();
    for (const name of NAMES) edge.apply(name, BIG);
    expect(await edge.posts()).toEqual([
      like(/Matched by its peers, and itself unchanged: machine_type differs in acme\/us-east1\/canary/),
    ]);
  });

  test('is news when it brings a third value, or drift', async () => {
    const edge = new Edge(standIn);
    edge.apply('canary', BIG);
    await edge.run();
    for (const name of ['east', 'west']) edge.apply(name, BIG);
    edge.apply('south', withMachine('e2-medium'));
    expect(await edge.posts()).toEqual([like(/New, critical: machine_type differs in acme\/us-east1\/south/)]);
    edge.change('west', withMachine('n2-standard-8'));
    expect(await edge.posts()).toEqual([like(/New, critical: machine_type differs in acme\/us-east1\/west/)]);
  });
});

describe('one cause', () => {
  test('a resize is one item for people, and several findings for programs', async () => {
    const edge = new Edge(standIn);
    for (const name of NAMES) edge.apply(name, withMain({ autoscaling: null, initialNodeCount: 2 }));
    edge.change('east', withMain({ initialNodeCount: 1 }));
    const { said, report, result } = await edge.run();
    const [cause, ...others] = report.findings.toSorted((a, b) => Number('caused_by' in a) - Number('caused_by' in b));
    expect([cause.attribute, others.map(({ caused_by }) => caused_by)]).toEqual(['node_count', [cause.id, cause.id]]);
    expect(said).toEqual(['post #infra: 1 finding in group edge, 1 critical']);
    expect(render(result, 'text').match(/CRITICAL/g)).toHaveLength(1);
    expect(render(result, 'markdown').match(/####/g)).toHaveLength(1);
    for (const text of [edge.message, ...['text', 'markdown', 'html'].map((format) => render(result, format))])
      expect(text).toContain('max_nodes_total is 3');
    edge.change('east', withMain({ initialNodeCount: 2 }));
    expect((await edge.posts())[0].match(/Fixed/g)).toHaveLength(1);
  });

  test("a cluster's lost zone is one item with its pools'", async () => {
    const edge = new Edge(standIn);
    edge.change('east', { locations: ['us-east1-b', 'us-east1-c'] });
    const { said, report } = await edge.run();
    expect(report.findings.filter(({ caused_by }) => !caused_by)).toMatchObject([
      { pool: null, attribute: 'node_locations' },
    ]);
    expect([report.findings.length > 3, said]).toEqual([true, [OPENED]]);
  });

  test('is accepted by one command, which the message gives', async () => {
    const edge = new Edge(standIn);
    edge.change('east', withMain({ autoscaling: { maxNodeCount: 9 } }));
    const { id } = (await edge.run()).report.findings.find((each) => !each.caused_by);
    expect(edge.message.match(/gke-parity waive \w+|SAY WHY/g)).toEqual([`gke-parity waive ${id}`]);
  });

  test('drift and a difference from peers are two items, each with its own advice', async () => {
    const edge = new Edge(standIn, {}, [...NAMES, 'north']);
    edge.change('east', SPOT);
    edge.apply('west', SPOT);
    await edge.run();
    expect(edge.message).toMatch(/east.*Changed outside Terraform.*west.*Live and state agree/);
  });
});

test('waivers that expire within a week are announced once for their group', async () => {
  const waiver = (name, until) =>
    `- { cluster: ${idOf(name)}, attribute: spot, until: ${until}, owner: Data, reason: Trial }`;
  const more = ['waivers:', waiver('east', '2027-01-20'), waiver('west', '2027-01-20'), waiver('south', '2027-03-01')];
  const edge = new Edge(standIn, { more: more.join('\n') });
  for (const name of ['east', 'west', 'south']) edge.change(name, SPOT);
  expect(await edge.posts(8 * DAYS)).toEqual([]);
  const [notice, ...others] = await edge.posts(DAYS);
  expect(notice).toMatch(/2 findings in group edge expire soon: 2027-01-20.*east, pool main: Trial \(Data\)/s);
  expect([others, await edge.posts(DAYS), await edge.posts(6 * DAYS)]).toEqual([[], [], []]);
  expect(await edge.posts(DAYS)).toEqual([like(/^post #infra: \d findings in group edge/)]);
  for (const name of ['east', 'west']) edge.change(name, withMain({ config: { spot: undefined } }));
  expect(await edge.posts()).toEqual([like(/Resolved: group edge/)]);
});
