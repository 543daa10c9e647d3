// Seeded timelines in which one disk grows, while runs crash, fail and overtake each other at any step of storing.
import { beforeAll, expect, test } from 'vitest';
import { changesInStore } from '../../shared/app/changes.ts';
import { parseMatrix } from '../../shared/app/matrix.ts';
import { auditAndNotify } from '../../shared/app/notify.ts';
import { auditOf, runAt } from '../support/audits.ts';
import { withConfig } from '../support/clusters.ts';
import { Crashes } from '../support/crashes.ts';
import { seeds } from '../support/seeded.ts';
import { MINUTES, WEB } from '../support/timeline.ts';

const TIMELINES = seeds(40);
const SIZES = [50, 60, 70];
const matrix = parseMatrix('version: 1', 'matrix');

const audits = new Map();
beforeAll(async () => {
  for (const diskSizeGb of SIZES) audits.set(diskSizeGb, await auditOf({ live: [withConfig(WEB, { diskSizeGb })] }));
});

class Simulation extends Crashes {
  odds = { overlap: 0.02, crash: 0.01, failure: 0.02 };
  size = SIZES[0];
  /** What each run saw, in the order in which they audited. */
  sightings = [];
  newestStored = 0;

  resize() {
    if (this.random() < 0.6) this.size = SIZES[Math.floor(this.random() * SIZES.length)];
  }

  overlap(isBrief) {
    this.resize();
    return super.overlap(isBrief);
  }

  work(process) {
    const audit = async () => {
      process.sighting = { at: new Date(process.run.startedAt).toISOString(), size: this.size };
      this.sightings.push(process.sighting);
      const result = audits.get(this.size);
      return { ...result, report: { ...result.report, audited_at: process.sighting.at } };
    };
    return auditAndNotify(process.run, { matrix, audit }, { store: this.store(process) });
  }

  onWrite({ sighting }, name) {
    if (name !== 'latest.json') return;
    if (this.sightings.indexOf(sighting) < this.newestStored)
      this.violations.push('latest.json was replaced by an older one');
    this.newestStored = this.sightings.indexOf(sighting);
  }

  judge({ sighting, isOverlapped }, outcome) {
    if (outcome?.failures.length === 0 && !isOverlapped) sighting.isStored = true;
  }

  async check() {
    const store = this.store({ run: runAt(this.clock.time) });
    const { changes, caveats } = await changesInStore(runAt(this.clock.time), store, {});
    const fail = (what) =>
      this.violations.push(`${what}: ${JSON.stringify(changes.map(({ before, after }) => [before, after]))}`);
    let size = SIZES[0];
    const waiting = [...changes];
    for (const sighting of this.sightings) {
      if (waiting[0]?.at === sighting.at) {
        const { before, after } = waiting.shift();
        if (before !== size || after !== sighting.size) fail('a change is not what its run saw');
        size = after;
      }
      if (sighting.isStored && size !== sighting.size) fail('what a finished run saw is missing');
    }
    if (waiting.length > 0 || caveats.length > 0) fail(`a change is there twice, or out of order ${caveats.join()}`);
    const { past } = JSON.parse(this.objects.get('latest.json').text);
    if (JSON.stringify(past.changes) !== JSON.stringify(changes)) fail("the page's changes are not the history's");
    this.tally.changes = changes.length;
  }

  async play() {
    for (let count = 0; count < 10; count++) {
      this.isFaulty = count > 0 && count < 9;
      if (count > 0) this.resize();
      await this.run(15 * MINUTES);
    }
    await this.check();
  }
}

test(`the history of ${TIMELINES} timelines with faults holds exactly the changes that runs saw`, {
  timeout: 60_000 + TIMELINES * 1000,
}, async () => {
  const [violations, totals] = [[], { crashes: 0, failures: 0, overlaps: 0, changes: 0 }];
  for (let seed = 1; seed <= TIMELINES; seed++) {
    const simulation = new Simulation(seed);
    await simulation.play();
    violations.push(...simulation.violations.map((violation) => `seed ${seed}: ${violation}`));
    for (const key of Object.keys(totals)) totals[key] += simulation.tally[key];
  }
  expect(violations.slice(0, 10)).toEqual([]);
  for (const count of Object.values(totals)) expect(count).toBeGreaterThan(TIMELINES);
});
