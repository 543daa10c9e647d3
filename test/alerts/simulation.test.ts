// Seeded timelines with faults and crashes at random steps. The audits, the decision, the lease and the delivery are
// the product's; the store, Slack and a webhook are in memory, so that every single step can be made to go wrong.
import { beforeAll, expect, test } from 'vitest';
import { SlackError } from '../../shared/alerts/slack/client.ts';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { auditAndAlert } from '../../shared/app/notify.ts';
import { DeliveryError } from '../../shared/alerts/destination.ts';
import { Crashes } from '../support/crashes.ts';
import { seeds } from '../support/seeded.ts';
import { auditOf } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { stateOf } from '../support/states.ts';
import { DB, HOURS, MINUTES, WEB } from '../support/timeline.ts';

const TIMELINES = seeds(250);
/** A long run can be split between processes, each beginning at its own seed. */
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 1);
const FACTS = ['web spot', 'web image_type', 'db spot', 'project unread', 'state unread', 'waived'];
const FINDINGS = FACTS.slice(0, 3);

const has = (world, fact) => Boolean(world & (1 << FACTS.indexOf(fact)));
const isUnread = (world, finding) => has(world, finding.startsWith('web') ? 'project unread' : 'state unread');
const isWrong = (world, finding) => has(world, finding) && !(finding === 'web spot' && has(world, 'waived'));

const worlds = [];
beforeAll(async () => {
  for (let world = 0; world < 1 << FACTS.length; world++) {
    const matrix = `groups:\n  web: { clusters: [${WEB}] }\n  db: { clusters: [${DB}], slack: "#db" }\nslack: "#infra"\nnotify: { hook: webhook }\nwaivers: [${has(world, 'waived') ? `{ cluster: ${WEB}, attribute: spot, reason: Trying }` : ''}]`;
    const web = withConfig(WEB, {
      spot: has(world, 'web spot'),
      ...(has(world, 'web image_type') && { imageType: 'X' }),
    });
    const live = [withConfig(DB, { spot: has(world, 'db spot') }), ...(has(world, 'project unread') ? [] : [web])];
    const audit = await auditOf({
      matrix,
      live,
      dumps: {},
      states: [stateOf(cluster(WEB)), has(world, 'state unread') ? '{' : stateOf(cluster(DB))],
    });
    // Each world is read from its own folder, which must not make its blind spot another one.
    for (const spot of audit.report.blind_spots) spot.id = spot.code;
    worlds.push({
      matrix: parseMatrix(`version: 1\n${matrix}`, 'matrix'),
      audit: async () => audit,
    });
  }
});

const groupOf = ({ blocks }) => /group (\w+)/.exec(blocks[0]?.text?.text ?? '')?.[1];
const shownIn = (message) =>
  [...JSON.stringify(message.blocks).matchAll(/\*(\w+) differs\*/g)]
    .map(([, name]) => `${groupOf(message)} ${name}`)
    .sort();

const DESTINATIONS = ['slack', 'hook'];

class Simulation extends Crashes {
  env = { GKE_PARITY_NOTIFY_HOOK: 'https://hook.test/' };
  world = 0;
  messages = [];
  deleted = [];
  closedChannel = false;
  /** What Slack was last told of each finding, and in which reply. */
  lastWord = new Map();
  /** The webhook's last body for each incident. */
  bodies = new Map();
  /** A destination that is down for a whole run. */
  down = undefined;
  /** Runs that crashed, lost the store, ran out of time, or sent without an answer or a record. Each may cost one message. */
  excuses = { slack: 0, hook: 0 };
  repeats = { slack: 0, hook: 0 };

  onWrite(process) {
    for (const name of DESTINATIONS) if (process.isAnswered[name]) process.unrecorded[name] = 0;
  }

  /** One message, which counts as unrecorded from when it arrives until the store is next written. */
  async message(process, name, send) {
    const answer = await send(() => {
      process.unrecorded[name]++;
      process.isAnswered[name] = false;
    });
    process.isAnswered[name] = true;
    return answer;
  }

  webhook(process) {
    const failure = (mayHaveArrived) => Object.assign(new DeliveryError('No.'), { mayHaveArrived, holdsUp: 'all' });
    const receive = (body) => {
      const findingsThatAre = (status) =>
        body.alerts
          .filter((alert) => alert.status === status && alert.labels.group)
          .map(({ labels }) => `${labels.group} ${labels.attribute.split('.')[1]}`);
      for (const finding of findingsThatAre('resolved')) this.noteClosed(finding);
      const said = JSON.stringify([
        body.status,
        body.alerts.filter(({ status }) => status === 'firing').map(({ fingerprint }) => fingerprint),
      ]);
      if (this.bodies.get(body.groupKey)?.said === said) this.repeats.hook++;
      this.bodies.set(body.groupKey, { said, firing: findingsThatAre('firing') });
      this.posts = (this.posts ?? 0) + 1;
    };
    return async (_run, _addressee, { body }) => {
      if (this.down === 'hook') throw failure(false);
      await this.message(process, 'hook', (arrive) =>
        this.step(process, () => [arrive(), receive(body)], failure(true), 'hook'),
      );
    };
  }

  get firing() {
    return [...this.bodies.values()].flatMap(({ firing }) => firing).sort();
  }

  /** After a message is deleted a new one is no repeat, even beside one that an earlier crash left in the channel. */
  noteDeleted(message) {
    const leftBehind = this.messages.findLast((other) => groupOf(other) === groupOf(message));
    if (leftBehind) leftBehind.isUnreachable = true;
  }

  deleteLastMessage() {
    this.lostMessage = true;
    for (const message of this.messages.splice(-1)) {
      this.deleted.push(message);
      this.noteDeleted(message);
    }
  }

  noteClosed(finding) {
    const isTrue = !isWrong(this.world, finding) && !isUnread(this.world, finding);
    if (!isTrue) this.violations.push(`${finding} was called closed while it was wrong or unread`);
  }

  notePost(content, thread) {
    const group = groupOf(thread ?? content);
    const lines = [...content.text.matchAll(/• (?!Still open)([^:,]+)(?:, \w+)?: (\w+) differs/g)];
    const words = lines.map(([, word, name]) => [`${group} ${name}`, /Fixed|Waived/.test(word) ? 'closed' : 'open']);
    for (const [finding, word] of words) if (word === 'closed') this.noteClosed(finding);
    const last = this.messages.findLast((other) => groupOf(other) === group);
    const isBeside = last && shownIn(last).length > 0 && !last.isUnreachable && shownIn(content).length > 0;
    if (group && !thread && isBeside) this.repeats.slack++;
    // The lines of one reply may be said again in two, if one of them must wait to be checked. That is one repeat.
    const reply = { isRepeated: false };
    for (const [finding, word] of words) {
      const earlier = this.lastWord.get(thread?.ts + finding);
      if (group && thread && earlier?.word === word && !earlier.reply.isRepeated) {
        earlier.reply.isRepeated = true;
        this.repeats.slack++;
      }
      this.lastWord.set(thread?.ts + finding, { word, reply });
    }
  }

  messenger(process) {
    const step = (channel, effect) => {
      const guarded = () => {
        if (channel !== '#db' || !this.closedChannel) return effect();
        for (const message of this.messages) message.isUnreachable ||= message.channel === '#db';
        throw new SlackError('not_in_channel');
      };
      return this.down === 'slack' || (this.isFaulty && this.random() < 0.02)
        ? Promise.reject(new SlackError('token_revoked'))
        : this.step(process, guarded, new SlackError('no answer'), 'slack');
    };
    return {
      post: async (_run, channel, content, thread) => {
        // A reply with fixes is not recorded, and may be lost.
        if (content.text.startsWith('How to fix')) return thread;
        return this.message(process, 'slack', (arrive) =>
          step(channel, () => {
            this.notePost({ ...content, channel }, thread && this.messages.find(({ ts }) => ts === thread.ts));
            arrive();
            const ts = String(++this.generation);
            if (!thread) this.messages.push({ ...content, channel, ts });
            return { channel, ts };
          }),
        );
      },
      hasReaction: (_run, { channel }) => step(channel, () => false),
      edit: (_run, { channel, ts }, content) =>
        step(channel, () => {
          const message = this.messages.find((each) => each.ts === ts);
          if (!message) {
            this.noteDeleted(content);
            throw new SlackError('message_not_found');
          }
          const dropped = groupOf(content)
            ? shownIn(message).filter((finding) => !shownIn(content).includes(finding))
            : [];
          for (const finding of dropped) this.noteClosed(finding);
          Object.assign(message, content);
        }),
    };
  }

  work(process) {
    Object.assign(process, { unrecorded: { slack: 0, hook: 0 }, isAnswered: {} });
    const transports = { slack: this.messenger(process), post: this.webhook(process) };
    return auditAndAlert(process.run, worlds[this.world], { store: this.store(process), transports });
  }

  judge(process, outcome) {
    // It may have stored a message as on its way, and could not take that back.
    const hasLostStore = process.unanswered.has(undefined) && this.objects.get('ledger.json')?.text.includes('"lease"');
    for (const name of DESTINATIONS) {
      if (process.unrecorded[name] > 1) this.violations.push(`a run left more than one message to ${name} unrecorded`);
      const isInDoubt =
        process.isDead || hasLostStore || process.unanswered.has(name) || this.clock.time > process.run.endsAt;
      if (process.unrecorded[name] > 0 || isInDoubt) this.excuses[name]++;
    }
    // A failure of one destination is no excuse for the other.
    const failed = (isOthers) => !outcome?.failures.every(isOthers);
    if (!failed((each) => each instanceof DeliveryError && !(each instanceof SlackError)))
      this.checkAnnounced('Slack', [...this.messages, ...this.deleted].flatMap(shownIn));
    if (!failed((each) => each instanceof SlackError)) this.checkAnnounced('the webhook', this.firing);
  }

  checkAnnounced(name, shown) {
    const unannounced = FINDINGS.filter(
      (finding) => isWrong(this.world, finding) && !isUnread(this.world, finding) && !shown.includes(finding),
    );
    if (unannounced.length > 0)
      this.violations.push(`a run that was delivered to ${name} left out ${unannounced.join()}`);
  }

  checkTrue() {
    const { receipts, slack } = JSON.parse(this.objects.get('ledger.json').text);
    const kept = this.messages.filter(({ ts }) =>
      Object.values(receipts).some((each) => each.slack?.message.ts === ts),
    );
    const wrong = FINDINGS.filter((finding) => isWrong(this.world, finding)).sort();
    if (kept.flatMap(shownIn).sort().join() !== wrong.join() || slack.superseded.length > 0)
      this.violations.push('Slack did not end up true');
    if (this.firing.join() !== wrong.join()) this.violations.push('the webhook did not end up true');
    const strays = this.messages.filter(
      (message) => !kept.includes(message) && !/Resolved|Closed|No longer audited|continues/.test(message.text),
    );
    const lastWords = ['web', 'db'].flatMap(
      (group) => this.messages.findLast((message) => groupOf(message) === group) ?? [],
    );
    if (!this.lostMessage && lastWords.some((message) => strays.includes(message)))
      this.violations.push('the newest message is out of date');
    if (strays.length > this.excuses.slack)
      this.violations.push('a message was left open without a crash or an unanswered send');
    for (const name of DESTINATIONS.filter((each) => this.repeats[each] > this.excuses[each]))
      this.violations.push(`${name} was told something twice without a crash or an unanswered send`);
  }

  async play() {
    for (let count = 0; count < 10; count++) {
      for (const [at] of FACTS.entries()) if (this.random() < 0.2) this.world ^= 1 << at;
      if (this.random() < 0.05) Object.assign(this, { lostMessage: true, closedChannel: !this.closedChannel });
      if (this.random() < 0.05) this.deleteLastMessage();
      if (this.random() < 0.3) this.down = [...DESTINATIONS, undefined, undefined][Math.floor(this.random() * 4)];
      await this.run(this.random() < 0.2 ? MINUTES : 15 * MINUTES);
    }
    Object.assign(this, {
      isFaulty: false,
      down: undefined,
      closedChannel: false,
      deleted: [],
      world: this.world & ~0b11_000,
    });
    // A deleted message is found out at the next reminder.
    await this.run(8 * 24 * HOURS);
    this.checkTrue();
    const before = JSON.stringify([this.messages, this.posts]);
    await this.run(15 * MINUTES);
    if (JSON.stringify([this.messages, this.posts]) !== before)
      this.violations.push('a run with no news said something');
  }
}

test(`${TIMELINES} timelines with faults keep the guarantee`, { timeout: 60_000 + TIMELINES * 200 }, async () => {
  const violations = [];
  const totals = { crashes: 0, failures: 0, overlaps: 0, slack: 0, hook: 0 };
  for (let seed = FIRST_SEED; seed < FIRST_SEED + TIMELINES; seed++) {
    const simulation = new Simulation(seed);
    await simulation.play();
    violations.push(...simulation.violations.map((violation) => `seed ${seed}: ${violation}`));
    for (const [key, count] of Object.entries({ ...simulation.tally, ...simulation.repeats })) totals[key] += count;
  }
  expect(violations.slice(0, 10)).toEqual([]);
  // The timelines must really have been rough.
  for (const count of Object.values(totals)) expect(count).toBeGreaterThan(TIMELINES / 10);
});
