// Makes up fleets and their matrices in the model's terms, and writes them as the product reads them.
import { CATALOGUE } from '../../shared/attributes/catalogue.ts';
import { seeded } from '../support/seeded.ts';

const NAMES = ['alder', 'birch', 'cedar', 'elm', 'fir'];
const KINDS = ['web', 'cache', 'jobs'];
const WINDOW = /^maintenance_policy\.(?:daily|recurring)/;

/** The kinds of pool differ in these, which is more than any noise can undo. */
const MARKERS = ['team', 'tier', 'job', 'lane', 'bay'];

/** What `same: all` compares. Autopilot has no pools to compare, and a window's parts are one column. */
export const SETTINGS = Object.values(CATALOGUE)
  .flatMap(({ attributes }) => attributes)
  .filter(
    ({ betweenPeers, derived, path }) => betweenPeers && !derived && path !== 'enable_autopilot' && !WINDOW.test(path),
  );

/** A value of the field that stands for the word. Words end in a digit, or hold a cluster's name. */
function written(field, word) {
  const digit = Number(word.at(-1));
  const item = () => Object.fromEntries(field.children.map((child) => [child.key, written(child, word) ?? false]));
  const byType = {
    flag: () => (digit === 0 ? true : undefined),
    number: () => 11 + digit,
    duration: () => `${7 + digit}s`,
    time: () => `2027-06-0${1 + digit}T0${field.key === 'end_time' ? 6 : 1}:00:00Z`,
    list: () => [word],
    scopes: () => [`https://www.googleapis.com/auth/${word}`],
    block: () => [item()],
    blocks: () => [item()],
  };
  return field.type in byType ? byType[field.type]() : word;
}

/** A daily window of four hours, in any of its three forms and from any date. */
function writtenWindow(word, form) {
  const [hour, day] = [Number(word.at(-1)), `2026-03-0${1 + form}`];
  const path = 'maintenance_policy.recurring';
  if (form === 0) return { 'maintenance_policy.daily_maintenance_window.start_time': `0${hour}:00` };
  const block = { recurrence: 'FREQ=DAILY', window_start_time: [{ hours: hour }], window_duration: '14400s' };
  if (form === 1) return { [`${path}_maintenance_window`]: [block] };
  return {
    [`${path}_window.start_time`]: `${day}T0${hour}:00:00Z`,
    [`${path}_window.end_time`]: `${day}T0${hour + 4}:00:00Z`,
    [`${path}_window.recurrence`]: 'FREQ=DAILY',
  };
}

export function madeUp(seed, { rolesMayPair = true } = {}) {
  const random = seeded(seed);
  const chance = (odds) => random() < odds;
  const pick = (items) => items[Math.floor(random() * items.length)];
  // Each setting of the catalogue has its turn, beside a map that people put names in.
  const own = SETTINGS[seed % SETTINGS.length];
  const [ofPools, ofClusters] = [
    CATALOGUE.pool.byPath.get('node_config.labels'),
    CATALOGUE.cluster.byPath.get('resource_labels'),
  ];
  // In a matrix, `resource_labels` names the cluster's and the pools' at once.
  const named = own.key === 'resource_labels' ? ofPools : pick([ofPools, ofClusters]);
  const attributes = new Map(
    [own, named].flatMap((each) =>
      (each.type === 'map' ? ['.a', '.b'] : ['']).map((key) => [`${each.level}:${each.path}${key}`, each]),
    ),
  );
  const columns = { cluster: ['cluster:window'], pool: [] };
  for (const [column, { level }] of attributes) columns[level].push(column);
  const isPlain = (column) => ['number', 'word', 'map'].includes(attributes.get(column)?.type);
  const names = NAMES.slice(0, pick([2, 3, 3, 4, 5]));
  const layout = pick(rolesMayPair ? ['no role', 'role', 'role, other names'] : ['no role']);
  const fleet = {
    seed,
    attributes,
    columns,
    layout,
    kinds: KINDS.slice(0, pick([1, 2, 3])),
    rollouts: {},
    forbidden: {},
  };

  const wordFor = (column, name) => {
    const attribute = attributes.get(column);
    if (attribute?.type === 'flag') return pick(['v0', 'v0', 'v0', 'v1']);
    if (attribute === ofPools || attribute === ofClusters) {
      if (column.endsWith('.b')) return pick([`of-${name}`, `of-${name}`, `of-${name}`, `of-${names[0]}`, 'v1']);
      if (chance(0.1)) return undefined;
    }
    return pick(['v0', 'v0', 'v0', 'v0', 'v1', 'v2']);
  };
  const placeAt = (level, name) => {
    const place = { values: {}, recorded: {}, waived: {} };
    for (const column of columns[level]) {
      const word = (place.values[column] = wordFor(column, name));
      // The other settings have changes that are no drift.
      const mayDrift = isPlain(column) && /node_config|:resource_labels/.test(column) && !column.endsWith('.b');
      if (mayDrift && word && chance(0.15)) place.recorded[column] = word === 'v0' ? 'v1' : 'v0';
      else if (isPlain(column) && word && chance(0.1)) place.waived[column] = chance(0.7) ? word : 'v3';
    }
    return place;
  };
  const references = pick([0, 0, 1, 1, 3]);
  const whole = pick(names);
  fleet.hasReference = references > 0;
  fleet.clusters = names.map((name, at) => ({
    ...placeAt('cluster', name),
    name,
    id: `p${seed}-${at}x/us-north${at + 1}/${name}`,
    isReference: at < references,
    isUnread: name !== whole && chance(0.1),
    form: pick([0, 0, 1, 2, 3]),
    except: [...attributes.keys()].filter((column) => !attributes.get(column).switchedBy && chance(0.08)),
    // Where one cluster has every kind, the best pairing is by kind.
    pools: fleet.kinds
      .filter((kind) => (name === whole && rolesMayPair) || kind === fleet.kinds[0] || chance(0.8))
      .map((kind, position) => ({
        ...placeAt('pool', name),
        kind,
        name: `w-${layout === 'role, other names' ? `n${at}${(at + position) % 3}` : kind}${pick(['', '-1f3c', '-5f1c0ab'])}`,
      })),
  }));
  for (const column of [...attributes.keys()].filter((each) => isPlain(each) && !each.endsWith('.b'))) {
    if (chance(0.25)) fleet.rollouts[column] = { from: 'v0', to: 'v1' };
    else if (chance(0.2)) fleet.forbidden[column] = pick(['v0', 'v1']);
  }
  return fleet;
}

function resourceOf(fleet, level, words, { form, kind }) {
  const values =
    level === 'pool'
      ? {
          node_locations: ['z'],
          node_count: 1,
          version: '1.34.1',
          'node_config.resource_manager_tags': Object.fromEntries(
            MARKERS.map((key) => [key, `k${KINDS.indexOf(kind)}`]),
          ),
        }
      : { node_locations: ['z'], master_version: '1.34.1', ...writtenWindow(words['cluster:window'], form) };
  for (const [column, attribute] of [...fleet.attributes].filter(([, each]) => each.level === level)) {
    const { path, type, within } = attribute;
    if (within) values[within] = true;
    if (type !== 'map') values[path] = written(attribute, words[column]);
    else if (words[column]) values[path] = { ...values[path], [column.at(-1)]: words[column] };
  }
  const stated = CATALOGUE[level].attributes.filter(({ inEffect }) => inEffect).map(({ path }) => [path, true]);
  return { values, unknown: new Set(), reported: Object.fromEntries(stated), changing: false };
}

export function clustersOf(fleet) {
  return fleet.clusters
    .filter(({ isUnread }) => !isUnread)
    .map((cluster) => {
      const [project, location, name] = cluster.id.split('/');
      const resource = resourceOf(fleet, 'cluster', cluster.values, cluster);
      resource.values.resource_labels = {
        ...resource.values.resource_labels,
        'goog-standard': String(cluster.isReference),
      };
      const pools = cluster.pools.map((pool) => ({ ...resourceOf(fleet, 'pool', pool.values, pool), name: pool.name }));
      return { ...resource, id: cluster.id, project, location, name, pools };
    });
}

export function recordsOf(fleet) {
  return fleet.clusters.flatMap((cluster) => {
    const [project, location, name] = cluster.id.split('/');
    return [cluster, ...cluster.pools].map((place) => ({
      ...resourceOf(fleet, place.kind ? 'pool' : 'cluster', { ...place.values, ...place.recorded }, place),
      cluster: { project, location, name },
      pool: place.kind && place.name,
      source: 'state',
      address: `${cluster.id} ${place.name}`,
    }));
  });
}

export function rulesOf(fleet, { hasRole = fleet.layout !== 'no role' } = {}) {
  const group = `f${fleet.seed}`;
  const nameOf = (column) => column.split(':')[1];
  const valueOf = (column, word) =>
    fleet.attributes.get(column).type === 'map' ? word : written(fleet.attributes.get(column), word);
  const forbiddenAt = (level) =>
    Object.fromEntries(
      Object.entries(fleet.forbidden).flatMap(([column, word]) =>
        column.startsWith(level) ? [[nameOf(column), { not: valueOf(column, word) }]] : [],
      ),
    );
  const rules = {
    clusters: fleet.clusters.map(({ id }) => id),
    reference: fleet.hasReference ? 'goog-standard=true' : undefined,
    same: 'all',
    pools: hasRole ? { work: { match: 'w-*' } } : undefined,
    overrides: Object.fromEntries(fleet.clusters.map(({ id, except }) => [id, { except: except.map(nameOf) }])),
  };
  return {
    groups: { [group]: rules },
    forbidden: { [`p${fleet.seed}-*/*`]: { expect: forbiddenAt('cluster'), pools: { expect: forbiddenAt('pool') } } },
    rollouts: Object.entries(fleet.rollouts).map(([column, { from, to }]) => ({
      name: `${group} ${column}`,
      group,
      pool: column.startsWith('pool') ? '*' : undefined,
      from: { [nameOf(column)]: valueOf(column, from) },
      to: { [nameOf(column)]: valueOf(column, to) },
      by: '2028-01-01',
    })),
    waivers: fleet.clusters.flatMap((cluster) =>
      [cluster, ...cluster.pools].flatMap((place) =>
        Object.entries(place.waived).map(([column, word]) => ({
          cluster: cluster.id,
          pool: place.kind && place.name,
          attribute: nameOf(column),
          value: valueOf(column, word),
          reason: 'Meant',
        })),
      ),
    ),
  };
}

/** The same clusters and pools, when all had this word in every column. */
export function uniformly(fleet, word) {
  const reset = (place) => ({
    ...place,
    values: Object.fromEntries(Object.keys(place.values).map((column) => [column, word])),
  });
  return {
    ...fleet,
    clusters: fleet.clusters.map((cluster) => ({ ...reset(cluster), pools: cluster.pools.map(reset) })),
  };
}
