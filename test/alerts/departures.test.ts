import { describe, expect, test } from 'vitest';
import { gist, useStandIn } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { command } from '../support/commands.ts';
import { stateOf } from '../support/states.ts';
import { STORE } from '../support/timeline.ts';
import { DAYS, Edge, edgeMatrix, idOf } from './edge.ts';

const standIn = useStandIn();
const like = (pattern) => expect.stringMatching(pattern);

describe('a cluster that leaves, though the matrix is the same', () => {
  const MATRIX = edgeMatrix().replace('select: {}', 'select: { labels: { app: web } }');
  const history = async (edge) =>
    JSON.parse((await command(['changes', '--format=json', `--store=${STORE}`], { env: edge.env })).stdout)
      .changes.filter(({ event }) => event === 'left')
      .map(({ cluster, group }) => [cluster, group]);

  async function labelled() {
    const edge = new Edge(standIn, {}, ['a', 'b', 'c']);
    edge.matrix = MATRIX;
    for (const name of ['a', 'b', 'c']) edge.apply(name, { resourceLabels: { app: 'web' } });
    await edge.run();
    edge.apply('c', { resourceLabels: { app: 'wbe' } });
    return edge;
  }

  test('its group is announced once, and is in the history', async () => {
    const edge = await labelled();
    const { report, said } = await edge.run();
    expect([gist(report), said]).toEqual([['departure c edge'], [like(/^post #infra: 1 finding in group edge/)]]);
    expect([await edge.posts(6 * DAYS), await edge.posts(2 * DAYS), await edge.posts(8 * DAYS)]).toEqual([[], [], []]);
    expect([edge.message, await history(edge)]).toEqual([like(/No longer audited/), [[idOf('c'), 'edge']]]);
  });

  test('is no news where the matrix has changed with it', async () => {
    const edge = await labelled();
    edge.matrix = MATRIX.replace('app: web', 'app: "we*"');
    expect(await edge.said()).toEqual([]);
  });

  test("its label's rules is announced, though its new label's route is quiet, until it is back", async () => {
    const routes = '{ channel: "#infra", routes: [{ select: { labels: { env: dev } }, min_severity: critical }] }';
    const edge = new Edge(standIn, { group: 'overrides: { env=dev: { except: [machines] } }', slack: routes }, []);
    const label = (name, env) => edge.apply(name, { resourceLabels: { env } });
    for (const [name, env] of Object.entries({ a: 'prod', b: 'prod', c: 'dev' })) label(name, env);
    await edge.run();
    label('b', 'dev');
    const { report, said } = await edge.run();
    expect([gist(report), said]).toEqual([['departure b labels'], [like(/^post #infra/)]]);
    label('b', 'prod');
    expect([await edge.posts(), await history(edge)]).toEqual([[like(/Fixed/)], []]);
    edge.matrix = edgeMatrix({
      group: 'overrides: { env=prod: { except: [machines] }, env=dev: { except: [machines] } }',
    });
    expect(await edge.said()).toEqual([]);
  });

  test('the audit is announced, and a state that merely cannot be read is not', async () => {
    const edge = new Edge(standIn, {}, ['a']);
    standIn.clusters = [...standIn.projects.get('acme'), cluster('acme-db/us-east1/db')];
    standIn.buckets.put('gs://tf/edge/db.tfstate', stateOf(cluster('acme-db/us-east1/db')));
    edge.matrix = 'version: 1\nterraform: { states: ["gs://tf/edge/*.tfstate"] }\nslack: "#infra"';
    await edge.run();
    standIn.buckets.put('gs://tf/edge/db.tfstate', '{');
    expect(gist((await edge.run()).report)).toEqual(['blind unreadable']);
    await edge.run();
    standIn.buckets.objects.delete('gs://tf/edge/db.tfstate');
    const { report, said } = await edge.run();
    expect(gist(report)).toEqual(['departure db']);
    // The state was never read, so its blind spot is not fixed.
    expect(said).toContainEqual('edit #infra: No longer audited: blind spots');
    expect(await history(edge)).toEqual([['acme-db/us-east1/db', undefined]]);
  });
});
