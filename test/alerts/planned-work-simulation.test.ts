// Seeded timelines of locks, operations, upgrades, rollouts and acknowledgements, with Slack and a webhook each failing now and then.
// The checks, the decision and the delivery are the product's. What Slack should show is worked out here from the events
// alone, and compared with the text of its messages.
import { beforeAll, expect, test } from 'vitest';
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
import { HOURS, MINUTES } from '../support/timeline.ts';
import { DAYS, idOf, NAMES } from './edge.ts';
import { seeded } from '../support/seeded.ts';

const TIMELINES = Number(process.env.TIMELINES ?? 40);
const RUNS = 30;
const [OLD, NEW, THIRD] = ['n2-standard-8', 'n2-highmem-8', 'e2-medium'];
const GROUP =
  'groups: { edge: { select: {}, same: [minor_version], pools: { main: { same: [machine_type, spot] } } } }';
const ROLLOUT = `rollouts: [{ name: bigger, group: edge, role: main, from: { machine_type: ${OLD} }, to: { machine_type: ${NEW} }, by: 2027-02-01 }]`;
const [PLAIN, ROLLING] = ['', ROLLOUT].map((more) =>
  parseMatrix(`version: 1\nprojects: [acme]\nslack: "#infra"\nnotify: { hook: webhook }\n${GROUP}\n${more}`, 'matrix'),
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

class Simulation {
  now = NOW;
  clusters = NAMES.map((name) => ({ name, machine: OLD, inState: OLD, spot: false, minor: 34 }));
  matrix = PLAIN;
  ledger = emptyLedger();
  messages = [];
  replies = [];
  bodies = [];
  violations = [];

  constructor(seed, tally) {
    Object.assign(this, { random: seeded(seed), tally });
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
    () => (this.matrix = this.matrix === PLAIN ? ROLLING : PLAIN),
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
    const checked = runChecks(CHECKS, { snapshot, states: { given: true, read, blindSpots: [] }, matrix, now });
    const report = { findings: checked.findings, waived: [], blind_spots: checked.blindSpots };
    const leased = { ledger: observe(this.ledger, { report, checked }, matrix, { now }), save: async () => {} };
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

  /** The same for the alerts that the webhook last got as firing. */
  shownInHook(attribute) {
    const { alerts = [] } = this.bodies.findLast(({ groupLabels }) => groupLabels.incident === 'group edge') ?? {};
    return JSON.stringify(
      alerts.filter(
        ({ status, annotations }) => status === 'firing' && annotations.summary.startsWith(`${attribute} differs`),
      ),
    );
  }

  /** The text of the group's items about this attribute. */
  shown(attribute) {
    if (this.destination === 'hook') return this.shownInHook(attribute);
    const { blocks = [] } =
      this.messages.findLast(({ text }) => text.includes('group edge') && !text.includes('Rollout')) ?? {};
    return JSON.stringify(blocks.filter(({ text }) => text?.text.includes(`*${attribute} differs*`)));
  }

  expect(invariant, holds) {
    const key = `${this.destination}: ${invariant}`;
    this.tally[key] = (this.tally[key] ?? 0) + 1;
    if (!holds) this.violations.push(`${new Date(this.now).toISOString()}: not true for ${key}`);
  }

  isApplying({ lock }) {
    return lock?.operation === 'OperationTypeApply' && this.now - lock.created < 2 * HOURS;
  }

  /** Keeps the clocks that the invariants go by. */
  noteTimes() {
    for (const one of this.clusters) {
      if (!one.spot) Object.assign(one, { spotSince: undefined, isDue: false, ackedUntil: undefined });
      else one.spotSince ??= this.now;
      const age = this.now - one.spotSince;
      one.isDue ||= one.spot && !(this.isApplying(one) && age < 2 * HOURS) && !(one.isChanging && age < HOURS);
      if (one.isDue) one.wasAnnounced = { slack: true, hook: true };
    }
    const minors = this.clusters.map(({ minor }) => minor);
    const oldest = Math.min(...minors);
    if (oldest === Math.max(...minors)) this.skew = undefined;
    else if (this.skew?.oldest !== oldest)
      this.skew = { oldest, since: this.now, firstEver: this.skew?.firstEver ?? this.now };
  }

  checkDrift(replies) {
    for (const one of this.clusters) {
      const isShown = this.shown('spot').includes(idOf(one.name));
      if (one.isDue) this.expect('drift is announced by its bound, in a rollout too', isShown);
      else if (!one.spot) this.expect('drift that is gone is not shown', !isShown);
      // Drift that comes back before a destination has heard of its end is still the announced one, and does not wait again.
      else if (!one.wasAnnounced?.[this.destination]) this.expect('drift waits for an apply or an operation', !isShown);
      if (one.wasAnnounced) one.wasAnnounced[this.destination] &&= one.spot;
      if (!one.isDue || this.destination !== 'slack') continue;
      if (one.ackedUntil > this.now)
        this.expect(
          'no reminder names what is acknowledged',
          !replies.includes(`Still open, critical: spot differs in ${idOf(one.name)}`),
        );
      else this.expect('all else is reminded of daily', this.now - this.lastInChannel < DAYS);
    }
  }

  checkVersions() {
    const { skew, now } = this;
    const isShown = this.shown('minor_version') !== '[]';
    if (!skew) return this.expect('even versions are not shown', !isShown);
    if (now - skew.firstEver < 14 * DAYS) this.expect('an upgrade is quiet for 14 days', !isShown);
    if (now - skew.since >= 14 * DAYS && !this.clusters.some((one) => this.isApplying(one)))
      this.expect('an upgrade is announced after 14 days, however the majority has moved', isShown);
  }

  checkMachines() {
    const { clusters } = this;
    if (clusters.some((one) => this.isApplying(one) || one.isChanging)) return;
    const shown = this.shown('machine_type');
    const drifted = clusters.filter(({ machine, inState }) => machine !== inState);
    for (const { name } of drifted)
      this.expect("a rollout's values are still drift from state", shown.includes(idOf(name)));
    if (drifted.length > 0) return;
    const machines = clusters.map(({ machine }) => machine);
    const thirds = machines.filter((machine) => machine === THIRD).length;
    if (this.matrix === PLAIN)
      this.expect('without a rollout, any difference is shown', (shown !== '[]') === new Set(machines).size > 1);
    else if (thirds === 0) this.expect('a rollout excuses its two values', shown === '[]');
    else if (thirds === 1) this.expect('a rollout does not excuse a third value', shown.includes(THIRD));
  }

  async play() {
    for (let count = 0; count < RUNS; count++) {
      this.now += this.pick([15 * MINUTES, 15 * MINUTES, HOURS, HOURS, DAYS, 5 * DAYS]);
      for (let events = this.pick([0, 1, 1, 2]); events > 0; events--) this.pick(this.events)(this.pick(this.clusters));
      this.noteTimes();
      const from = this.replies.length;
      for (const [destination, isDelivered] of Object.entries(await this.run(true))) {
        if (!isDelivered) continue;
        this.destination = destination;
        this.checkDrift(JSON.stringify(this.replies.slice(from)));
        this.checkVersions();
        this.checkMachines();
      }
    }
    this.destination = 'both';
    await this.run(false);
    const before = JSON.stringify([this.messages, this.replies, this.bodies]);
    await this.run(false);
    this.expect(
      'a run with no news says nothing',
      JSON.stringify([this.messages, this.replies, this.bodies]) === before,
    );
  }
}

test(`${TIMELINES} timelines of planned work are quiet, and hide nothing else`, {
  timeout: TIMELINES * 2000,
}, async () => {
  const [violations, tally] = [[], {}];
  for (let seed = 1; seed <= TIMELINES; seed++) {
    const simulation = new Simulation(seed, tally);
    await simulation.play();
    violations.push(...simulation.violations.map((violation) => `seed ${seed}, ${violation}`));
  }
  expect(violations.slice(0, 10)).toEqual([]);
  // Each invariant must really have been put to the test.
  expect(Object.values(tally).filter((count) => count >= 10)).toHaveLength(23);
});
