// Loaded with --import: tells the benchmark this process's peak memory and CPU time, at its end and on SIGUSR2.
import { readFileSync } from 'node:fs';

function tell() {
  const { userCPUTime, systemCPUTime } = process.resourceUsage();
  // Linux starts `maxRSS` at the size of the parent.
  const [, peak] = /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'));
  const usage = { megabytes: Math.round(peak / 1024), cpuSeconds: (userCPUTime + systemCPUTime) / 1e6 };
  process.stderr.write(`${JSON.stringify({ usage })}\n`);
}
process.on('exit', tell).on('SIGUSR2', tell);
