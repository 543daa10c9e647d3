// With a store, a difference is put on whoever left the value that all had.
import { describe, expect, test } from 'vitest';
import { gist, useStandIn } from '../support/audits.ts';
import { command } from '../support/commands.ts';
import { LEDGER } from '../support/timeline.ts';
import { DAYS, Edge, edgeMatrix, idOf, withMachine, withMain } from './edge.ts';

const standIn = useStandIn();
const like = (pattern) => expect.stringMatching(pattern);
const SMALL = withMachine('e2-medium');
const USUAL = withMachine('n2-standard-8');
const blamed = async (edge, options) => gist((await edge.run(options)).report).map((line) => line.split(' ')[1]);

async function settled(names, matrix) {
  const edge = new Edge(standIn, matrix, names);
  await edge.run();
  return edge;
}

function withoutMemory(change = () => undefined) {
  const ledger = JSON.parse(standIn.buckets.text(LEDGER));
  standIn.buckets.put(LEDGER, { ...ledger, memory: change(ledger.memory) });
}

test('a majority that moves is blamed and told to go back, until the rest follow', async () => {
  const edge = await settled(['a', 'b', 'c']);
  for (const name of ['a', 'b']) edge.apply(name, SMALL);
  expect(await blamed(edge)).toEqual(['a/main', 'b/main']);
  expect((await edge.run()).report.findings[0]).toMatchObject({
    message: 'machine_type is e2-medium; 1 peer still has n2-standard-8.',
    fix: { terraform: like(/n2-standard-8/) },
  });
  edge.apply('c', SMALL);
  expect(await blamed(edge)).toEqual([]);
  edge.apply('c', USUAL);
  expect(await blamed(edge)).toEqual(['c/main']);
});

test('where all have left it for different values, each is blamed', async () => {
  const edge = await settled(['a', 'b']);
  edge.apply('a', SMALL);
  edge.apply('b', withMachine('e2-small'));
  const { report } = await edge.run();
  expect(report.findings.map(({ message }) => message)).toEqual(Array(2).fill(like(/all had n2-standard-8/)));
});

test('of two, the one whose pool was replaced is blamed, and `explain` shows the change', async () => {
  const edge = await settled(['a', 'b']);
  edge.apply('b', { pools: { main: undefined, 'main-1f3c': { config: { spot: true } } } });
  const [finding] = (await edge.run()).report.findings;
  expect(finding).toMatchObject({ cluster: idOf('b'), attribute: 'node_config.spot' });
  const { stdout } = await command(['explain', finding.id, '--now', new Date(edge.clock.time).toISOString()], {
    env: edge.env,
  });
  expect(stdout).toMatch(/History[^]*us-east1\/b, pool main-1f3c {2}created/);
});

test('a pool that most clusters have lost is missing from them', async () => {
  const edge = new Edge(standIn, {}, ['a', 'b', 'c']);
  edge.matrix = edgeMatrix().replace('same: [minor_version]', 'same: all');
  for (const name of ['a', 'b', 'c']) edge.apply(name, { pools: { gpu: {} } });
  await edge.run();
  for (const name of ['a', 'b']) edge.apply(name, { pools: { gpu: undefined } });
  expect(await blamed(edge)).toEqual(['a', 'b']);
});

test('a single reference that moves is still the standard', async () => {
  const edge = await settled(['a', 'b'], { group: `reference: ${idOf('a')}` });
  edge.apply('a', SMALL);
  expect(await blamed(edge)).toEqual(['b/main']);
});

test('a waived outlier does not keep the others from settling on a new value', async () => {
  const more = `waivers: [{ cluster: ${idOf('c')}, attribute: machine_type, value: e2-small, reason: Meant }]`;
  const edge = await settled(['a', 'b', 'c'], { more });
  edge.apply('c', withMachine('e2-small'));
  await edge.run();
  edge.apply('a', SMALL);
  expect(await blamed(edge)).toEqual(['a/main']);
  edge.apply('b', SMALL);
  expect(await blamed(edge)).toEqual([]);
});

test('a run that cannot read a member settles nothing', async () => {
  const edge = await settled(['a', 'b', 'c']);
  for (const name of ['a', 'b']) edge.apply(name, SMALL);
  const [all, ids] = [standIn.projects.get('acme'), { acme: ['us-east1-b'] }];
  Object.assign(standIn, { clusters: all.slice(0, 2), missingZones: ids });
  await edge.run();
  await edge.run();
  Object.assign(standIn, { clusters: all, missingZones: {} });
  expect(await blamed(edge)).toEqual(['a/main', 'b/main']);
});

describe('a memory that is lost', () => {
  async function afterTwoMoved() {
    const edge = await settled(['a', 'b', 'c']);
    for (const name of ['a', 'b']) edge.apply(name, SMALL);
    await edge.run();
    return edge;
  }

  test.each([() => undefined, (memory) => ({ ...memory, settled: 7 }), (memory) => ({ ...memory, version: 2 })])(
    'starts again from the history, and says nothing: %#',
    async (change) => {
      const edge = await afterTwoMoved();
      withoutMemory(change);
      const { said, report } = await edge.run();
      expect([said, gist(report).length]).toEqual([[], 2]);
    },
  );

  test('with the history too leaves the vote, and the incident open', async () => {
    const edge = await afterTwoMoved();
    withoutMemory();
    for (const name of standIn.buckets.objects.keys())
      if (/history|snapshot/.test(name)) standIn.buckets.objects.delete(name);
    const { said, report } = await edge.run();
    expect([said, gist(report)]).toEqual([[like(/^edit #infra: 1 finding/)], [like(/c\/main/)]]);
  });
});

describe('a promotion', () => {
  const PROMOTION = { group: 'promotion: { order: [dev, staging], within: 10d }' };
  const NAMES = ['dev', 'staging', 'prod'];
  const stages = async (edge, options) =>
    (await edge.run(options)).report.findings.map(({ kind, live, cluster }) =>
      kind === 'rollout' ? live.stage : cluster,
    );

  test('is one message for settings that move together, from the first wave to the last', async () => {
    const edge = await settled(NAMES, PROMOTION);
    const release = { pools: { main: { config: { machineType: 'e2-medium', labels: { release: 'two' } } } } };
    edge.apply('dev', release);
    const { report, said } = await edge.run();
    expect([report.status, said]).toEqual([
      'clean',
      [like(/^post #infra: Rollout edge-2027-01-04 is on track: 1 of 3/)],
    ]);
    expect(report.findings[0].message).toMatch(/labels.release from unset to two/);
    expect(report.findings[0].waves.map(({ next }) => next)).toEqual([[], [idOf('staging')], []]);
    edge.apply('staging', release);
    expect(await edge.posts(3 * DAYS)).toEqual([]);
    edge.apply('prod', release);
    expect([await edge.posts(3 * DAYS), await edge.said()]).toEqual([[like(/^reply .*is complete/)], []]);
  });

  test('is overdue after `within`, however often the first wave changes its mind, and can be taken back', async () => {
    const edge = await settled(NAMES, PROMOTION);
    edge.apply('dev', SMALL);
    await edge.run();
    edge.apply('dev', withMachine('e2-small'));
    expect(await edge.posts(9 * DAYS)).toEqual([]);
    expect(await edge.posts(2 * DAYS)).toEqual([like(/^broadcast .*overdue.*staging and prod have not moved/s)]);
    edge.apply('dev', USUAL);
    expect(await edge.posts()).toEqual([like(/was taken back/)]);
  });

  test('can follow another that has not ended', async () => {
    const edge = await settled(NAMES, PROMOTION);
    const after = async (name, change) => {
      edge.apply(name, change);
      return stages(edge, { after: 3 * DAYS });
    };
    await after('dev', SMALL);
    await after('staging', SMALL);
    expect(await after('dev', withMachine('e2-small'))).toEqual(['on track', 'on track']);
    expect(await after('prod', SMALL)).toEqual(['on track']);
    expect(await after('prod', withMachine('e2-small'))).toEqual(['out of turn']);
  });

  test('is overdue while the last wave stands still, however many values pass through the others', async () => {
    const edge = await settled(NAMES, PROMOTION);
    const seen = [];
    for (const machine of ['e2-medium', 'e2-small', 'e2-micro'])
      for (const name of ['dev', 'staging']) {
        edge.apply(name, withMachine(machine));
        seen.push((await stages(edge, { after: 3 * DAYS }))[0]);
      }
    expect(seen).toEqual([...Array(4).fill('on track'), 'overdue', 'overdue']);
  });

  test.each([
    ['a change by hand', (edge) => edge.change('dev', SMALL), ['dev']],
    ['a change that starts later, even on the reference', (edge) => edge.apply('prod', SMALL), ['prod']],
    ['a change that breaks an `expect`', (edge) => edge.apply('dev', withMachine('n1-standard-1')), ['dev']],
    [
      'a cluster in no state',
      (edge) => (edge.change('dev', SMALL), standIn.buckets.objects.delete('gs://tf/edge/dev.tfstate')),
      ['dev', 'dev'],
    ],
  ])('does not excuse %s', async (_case, change, names) => {
    const more = 'baseline: { pools: { expect: { machine_type: { not: n1-standard-1 } } } }';
    const edge = await settled(NAMES, { group: `${PROMOTION.group}, reference: ${idOf('prod')}`, more });
    change(edge);
    expect(await stages(edge)).toEqual(names.map(idOf));
  });

  test('excuses no third value, nor its own where that was set by hand', async () => {
    const edge = await settled(NAMES, PROMOTION);
    edge.apply('dev', SMALL);
    await edge.run();
    edge.change('staging', SMALL);
    edge.apply('prod', withMachine('e2-small'));
    expect(await stages(edge)).toEqual([idOf('prod'), idOf('staging'), 'on track']);
  });

  test('does not take over a change that began in a later wave', async () => {
    const edge = await settled(NAMES, PROMOTION);
    edge.apply('prod', SMALL);
    await edge.run();
    edge.apply('dev', SMALL);
    expect(await stages(edge)).toEqual([idOf('dev'), idOf('prod')]);
  });

  test('goes on in silence while a state or the project cannot be read', async () => {
    const edge = await settled(NAMES, PROMOTION);
    edge.apply('dev', SMALL);
    await edge.run();
    for (const source of [/b\/tf\/o/, /clusters/]) {
      standIn.fail(source, { status: 403 });
      expect(await edge.posts()).toEqual([]);
      standIn.faults = [];
      expect([await edge.posts(), await stages(edge)]).toEqual([[], ['on track']]);
    }
  });

  test('waits an hour for the state of a cluster that moves while it cannot be read', async () => {
    const edge = await settled(NAMES, PROMOTION);
    edge.change('dev', SMALL);
    standIn.fail(/dev\.tfstate/, { status: 403 });
    standIn.buckets.put('gs://tf/edge/dev.tfstate', standIn.buckets.text('gs://tf/edge/dev.tfstate'));
    expect(await edge.posts()).toEqual([]);
    expect(await edge.posts(DAYS / 24)).toContainEqual(like(/1 finding in group edge/));
  });

  test('turns round when the first wave goes back, and names who was forgotten', async () => {
    const edge = await settled([...NAMES, 'west'], PROMOTION);
    for (const name of NAMES) {
      edge.apply(name, SMALL);
      await edge.run();
    }
    for (const name of ['dev', 'staging']) edge.apply(name, USUAL);
    expect(await edge.posts()).toEqual([]);
    expect(await edge.posts(11 * DAYS)).toEqual([like(/overdue.*e2-medium to n2-standard-8.*and prod has not moved/s)]);
  });

  test('goes on while an apply replaces a pool, whose successor is unmanaged until then', async () => {
    const edge = await settled(NAMES, PROMOTION);
    const successor = { 'main-1f3c': { config: { machineType: 'e2-medium' } } };
    edge.apply('dev', { pools: { main: undefined, ...successor } });
    await edge.run();
    edge.lock('staging');
    edge.change('staging', { pools: successor });
    const { report, said } = await edge.run();
    expect([gist(report), said]).toEqual([['unmanaged staging/main-1f3c'], []]);
  });

  test('reports an `order` that matches no cluster', async () => {
    const edge = new Edge(standIn, { group: 'promotion: { order: [env=dve] }' }, NAMES);
    expect(await stages(edge)).toEqual(['no match']);
  });
});

test('news of a cluster that the incident has not named is sent to the channel, and a warning is reminded of weekly', async () => {
  const edge = await settled();
  const label = (value) => withMain({ config: { labels: { team: value } } });
  edge.change('canary', label('x'));
  await edge.run();
  edge.change('canary', withMain({ config: { tags: ['x'] } }));
  expect(await edge.posts()).toEqual([like(/^reply/)]);
  edge.change('east', label('y'));
  expect(await edge.posts()).toEqual([like(/^broadcast/)]);
  expect([await edge.posts(6 * DAYS), await edge.posts(DAYS)]).toEqual([[], [like(/Reminder/)]]);
});
