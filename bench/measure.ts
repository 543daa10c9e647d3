import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { cli, execute, ROOT, scratch, startFunction } from '../test/support/processes.ts';
import { TOKEN } from '../test/support/stand-in/google.ts';
import { Workspace } from '../test/support/terraform.ts';
import { plantedIn, projectAt, type Size } from './fleet.ts';

export interface Measured {
  seconds: number;
  cpuSeconds?: number;
  megabytes?: number;
  requests?: number;
}

interface Warm extends Measured {
  /** The instance's first run, which loads the clients and reads every state. */
  firstSeconds: number;
  lines: string[];
}

/** One run of the scheduled function. */
export interface Scheduled extends Measured {
  status: number;
  /** The run's last log entry: its heartbeat, or why it failed. */
  outcome: { message: string; counts?: Record<string, number> };
  /** The text of each post and edit in Slack. */
  said: string[];
}

export type Row = (work: string, measured: Measured, remark?: string) => void;

/** How a larger case compares with its usual one. CPU time is the steadier measure on a shared machine. */
export function growth({ seconds, cpuSeconds = 0 }: Measured, usual?: Measured): string {
  if (!usual) return '';
  return `${(seconds / usual.seconds).toFixed(1)}x the time, ${(cpuSeconds / (usual.cpuSeconds ?? 0)).toFixed(1)}x the CPU`;
}

/** As the Terraform module sets it for that many GiB of memory. */
export const heapFor = (memory: number): string => `--max-old-space-size=${576 * memory} --max-semi-space-size=16`;
export const WITH_PEAK = `--import ${pathToFileURL(join(ROOT, 'bench/peak.js')).href}`;

type Usage = Required<Pick<Measured, 'megabytes' | 'cpuSeconds'>>;

const usageIn = (stderr: string): Usage => JSON.parse(/^\{"usage".*/m.exec(stderr)?.[0] ?? '').usage;

const median = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;

export async function timed<Result>(rounds: number, work: () => Promise<Result>, before = async () => {}) {
  const times: number[] = [];
  let result: Result | undefined;
  for (let round = 0; round < rounds; round++) {
    await before();
    const start = performance.now();
    result = await work();
    times.push((performance.now() - start) / 1000);
  }
  return { seconds: median(times), result: result as Result };
}

/** What a function has used since it started. */
export async function usageOf(served: Awaited<ReturnType<typeof startFunction>>): Promise<Usage> {
  const told = (): Usage[] => served.logs().flatMap(({ usage }) => usage ?? []);
  const before = told().length;
  served.child.kill('SIGUSR2');
  while (told().length === before) await sleep(20);
  return told().at(-1) as Usage;
}

/** The command, with its time and its peak memory. */
export async function timedCommand(rounds: number, args: string[], cwd: string) {
  const { seconds, result } = await timed(rounds, () => cli(args, { cwd, env: { NODE_OPTIONS: WITH_PEAK } }));
  return { seconds, ...usageIn(result.stderr), result };
}

/** Terraform and its provider together, at this moment. */
async function terraformMegabytes(): Promise<number> {
  const { stdout } = await execute('ps', ['-A', '-o', 'rss=,comm=']);
  const kilobytes = stdout.split('\n').map((line) => (line.includes('terraform') ? Number.parseInt(line, 10) : 0));
  return Math.round(kilobytes.reduce((sum, each) => sum + each) / 1024);
}

export async function serve(size: Size, memory = 1) {
  const server = fork(join(ROOT, 'bench/server.ts'), [JSON.stringify(size)], {
    execArgv: [...process.execArgv, '--max-old-space-size=12000'],
  });
  const [standIn] = await once(server, 'message');
  const env = {
    ...standIn.env,
    GKE_PARITY_MATRIX: 'gs://parity/parity.yaml',
    GKE_PARITY_DEADLINE: '15m',
    NODE_OPTIONS: `${WITH_PEAK} ${heapFor(memory)}`,
  };
  /**
   * The requests since the last call. `touch` also gives every state a new generation, and `fix` undoes the changes made
   * by hand. `slack` asks for what Slack was sent instead.
   */
  const requests = async (message = 'requests'): Promise<string[]> => {
    server.send(message);
    return (await once(server, 'message'))[0];
  };
  const verify = (text: string): void => {
    const { findings, blind_spots } = JSON.parse(text);
    assert.deepEqual(blind_spots, []);
    assert.deepEqual(
      findings.map(({ attribute, against }) => `${attribute} ${against}`),
      Array(plantedIn(size)).fill('node_config.disk_size_gb peers,state'),
    );
  };

  return {
    stop: () => server.disconnect(),

    async cold(rounds: number): Promise<Measured> {
      const { seconds, result } = await timed(rounds, () => cli(['audit', '--format', 'json'], { env }), requests);
      verify(result.stdout);
      return {
        seconds,
        ...usageIn(result.stderr),
        requests: (await requests()).length,
      };
    },

    /** `changed` has every state written anew before each run. `scheduled` also stores and alerts. */
    async warm(rounds: number, { changed = false, scheduled = false } = {}): Promise<Warm> {
      const served = await startFunction(scheduled ? 'scheduledAudit' : 'onDemandAudit', {
        ...env,
        ...(scheduled && { GKE_PARITY_STORE: 'gs://parity' }),
      });
      const audit = async (): Promise<string> => (await fetch(served.url, { method: 'POST' })).text();
      const { seconds: firstSeconds } = await timed(1, audit);
      const before = await usageOf(served);
      const { seconds, result } = await timed(rounds, audit, () => requests(changed ? 'touch' : 'requests'));
      verify(result);
      const { megabytes, cpuSeconds: total } = await usageOf(served);
      const cpuSeconds = (total - before.cpuSeconds) / rounds;
      served.stop();
      const lines = await requests();
      return { seconds, cpuSeconds, firstSeconds, megabytes, requests: lines.length, lines };
    },

    /** A new instance of the scheduled function, with the default deadline. Each `run` is one more run of it. */
    async scheduled() {
      const served = await startFunction('scheduledAudit', {
        ...env,
        GKE_PARITY_DEADLINE: '',
        GKE_PARITY_STORE: 'gs://parity',
      });
      const post = async (): Promise<number> => {
        const response = await fetch(served.url, { method: 'POST' });
        await response.arrayBuffer();
        return response.status;
      };
      const run = async ({ fixed = false } = {}): Promise<Scheduled> => {
        const before = await usageOf(served);
        const { seconds, result: status } = await timed(1, post, () => requests(fixed ? 'fix' : 'requests'));
        const { megabytes, cpuSeconds } = await usageOf(served);
        const lines = await requests();
        return {
          seconds,
          cpuSeconds: cpuSeconds - before.cpuSeconds,
          megabytes,
          requests: lines.length,
          status,
          outcome: served.logs().findLast(({ event }) => event === 'heartbeat' || event === 'run-failed'),
          said: await requests('slack'),
        };
      };
      return { run, stop: served.stop };
    },

    async floor(lines: string[]): Promise<Measured> {
      const paths = lines.map((line) => encodeURI(line.replace('GET ', '')));
      const folder = scratch({ 'paths.json': { origin: standIn.origin, token: TOKEN, paths } });
      const { stdout } = await execute(process.execPath, [join(ROOT, 'bench/floor.js'), join(folder, 'paths.json')]);
      return { seconds: median(JSON.parse(stdout)) / 1000, requests: paths.length };
    },

    /** One state for the whole fleet, which spares Terraform a start for each. */
    async terraform(rounds: number): Promise<Measured> {
      const states = Array.from({ length: size.projects }, (_item, at) => JSON.parse(projectAt(size, at).state));
      const resources = states.flatMap((state) => state.resources);
      for (const instance of resources.flatMap(({ instances }) => instances)) delete instance.identity;
      const workspace = new Workspace(standIn);
      await workspace.configure('');
      workspace.state = { ...states[0], resources };
      let megabytes = 0;
      const watching = setInterval(async () => {
        const now = await terraformMegabytes();
        megabytes = Math.max(megabytes, now);
      }, 1000);
      const { seconds, result } = await timed(rounds, () => workspace.run('plan', '-refresh-only'), requests);
      clearInterval(watching);
      assert.match(result, /disk_size_gb += 100 -> 50/);
      return { seconds, megabytes, requests: (await requests()).length };
    },
  };
}
