// A first matrix for applications with one production cluster, whose dev and staging are both smaller.
import { describe, expect, test } from 'vitest';
import { gist } from '../support/audits.ts';
import { init } from '../support/init.ts';
import { organisation } from '../support/organisation.ts';
import { stateOf } from '../support/states.ts';

const SHOP = 'acme-shop-prod/us-east1/shop';
const inServing = (changes) => ({ pools: { serving: changes } });
const upTo = (maxNodeCount) => inServing({ autoscaling: { maxNodeCount } });

describe.each([true, false])('with labels %s', (labelled) => {
  const fleet = (change = {}) =>
    organisation({ labelled, changes: { [SHOP]: change } }).filter(({ location }) => location.startsWith('us-east1'));

  test('the first audit is clean, and so is growth', async () => {
    const { text, report, audit, waivers } = await init(fleet());
    const { findings, blind_spots } = await report(fleet());
    expect([waivers, findings, blind_spots]).toEqual([undefined, [], []]);
    expect(text).not.toContain('has no peer for');
    expect(text.split('\n').length).toBeLessThan(40);
    expect(await audit(fleet(upTo(20)))).toEqual([]);
  });

  test.each([
    ['max_nodes_total', upTo(1)],
    ['node_config.machine_type', inServing({ config: { machineType: 'e2-standard-4' } })],
    ['release_channel.channel', { releaseChannel: { channel: 'RAPID' } }],
  ])('a change in %s is one finding', async (attribute, change) => {
    const { report } = await init(fleet());
    expect((await report(fleet(change))).findings).toMatchObject([{ cluster: SHOP, attribute, against: ['matrix'] }]);
  });

  test("the pool's successor is held to the same", async () => {
    const { report } = await init(fleet());
    const replaced = (change) =>
      JSON.parse(JSON.stringify(fleet(change)).replaceAll('"name":"serving"', '"name":"serving-v2"'));
    const ofProduction = async (change) =>
      (await report(replaced(change))).findings.filter(({ group }) => group?.endsWith('.production'));
    expect(await ofProduction()).toEqual([]);
    expect(await ofProduction(upTo(1))).toMatchObject([{ pool: 'serving-v2', attribute: 'max_nodes_total' }]);
  });

  test('a size that was raised by hand is not held, so undoing it is no finding', async () => {
    const { text, report } = await init(fleet(upTo(20)), [], { managed: fleet() });
    expect(text).toMatch(new RegExp(`# ${SHOP} has no peer for .*max_nodes_total`));
    const after = await report(fleet(), undefined, { states: fleet().map((each) => stateOf(each)) });
    expect(gist(after).filter((line) => !line.startsWith('waiver'))).toEqual([]);
  });
});

test('production clusters that have each other are held to no value', async () => {
  expect(Object.keys((await init(organisation())).groups)).toEqual(['apps']);
});
