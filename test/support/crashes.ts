// A store in memory, and runs in which every single step can fail, kill its run, or be overtaken by another run.
import { RunError } from '../../shared/base/errors.ts';
import { Conflict } from '../../shared/store/store.ts';
import { fakeClock, runAt } from './audits.ts';
import { seeded } from './seeded.ts';
import { MINUTES } from './timeline.ts';

/** A subclass gives `work(process)`, which is one run, and `judge(process, outcome)`. */
export class Crashes {
  clock = fakeClock();
  objects = new Map();
  generation = 0;
  isFaulty = true;
  /** The chances, at each step, of an overlap, a crash and a failure. */
  odds = { overlap: 0.04, crash: 0.03, failure: 0.07 };
  env = {};
  violations = [];
  tally = { crashes: 0, failures: 0, overlaps: 0 };

  constructor(seed) {
    this.random = seeded(seed);
    // Every second timeline treats its ledger as a large one, which keeps a journal.
    this.journalFrom = seed % 2 === 0 ? 0 : Infinity;
  }

  overlap(isBrief) {
    return this.run(isBrief ? 1000 : 10 * MINUTES, 1);
  }

  /** One call to the store or to a destination, which may fail or kill its run, before or after it takes effect. */
  async step(process, effect, failure, destination) {
    const { overlap, crash, failure: fail } = this.odds;
    const roll = this.isFaulty ? this.random() : 1;
    if (roll < overlap && process.depth === 0 && !process.isDead) {
      this.tally.overlaps++;
      process.isOverlapped = true;
      process.waiting = Promise.resolve(process.waiting).then(() => this.overlap(roll < overlap / 2));
    }
    // A run that is held up is held up as a whole, whichever destination it is talking to.
    for (let waited; waited !== process.waiting; ) await (waited = process.waiting);
    if (process.isDead) return new Promise(() => {});
    if (this.clock.time > process.run.endsAt + (destination ? 0 : 30_000)) throw failure;
    const fate = this.isFaulty ? this.random() : 1;
    const takesEffect = fate >= crash + fail || this.random() < 0.5;
    const result = takesEffect ? effect() : undefined;
    if (fate >= crash + fail) return result;
    this.tally[fate < crash ? 'crashes' : 'failures']++;
    process.unanswered.add(destination);
    if (fate >= crash) throw failure;
    process.isDead = true;
    process.crash();
    return new Promise(() => {});
  }

  store(process) {
    const step = (effect) => this.step(process, effect, new RunError('The store failed.'));
    const write = (name, content, generation) => {
      if ((this.objects.get(name)?.generation ?? '0') !== generation) throw new Conflict('Written by another run.');
      this.objects.set(name, { text: [content].flat().join(''), generation: String(++this.generation) });
      return String(this.generation);
    };
    const names = (folder) => [...this.objects.keys()].filter((name) => name.startsWith(folder));
    return {
      location: 'memory',
      link: () => undefined,
      list: (_run, folder) => step(() => names(folder).map((name) => name.slice(folder.length))),
      generation: (_run, name) => step(() => this.objects.get(name)?.generation ?? '0'),
      read: (_run, name) => step(() => this.objects.get(name)),
      write: (_run, name, content, generation) =>
        step(() => {
          const written = write(name, content, generation);
          this.onWrite?.(process, name);
          return written;
        }),
    };
  }

  async run(after, depth = 0) {
    this.clock.time += after;
    const process = { depth, unanswered: new Set(), run: { ...runAt(this.clock.time, this.env), clock: this.clock } };
    process.run.settings.journalFrom = this.journalFrom;
    const crashed = new Promise((resolve) => (process.crash = resolve));
    const running = this.work(process).catch((error) =>
      error instanceof RunError ? undefined : Promise.reject(error),
    );
    this.judge(process, await Promise.race([crashed, running]));
  }
}
