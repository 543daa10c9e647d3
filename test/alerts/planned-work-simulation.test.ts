// Seeded timelines of locks, operations, upgrades, rollouts, promotions and acknowledgements, with Slack and a webhook each failing now and then.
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
const PROMOTION = GROUP.replace('select: {},', 'select: {}, promotion: { order: [canary], within: 9d },');
const [PLAIN, ROLLING, PROMOTING] = [GROUP, `${GROUP}\n${ROLLOUT}`, PROMOTION].map((rules) =>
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

class Simulation {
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
      one.isDue ||=
        one.spot &&
        !(one.drillUntil > this.now) &&
        !(this.isApplying(one) && age < 2 * HOURS) &&
        !(one.isChanging && age < HOURS);
      if (one.isDue) one.wasAnnounced = { slack: true, hook: true };
    }
    const [live, inState] = ['machine', 'inState'].map((key) => new Set(this.clusters.map((one) => one[key])));
    if (live.size === 1 || inState.size === 1) this.settled = [...(live.size === 1 ? live : inState)][0];
    else if (this.matrix === ROLLING) this.settled = undefined;
    // A value may be promoted if the canary's state had it when it first came, and its time runs while any is under way.
    this.promoted = (this.promoted ?? []).filter((value) => inState.has(value) && live.size > 1 && inState.size > 1);
    const canarys = this.clusters[0].inState;
    if (live.size > 1 && inState.size > 1 && !this.seen?.has(canarys)) this.promoted.push(canarys);
    this.promotedSince = this.promoted.length > 0 ? (this.promotedSince ?? this.now) : undefined;
    if (live.size === 1 && inState.size > 1) this.settled = undefined;
    this.seen = inState;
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
      else if (!one.wasAnnounced?.[this.destination])
        this.expect('drift waits for an apply, an operation or an ack', !isShown);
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
    if (now - skew.since >= 14 * DAYS && !this.clusters.some((one) => this.isApplying(one) || one.drillUntil > now))
      this.expect('an upgrade is announced after 14 days, however the majority has moved', isShown);
  }

  checkMachines() {
    const { clusters } = this;
    if (clusters.some((one) => this.isApplying(one) || one.isChanging || one.drillUntil > this.now)) return;
    const shown = this.shown('machine_type');
    const drifted = clusters.filter(({ machine, inState }) => machine !== inState);
    for (const { name } of drifted)
      this.expect("a rollout's values are still drift from state", shown.includes(idOf(name)));
    if (drifted.length > 0) return;
    const machines = clusters.map(({ machine }) => machine);
    const thirds = machines.filter((machine) => machine === THIRD).length;
    const blamed = clusters.filter(({ name }) => shown.includes(idOf(name)));
    if (this.matrix === PROMOTING) this.checkPromotion(blamed);
    else if (this.matrix === PLAIN) {
      this.expect('without a rollout, any difference is shown', (shown !== '[]') === new Set(machines).size > 1);
      const movers = clusters.filter(({ machine }) => machine !== this.settled);
      if (this.settled)
        this.expect(
          'only a cluster that moved is blamed',
          String(blamed.map(({ name }) => name)) === String(movers.map(({ name }) => name)),
        );
    } else if (thirds === 0) this.expect('a rollout excuses its two values', shown === '[]');
    else if (thirds === 1) this.expect('a rollout does not excuse a third value', shown.includes(THIRD));
  }

  checkPromotion(blamed) {
    const excused = new Set(this.clusters.filter((one) => !blamed.includes(one)).map(({ machine }) => machine));
    const unpromoted = [...excused].filter((value) => !this.promoted.includes(value));
    if (this.settled)
      this.expect(
        'a promotion excuses only what started in the first wave, and what was there',
        unpromoted.length <= 1,
      );
    const said =
      this.destination === 'slack' ? this.messages : this.bodies.filter(({ status }) => status === 'firing').slice(-9);
    if (
      excused.size > 1 &&
      this.promoted.length === 1 &&
      this.now - this.promotedSince > 9 * DAYS &&
      excused.has(this.settled)
    )
      this.expect('a promotion excuses nothing past its time', /not moved/.test(JSON.stringify(said)));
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
  expect(Object.entries(tally).filter(([, count]) => count < 3)).toEqual([]);
  expect(Object.keys(tally)).toHaveLength(29);
});
