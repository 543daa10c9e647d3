// Seeded timelines of locks, operations, upgrades, rollouts, promotions and acknowledgements, with Slack and a webhook each failing now and then.
// The checks, the decision and the delivery are the product's. What Slack should show is worked out here from the events
// alone, and compared with the text of its messages.
import { expect, test } from 'vitest';
import { HOURS, MINUTES } from '../support/timeline.ts';
import { seeds } from '../support/seeded.ts';
import { DAYS, idOf } from './edge.ts';
import { PLAIN, PROMOTING, ROLLING, THIRD, World } from './planned-work-world.ts';

const TIMELINES = seeds(20);
const RUNS = 30;

class Simulation extends World {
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
    // Under a declared rollout nothing is settled, and this world's history goes back only one run.
    if (this.matrix === ROLLING && live.size > 1) this.settled = undefined;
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
  timeout: 60_000 + TIMELINES * 2000,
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
