// Seeded timelines with faults and crashes at random steps. The audits, the decision, the lease and the delivery are
// the product's; the store and Slack are in memory, so that every single step can be made to go wrong.
import { beforeAll, expect, test } from 'vitest';
import { SlackError } from '../../shared/alerts/slack.ts';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { auditAndAlert } from '../../shared/app/notify.ts';
import { RunError } from '../../shared/base/errors.ts';
import { Conflict } from '../../shared/store/store.ts';
import { auditOf, fakeClock, runAt } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { stateOf } from '../support/states.ts';
import { DB, HOURS, MINUTES, WEB } from '../support/timeline.ts';
import { seeded } from '../support/seeded.ts';

const TIMELINES = Number(process.env.TIMELINES ?? 1000);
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
    const matrix = `groups:\n  web: { clusters: [${WEB}] }\n  db: { clusters: [${DB}], slack: "#db" }\nslack: "#infra"\nwaivers: [${has(world, 'waived') ? `{ cluster: ${WEB}, attribute: spot, reason: Trying }` : ''}]`;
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

class Simulation {
  clock = fakeClock();
  world = 0;
  objects = new Map();
  generation = 0;
  messages = [];
  deleted = [];
  closedChannel = false;
  isFaulty = true;
  /** What Slack was last told of each finding, and in which reply. */
  lastWord = new Map();
  /** Runs that crashed, ran out of time, or sent without an answer or a record. Each may cost one message. */
  excuses = 0;
  repeats = 0;
  violations = [];
  tally = { crashes: 0, failures: 0, overlaps: 0 };

  constructor(seed) {
    this.random = seeded(seed);
    // Every second timeline treats its ledger as a large one, which keeps a journal.
    this.journalFrom = seed % 2 === 0 ? 0 : Infinity;
  }

  /** One call to the store or to Slack, which may fail or kill its run, before or after it takes effect. */
  async step(process, effect, failure) {
    const roll = this.isFaulty ? this.random() : 1;
    if (roll < 0.04 && process.depth === 0) {
      this.tally.overlaps++;
      await this.run(roll < 0.02 ? 1000 : 10 * MINUTES, 1);
    }
    if (this.clock.time > process.run.endsAt + (failure instanceof SlackError ? 0 : 30_000)) throw failure;
    const fate = this.isFaulty ? this.random() : 1;
    const takesEffect = fate >= 0.1 || this.random() < 0.5;
    const result = takesEffect ? effect() : undefined;
    if (fate >= 0.1) return result;
    this.tally[fate < 0.03 ? 'crashes' : 'failures']++;
    process.isInDoubt ||= fate < 0.03 || failure instanceof SlackError;
    if (fate >= 0.03) throw failure;
    process.crash();
    return new Promise(() => {});
  }

  store(process) {
    const step = (effect) => this.step(process, effect, new RunError('The store failed.'));
    const write = (name, text, generation) => {
      if ((this.objects.get(name)?.generation ?? '0') !== generation) throw new Conflict('Written by another run.');
      this.objects.set(name, { text, generation: String(++this.generation) });
      if (process.isAnswered) process.unrecorded = 0;
      return String(this.generation);
    };
    return {
      location: 'memory',
      link: () => undefined,
      list: async () => [],
      generation: (_run, name) => step(() => this.objects.get(name)?.generation ?? '0'),
      read: (_run, name) => step(() => this.objects.get(name)),
      write: (_run, name, text, generation) => step(() => write(name, text, generation)),
    };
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
    if (group && !thread && isBeside) this.repeats++;
    // The lines of one reply may be said again in two, if one of them must wait to be checked. That is one repeat.
    const reply = { isRepeated: false };
    for (const [finding, word] of words) {
      const earlier = this.lastWord.get(thread?.ts + finding);
      if (group && thread && earlier?.word === word && !earlier.reply.isRepeated) {
        earlier.reply.isRepeated = true;
        this.repeats++;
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
      return this.isFaulty && this.random() < 0.02
        ? Promise.reject(new SlackError('token_revoked'))
        : this.step(process, guarded, new SlackError('no answer'));
    };
    return {
      post: async (_run, channel, content, thread) => {
        // A reply with fixes is not recorded, and may be lost.
        if (content.text.startsWith('How to fix')) return thread;
        const ref = await step(channel, () => {
          this.notePost({ ...content, channel }, thread && this.messages.find(({ ts }) => ts === thread.ts));
          Object.assign(process, { unrecorded: process.unrecorded + 1, isAnswered: false });
          const ts = String(++this.generation);
          if (!thread) this.messages.push({ ...content, channel, ts });
          return { channel, ts };
        });
        process.isAnswered = true;
        return ref;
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

  async run(after, depth = 0) {
    this.clock.time += after;
    const process = { depth, unrecorded: 0, run: { ...runAt(this.clock.time), clock: this.clock } };
    process.run.settings.journalFrom = this.journalFrom;
    const crashed = new Promise((resolve) => (process.crash = resolve));
    const running = auditAndAlert(process.run, worlds[this.world], {
      store: this.store(process),
      messenger: this.messenger(process),
    });
    const outcome = await Promise.race([
      crashed,
      running.catch((error) => (error instanceof RunError ? undefined : Promise.reject(error))),
    ]);
    if (process.unrecorded > 1) this.violations.push('a run left more than one message unrecorded');
    if (process.unrecorded > 0 || process.isInDoubt || this.clock.time > process.run.endsAt) this.excuses++;
    if (outcome?.failures.length === 0) this.checkAnnounced();
  }

  checkAnnounced() {
    const shown = [...this.messages, ...this.deleted].flatMap(shownIn);
    const unannounced = FINDINGS.filter(
      (finding) => isWrong(this.world, finding) && !isUnread(this.world, finding) && !shown.includes(finding),
    );
    if (unannounced.length > 0) this.violations.push(`a delivered run left out ${unannounced.join()}`);
  }

  checkTrue() {
    const { incidents, superseded } = JSON.parse(this.objects.get('ledger.json').text);
    const kept = this.messages.filter(({ ts }) => Object.values(incidents).some(({ message }) => message.ts === ts));
    const wrong = FINDINGS.filter((finding) => isWrong(this.world, finding)).sort();
    if (kept.flatMap(shownIn).sort().join() !== wrong.join() || superseded.length > 0)
      this.violations.push('Slack did not end up true');
    const strays = this.messages.filter(
      (message) => !kept.includes(message) && !/Resolved|continues/.test(message.text),
    );
    const lastWords = ['web', 'db'].flatMap(
      (group) => this.messages.findLast((message) => groupOf(message) === group) ?? [],
    );
    if (!this.lostMessage && lastWords.some((message) => strays.includes(message)))
      this.violations.push('the newest message is out of date');
    if (strays.length > this.excuses)
      this.violations.push('a message was left open without a crash or an unanswered send');
    if (this.repeats > this.excuses)
      this.violations.push('something was said twice without a crash or an unanswered send');
  }

  async play() {
    for (let count = 0; count < 10; count++) {
      for (const [at] of FACTS.entries()) if (this.random() < 0.2) this.world ^= 1 << at;
      if (this.random() < 0.05) Object.assign(this, { lostMessage: true, closedChannel: !this.closedChannel });
      if (this.random() < 0.05) this.deleteLastMessage();
      await this.run(this.random() < 0.2 ? MINUTES : 15 * MINUTES);
    }
    Object.assign(this, { isFaulty: false, closedChannel: false, deleted: [], world: this.world & ~0b11_000 });
    // A deleted message is found out at the next reminder.
    await this.run(25 * HOURS);
    this.checkTrue();
    const before = JSON.stringify(this.messages);
    await this.run(15 * MINUTES);
    if (JSON.stringify(this.messages) !== before) this.violations.push('a run with no news said something');
  }
}

test(`${TIMELINES} timelines with faults keep the guarantee`, { timeout: 60_000 + TIMELINES * 200 }, async () => {
  const violations = [];
  const totals = { crashes: 0, failures: 0, overlaps: 0, repeats: 0 };
  for (let seed = FIRST_SEED; seed < FIRST_SEED + TIMELINES; seed++) {
    const simulation = new Simulation(seed);
    await simulation.play();
    violations.push(...simulation.violations.map((violation) => `seed ${seed}: ${violation}`));
    for (const [key, count] of Object.entries({ ...simulation.tally, repeats: simulation.repeats }))
      totals[key] += count;
  }
  expect(violations.slice(0, 10)).toEqual([]);
  // The timelines must really have been rough.
  for (const count of Object.values(totals)) expect(count).toBeGreaterThan(100);
});
