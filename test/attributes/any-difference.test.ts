// Whatever the clusters and pools are called, a change to any one attribute of one peer is reported.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CATALOGUE, shortName } from '../../shared/attributes/catalogue.ts';
import { snapshotText } from '../../shared/sources/snapshot-file.ts';
import { auditOf, reportOf } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { MACHINE_TYPES, ZONES } from '../support/compute.ts';

const SEED = 20_270_104;
const PAGE = readFileSync(new URL('../../docs/attributes.md', import.meta.url), 'utf8').split('\n## Clusters');
const SETTINGS = Object.values(CATALOGUE).flatMap(({ attributes }) => attributes.filter(({ derived }) => !derived));

/** The settings in which people use names. This list is the test's own, so that a wrong trait fails it. */
const MAY_HOLD_NAMES =
  /(?:labels|tags|metadata|account|keys|workload_pool|taint\.(?:key|value)|affinity\.values|pools|gcs_uri|project|fqdns|server|host|header\.value|range|range_names?|description|group|domain|(?:exclusion|display)_name|dataset_id)$/;

function isComparedByAll({ level, path }) {
  const row = PAGE[level === 'pool' ? 0 : 1].split('\n').find((line) => line.startsWith(`| \`${shortName(path)}\` |`));
  return row.split('|')[4].trim() !== '';
}

/** The usual value of a field, or the odd one. Where it is text, the two differ only in the word from `names`. */
function sample(field, names, isOdd, choice) {
  const mayHoldNames = field.type === 'link' || MAY_HOLD_NAMES.test(field.path);
  // A name of one's own may excuse such a field, so there each peer takes the other's.
  const word = `x-${names[Number(isOdd !== mayHoldNames)]}-8`;
  // An exclusion's name blocks nothing, and its options are enums.
  const changed =
    field.key === 'maintenance_exclusion'
      ? field.children[1 + (choice % 2)]
      : field.children[choice % field.children.length];
  const item = () =>
    Object.fromEntries(
      field.children.map((child) => [
        child.key,
        sample(child, names, isOdd && child === changed, choice >> 3) ?? false,
      ]),
    );
  const byType = {
    flag: () => (isOdd === (choice % 2 === 0) ? true : undefined),
    number: () => 11 + Number(isOdd),
    duration: () => (isOdd ? '7s' : '8s'),
    time: () =>
      `2027-01-0${field.path.includes('exclusion') ? 9 : 2}T0${Number(isOdd) + (field.key === 'end_time' ? 6 : 1)}:00:00Z`,
    version: () => (isOdd ? '1.33.1' : '1.34.1'),
    list: () => [word],
    scopes: () => [word],
    map: () => ({ key: word }),
    block: () => [item()],
    blocks: () => [item()],
  };
  return field.type in byType ? byType[field.type]() : word;
}

/** Three clusters of a snapshot, of which the last is the odd one. Each is named after the word in its value. */
function trio(template, attribute, at, { names, named, choice }) {
  return [false, false, true].map((isOdd, index) => {
    const own = names[Number(isOdd)];
    const copy = structuredClone(template);
    Object.assign(copy, { project: named === 'project' ? own : 'acme', location: `us-north${3 * at + index + 1}` });
    copy.name = named === 'cluster' ? own : 'main';
    copy.id = `${copy.project}/${copy.location}/${copy.name}`;
    copy.pools[0].name = named === 'pool' ? own : 'main';
    const { values, reported } = attribute.level === 'pool' ? copy.pools[0] : copy;
    if (attribute.within) values[attribute.within] = true;
    if (attribute.path.includes('.recurring_window.')) {
      const window = { start_time: '2027-01-02T01:00:00Z', end_time: '2027-01-02T06:00:00Z', recurrence: 'FREQ=DAILY' };
      for (const [key, value] of Object.entries(window)) values[`maintenance_policy.recurring_window.${key}`] = value;
    }
    values[attribute.path] = sample(attribute, names, isOdd, choice);
    if (attribute.type === 'flag') reported[attribute.path] = true;
    return copy;
  });
}

const name = fc.constantFrom('highmem', 'standard', 'ssd', 'balanced', 'east', 'spot', 'l4', 'stable', 'v1', 'true');
const naming = fc.record({
  names: fc.uniqueArray(name, { minLength: 2, maxLength: 2 }),
  choice: fc.nat(2 ** 16),
  hasReference: fc.boolean(),
});

test.each(['cluster', 'pool', 'project'])('any setting, where each %s is named after its value', async (named) => {
  const { checked } = await auditOf({ live: [cluster('acme/us-east1/main')], dumps: {} });
  const stored = JSON.parse(snapshotText(checked.snapshot, '2027-01-04T09:00:00Z'));
  const namings = fc.sample(naming, { seed: SEED + named.length, numRuns: SETTINGS.length });
  const trios = SETTINGS.map((attribute, at) => trio(stored.clusters[0], attribute, at, { ...namings[at], named }));
  const clusters = trios.flat();
  const projects = [...new Set(clusters.map(({ project }) => project))];
  const snapshot = { ...stored, clusters, projects, listedWhole: projects };

  const reportedBy = async (same) => {
    const groups = SETTINGS.map((attribute, at) => {
      const ids = trios[at].map(({ id }) => id);
      const rule = { same: same(attribute) };
      const rules = attribute.level === 'pool' ? { pools: { any: { match: '*', ...rule } } } : rule;
      return [`g${at}`, { clusters: ids, reference: namings[at].hasReference ? ids[0] : undefined, ...rules }];
    });
    const matrix = `groups: ${JSON.stringify(Object.fromEntries(groups))}`;
    const { findings } = await reportOf({ dumps: { snapshot }, matrix });
    const found = new Set(findings.map((finding) => `${finding.cluster} ${finding.attribute}`));
    return SETTINGS.filter(({ path }, at) => found.has(`${trios[at][2].id} ${path}`));
  };
  const missed = (wanted, reported) => wanted.filter((each) => !reported.includes(each)).map(({ path }) => path);

  expect(SETTINGS.length).toBeGreaterThan(290);
  expect(missed(SETTINGS, await reportedBy(({ path }) => [path]))).toEqual([]);
  const [listed, byAll] = [SETTINGS.filter(isComparedByAll), await reportedBy(() => 'all')];
  expect([missed(listed, byAll), missed(byAll, listed)]).toEqual([[], []]);
});

test('any derived attribute that can be told from saved clusters, zones and machine types', async () => {
  const usual = cluster('acme/us-east1/amd64', { pools: { regional: { autoscaling: undefined } } });
  const odd = cluster('acme/us-central1-a/arm64', {
    currentMasterVersion: '1.31.1-gke.1',
    fleet: { project: 'hub' },
    pools: {
      zonal: { autoscaling: undefined, version: '1.31.1-gke.1', config: { machineType: 't2a-standard-4' } },
      extra: { config: { labels: { spare: 'yes' } } },
    },
  });
  odd.nodePools[0].config.diskSizeGb = 200;
  const small = { kind: 'compute#machineType', name: 't2a-standard-4', guestCpus: 4, memoryMb: 16_384 };
  const machines = [...MACHINE_TYPES, { ...small, zone: 'us-central1-a', architecture: 'ARM64' }];
  const [ofClusters, ofPools] = ['cluster', 'pool'].map((level) =>
    CATALOGUE[level].attributes
      .filter(({ derived, path }) => derived && !['reachable_nodes', 'end_of_support'].includes(path))
      .map(({ path }) => path),
  );
  const group = {
    select: {},
    reference: 'acme/us-east1/amd64',
    same: ofClusters,
    pools: { any: { match: ['regional', 'zonal'], same: ofPools } },
  };
  const matrix = `groups: ${JSON.stringify({ g: group })}`;
  const { findings } = await reportOf({ live: [usual, odd], dumps: { zones: ZONES, machines }, matrix });
  const on = (pool) =>
    findings.filter((each) => each.kind === 'divergence' && each.pool === pool).map(({ attribute }) => attribute);
  expect([on(null).sort(), on('zonal').sort()]).toEqual([ofClusters.toSorted(), ofPools.toSorted()]);
});
