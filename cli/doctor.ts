import picocolors from 'picocolors';
import { type Checkup, examine } from '../shared/app/doctor.ts';
import { counted, inert } from '../shared/base/text.ts';
import { EXIT } from './exit.ts';
import { type FleetOptions, matrixFor, runFor, sourcesFor } from './options.ts';
import { emit, wantsColour } from './terminal.ts';

function lines({ subject, health, finding, fix }: Checkup): string[] {
  const paint = picocolors.createColors(wantsColour());
  const label = { ok: paint.green, limited: paint.yellow, failing: paint.red }[health](health.padEnd(9));
  return [`${label}${paint.bold(inert(subject))}: ${inert(finding)}`, ...(fix ? [`         → ${inert(fix)}`] : [])];
}

export async function doctorCommand(options: FleetOptions & { store?: string }): Promise<number> {
  const run = runFor(options);
  const loaded = await matrixFor(run, options);
  const checkups = await examine(run, loaded, sourcesFor(loaded, options), options.store ?? run.settings.store);
  const failing = checkups.filter(({ health }) => health === 'failing').length;
  const verdict = failing > 0 ? `${counted(failing, 'check')} failed.` : 'Nothing stands in the way of an audit.';
  await emit([...checkups.flatMap(lines), '', verdict, ''].join('\n'));
  return failing > 0 ? EXIT.incomplete : EXIT.clean;
}
