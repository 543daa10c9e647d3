// A group whose clusters go through planned work at random, and the destinations that hear of it.
import { beforeAll } from 'vitest';
import { acknowledged, alertsNamed } from '../../shared/alerts/acknowledge.ts';
import { DeliveryError } from '../../shared/alerts/destination.ts';
import { destinationsOf } from '../../shared/app/destinations.ts';
import { deliver } from '../../shared/alerts/deliver.ts';
import { observe } from '../../shared/alerts/observe.ts';
import { SlackError } from '../../shared/alerts/slack/client.ts';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { CHECKS } from '../../shared/checks/index.ts';
import { runChecks } from '../../shared/audit/run-checks.ts';
import { clusterOf } from '../../shared/sources/google/cluster.ts';
import { emptyLedger, ledgerPieces, parseLedger } from '../../shared/store/ledger.ts';
import { auditOf, NOW, runAt } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { stateOf } from '../support/states.ts';
import { HOURS } from '../support/timeline.ts';
import { DAYS, idOf, NAMES } from './edge.ts';
import { seeded } from '../support/seeded.ts';

export const [OLD, NEW, THIRD] = ['n2-standard-8', 'n2-highmem-8', 'e2-medium'];
const GROUP =
  'groups: { edge: { select: {}, same: [minor_version], pools: { main: { same: [machine_type, spot] } } } }';
const ROLLOUT = `rollouts: [{ name: bigger, group: edge, role: main, from: { machine_type: ${OLD} }, to: { machine_type: ${NEW} }, by: 2027-02-01 }]`;
const PROMOTION = GROUP.replace('select: {},', 'select: {}, promotion: { order: [canary], within: 9d },');
export const [PLAIN, ROLLING, PROMOTING] = [GROUP, `${GROUP}\n${ROLLOUT}`, PROMOTION].map((rules) =>
  parseMatrix(`version: 1\nprojects: [acme]\nslack: "#infra"\nnotify: { hook: webhook }\n${rules}`, 'matrix'),
);

const parsedStates = {};
let baseSnapshot;
beforeAll(async () => {
  for (const machineType of [OLD, NEW, THIRD]) {
    const live = NAMES.map((name) => withConfig(idOf(name), { machineType }));
    const { checked } = await auditOf({ live, states: live.map((each) => stateOf(each)) });
    parsedStates[machineType] = NAMES.map((name) => checked.claims.get(idOf(name)).cluster[0].state);
    baseSnapshot = checked.snapshot;
  }
});

const liveClusters = new Map();
function liveCluster({ name, machine, spot, minor, isChanging }) {
  const key = [name, machine, spot, minor, isChanging].join();
  const pool = { config: { machineType: machine, spot }, status: isChanging ? 'RECONCILING' : 'RUNNING' };
  const changes = { currentMasterVersion: `1.${minor}.2-gke.1200000`, pools: { main: pool } };
  if (!liveClusters.has(key)) liveClusters.set(key, clusterOf(cluster(idOf(name), changes)));
  return liveClusters.get(key);
}

export class World {
  now = NOW;
  clusters = NAMES.map((name) => ({ name, machine: OLD, inState: OLD, spot: false, minor: 34 }));
  matrix = PLAIN;
  seen = new Set([OLD]);
  ledger = emptyLedger();
  messages = [];
  replies = [];
  bodies = [];
  violations = [];

  constructor(seed, tally) {
    Object.assign(this, { random: seeded(seed), tally, matrix: seed % 2 ? PLAIN : PROMOTING, settled: OLD });
  }

  pick(items) {
    return items[Math.floor(this.random() * items.length)];
  }

  events = [
    (one) => (one.spot = !one.spot),
    (one) => (one.lock = { operation: 'OperationTypePlan', created: this.now }),
    (one) => Object.assign(one, { lock: { operation: 'OperationTypeApply', created: this.now }, spot: true }),
    (one) => Object.assign(one, { lock: undefined, inState: one.machine, isChanging: false }),
    (one) => Object.assign(one, { lock: { operation: 'OperationTypeApply', created: this.now }, machine: NEW }),
    (one) => (one.machine = one.inState = this.pick([OLD, NEW, NEW, THIRD])),
    (one) => (one.isChanging = !one.isChanging),
    (one) => (one.minor = Math.min(...this.clusters.map(({ minor }) => minor)) + 1),
    () => {
      if (this.matrix !== PROMOTING) return (this.matrix = this.matrix === PLAIN ? ROLLING : PLAIN);
      const [canary] = this.clusters;
      const next = this.clusters.find(({ inState }) => inState !== canary.inState);
      return Object.assign(
        next ?? canary,
        next ? { machine: canary.inState, inState: canary.inState } : { machine: NEW, inState: NEW },
      );
    },
    (one) => {
      one.drillUntil = this.now + 3 * HOURS;
      const ack = { until: new Date(one.drillUntil).toISOString(), reason: 'Drill', clusters: [idOf(one.name)] };
      this.ledger = { ...this.ledger, acks: [...(this.ledger.acks ?? []), ack] };
      one.spot = true;
    },
    () =>
      this.clusters.forEach((one) => Object.assign(one, { lock: undefined, inState: one.machine, isChanging: false })),
    (one) => this.acknowledge(one),
  ];

  acknowledge(one) {
    const isItsSpot = ({ about }) => about.cluster === idOf(one.name) && about.attribute === 'node_config.spot';
    const alert = Object.values(this.ledger.open).find(isItsSpot);
    if (!alert) return;
    one.ackedUntil = this.now + 3 * DAYS;
    const ack = { until: new Date(one.ackedUntil).toISOString(), reason: 'On it' };
    this.ledger = acknowledged(this.ledger, alertsNamed(this.ledger, alert.about.id), ack);
  }

  messenger(mayFail) {
    const failAtTimes = () => {
      if (mayFail && this.random() < 0.05) throw new SlackError('service_unavailable');
    };
    return {
      post: async (_run, channel, content, thread) => {
        failAtTimes();
        const ts = String(this.messages.length);
        if (!thread || thread.broadcast) if (content.text.includes('in group edge')) this.lastInChannel = this.now;
        (thread ? this.replies : this.messages).push({ ...content, ts });
        return { channel, ts };
      },
      hasReaction: async () => false,
      edit: async (_run, { ts }, content) => {
        failAtTimes();
        Object.assign(this.messages[Number(ts)], content);
      },
    };
  }

  webhook(mayFail) {
    return async (_run, _addressee, { body }) => {
      if (mayFail && this.random() < 0.1) throw new DeliveryError('Down.');
      this.bodies.push(body);
    };
  }

  /** Returns which destinations got everything. */
  async run(mayFail) {
    const { now, matrix, clusters } = this;
    const read = clusters.map(({ inState, lock }, at) => ({ ...parsedStates[inState][at], lock }));
    const snapshot = { ...baseSnapshot, clusters: clusters.map(liveCluster) };
    const before = new Map(
      (
        this.snapshot ?? { clusters: NAMES.map((name) => liveCluster({ name, machine: OLD, spot: false, minor: 34 })) }
      ).clusters.map((each) => [each.id, each]),
    );
    const past = { memory: this.ledger.memory, earlier: () => [{ clusters: before }] };
    const checked = runChecks(CHECKS, {
      snapshot,
      states: { given: true, read, blindSpots: [] },
      matrix,
      now,
      ...past,
    });
    const memory = { version: 1, marks: {}, ...checked.memory };
    this.snapshot = snapshot;
    const report = { findings: checked.findings, waived: [], blind_spots: checked.blindSpots };
    const leased = { ledger: observe(this.ledger, { report, checked, memory }, matrix, { now }), save: async () => {} };
    const dispatch = {
      run: runAt(now, { GKE_PARITY_NOTIFY_HOOK: 'https://hook.test/' }),
      routes: matrix,
      leased,
      origin: '',
    };
    const transports = { slack: this.messenger(mayFail), post: this.webhook(mayFail) };
    const failures = await deliver(dispatch, destinationsOf(dispatch, transports));
    this.ledger = parseLedger([...ledgerPieces(leased.ledger)].join(''), 'ledger');
    const ofSlack = failures.filter((failure) => failure instanceof SlackError);
    return { slack: ofSlack.length === 0, hook: ofSlack.length === failures.length };
  }
}
