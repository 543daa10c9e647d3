// A fleet from a seed: clusters of five pools that one module built, their states, and drift planted in a few.
import { AUTHORITY, cluster, FIXED, REGIONS } from '../test/support/clusters.ts';
import { stateOf } from '../test/support/states.ts';

export interface Size {
  projects: number;
  clustersEach: number;
  /** Megabytes of other resources in the first state. */
  padding?: number;
  /** The projects are found in an organisation, and not named. */
  discovered?: boolean;
  /** Megabytes of outputs in the first state. */
  outputs?: number;
  /** Someone has changed two settings of every pool by hand, which makes ten findings a cluster. */
  byHand?: boolean;
  /** How many waivers there are, each for the disks of one cluster. */
  waivers?: number;
  /** Groups that overlap, each with the clusters of a few projects. */
  groups?: { count: number; projectsEach: number };
  /** One state holds the whole fleet. */
  oneState?: boolean;
  /** Every second cluster has moved to a new machine type, as the matrix declares. */
  rollout?: boolean;
}

const SEED = 20_270_104;
const POOLS = {
  system: 'e2-standard-4',
  serving: 'n2-standard-8',
  batch: 'n2-highmem-16',
  cache: 'n2-highmem-8',
  ingress: 'n2-standard-4',
};
const ONE_IN = 50;

export const projectsOf = ({ projects }: Size): string[] =>
  Array.from({ length: projects }, (_item, at) => `acme-${at}`);

const isPlanted = (index: number): boolean => (index * 7919 + SEED) % ONE_IN === 0;

export function plantedIn({ projects, clustersEach }: Size): number {
  return Array.from({ length: projects * clustersEach }, (_item, index) => index).filter(isPlanted).length;
}

function build(size: Size, project: string, index: number, isLive: boolean) {
  const regions = Object.keys(REGIONS);
  const name = `edge-${index}`;
  const pools = Object.entries(POOLS).map(([role, machineType]) => {
    const config = {
      machineType,
      labels: { cluster_name: name, node_pool: role },
      tags: [`gke-${name}`, `gke-${name}-${role}`],
      ...(size.rollout && role === 'serving' && index % 2 === 0 && { machineType: 'n2-highmem-8' }),
      ...(isLive && role === 'serving' && isPlanted(index) && { diskSizeGb: 50 }),
      ...(isLive && size.byHand && { diskSizeGb: 101 + index, diskType: 'pd-ssd' }),
    };
    return [role, { config, ...(role === 'system' && FIXED) }];
  });
  return cluster(`${project}/${regions[(index + SEED) % regions.length]}/${name}`, {
    pools: Object.fromEntries(pools),
    // Each real cluster has a certificate of its own. Text after its end is ignored.
    masterAuth: { clusterCaCertificate: btoa(atob(AUTHORITY) + name), clientCertificateConfig: {} },
  });
}

function padded(state: ReturnType<typeof stateOf>, megabytes: number): string {
  const rule = (at: number) => ({
    name: `rule-${at}`,
    priority: at,
    ports: ['80', '443'],
    enabled: true,
    description: 'Lets the load balancer reach the nodes',
  });
  const instance = (at: number) => ({
    index_key: at,
    attributes: { id: `firewall-${at}`, rules: [1, 2, 3, 4, 5].map(rule) },
  });
  const other = {
    mode: 'managed',
    type: 'google_compute_firewall',
    name: 'other',
    instances: Array.from({ length: 100 }, (_item, at) => instance(at)),
  };
  const copies = Math.ceil((megabytes * 1e6) / JSON.stringify([[other]], null, 2).length);
  return JSON.stringify({ ...state, resources: [...Array(copies).fill(other), ...state.resources] }, null, 2);
}

function outputsOf(megabytes: number): Record<string, unknown> {
  const value = Array.from({ length: 1000 }, (_item, at) => ({ id: at, ports: [80, 443], tags: {} }));
  const count = Math.ceil((megabytes * 1e6) / JSON.stringify([[{ value }]], null, 2).length);
  return Object.fromEntries(Array.from({ length: count }, (_item, at) => [`output_${at}`, { value }]));
}

export function projectAt(size: Size, at: number) {
  const project = `acme-${at}`;
  const indexes = Array.from({ length: size.clustersEach }, (_item, offset) => at * size.clustersEach + offset);
  const applied = indexes.map((index) => build(size, project, index, false));
  const state = { ...stateOf(applied), outputs: outputsOf(at === 0 ? (size.outputs ?? 0) : 0) };
  for (const resource of state.resources) resource.name = resource.module.replace('module.', '').replace('-', '_');
  for (const resource of state.resources) delete resource.module;
  return {
    project,
    applied,
    live: indexes.map((index) => build(size, project, index, true)),
    // Indented, as Terraform writes it.
    state: at === 0 && size.padding ? padded(state, size.padding) : JSON.stringify(state, null, 2),
  };
}

function overlappingGroups({ projects, groups = { count: 0, projectsEach: 0 } }: Size): string[] {
  return Array.from({ length: groups.count }, (_item, at) => {
    const picked = Array.from({ length: groups.projectsEach }, (_each, offset) => `acme-${(at + offset) % projects}`);
    return `  team-${at}: { select: { projects: [${picked.join(', ')}], names: ["edge-*"] }, same: all }`;
  });
}

function waiversOf({ waivers = 0 }: Size): string[] {
  return Array.from(
    { length: waivers },
    (_item, at) => `{ cluster: "*/*/edge-${at}", attribute: disk_size_gb, reason: Known }`,
  );
}

const ROLLOUT = `rollouts:
  - { name: memory, group: edge, pool: serving, from: { machine_type: n2-standard-8 }, to: { machine_type: n2-highmem-8 }, by: 2099-01-01, reason: Cache }`;

export function matrixOf(size: Size): string {
  return `version: 1
${size.discovered ? 'discover: organizations/1' : `projects: [${projectsOf(size).join(', ')}]`}
terraform: { states: ["gs://tf/**/*.tfstate"] }
groups:
${overlappingGroups(size).join('\n')}
  edge: { select: { names: ["edge-*"] }, count: ${size.projects * size.clustersEach}, same: all }
waivers: [${waiversOf(size).join(', ')}]
${size.rollout ? ROLLOUT : ''}
slack: "#infra"
`;
}
