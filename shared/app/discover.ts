import { counted, listed } from '../base/text.ts';
import type { Run } from '../io/run.ts';
import { type BlindSpot, blindSpot } from '../model/blind-spot.ts';
import type { Discovery } from '../model/discovery.ts';
import type { Snapshot } from '../model/fleet.ts';
import { type Discovered, findProjects } from '../sources/google/discovery.ts';
import { isDiscovered } from '../sources/scope.ts';

/** Apps Script makes a project for each script, so an organisation can have thousands. */
const OF_A_SCRIPT = /^sys-\d{26}$/;

function scriptsPassedOver(count: number): BlindSpot {
  const reason = `${counted(count, 'project')} that Apps Script made (sys-…) ${count === 1 ? 'was' : 'were'} not asked for clusters.`;
  const advice = 'To audit one, name it under `projects`. To drop this note, add "sys-*" to `exclude` in `discover`.';
  return blindSpot('Apps Script projects', {}, { code: 'passed-over', reason, advice });
}

/** The projects that an audit takes from its folders and organisations. Finding none is a blind spot. */
export async function discover(run: Run, discovery?: Discovery): Promise<Discovered & { skipped?: BlindSpot[] }> {
  if (!discovery) return { projects: [], parents: 0, blindSpots: [] };
  const found = await findProjects(run, discovery.under);
  const picked = found.projects.filter(({ id, labels }) => isDiscovered(discovery, id, labels));
  const projects = picked.filter(({ id }) => !OF_A_SCRIPT.test(id));
  const skipped = picked.length > projects.length ? [scriptsPassedOver(picked.length - projects.length)] : [];
  if (projects.length > 0 || found.blindSpots.length > 0) return { ...found, projects, skipped };
  const under = listed(discovery.under);
  const reason =
    found.projects.length > 0
      ? `The filters leave out everything under ${under}: ${counted(found.projects.length, 'project')}.`
      : `There is no project under ${under}.`;
  const advice = "Check the id, and `projects`, `labels` and `exclude` in the matrix's `discover`.";
  const nothingFound = blindSpot('discovery', { folders: discovery.under }, { code: 'no-match', reason, advice });
  return { ...found, projects, skipped, blindSpots: [nothingFound] };
}

/** Saved files stand for the discovered projects, so filters that leave none of theirs are a blind spot too. */
export function filteredOut({ projects, blindSpots }: Snapshot, discovery?: Discovery): BlindSpot[] {
  if (!discovery || projects.length === 0 || projects.some((project) => isDiscovered(discovery, project))) return [];
  // A snapshot may already say why its discovery found nothing.
  if (blindSpots.some(({ scope }) => scope.folders)) return [];
  const reason = `The filters of \`discover\` leave out every project in the saved files: ${listed(projects.toSorted())}.`;
  const advice =
    "Check `projects` and `exclude` in the matrix's `discover`, or add the files of the projects that they pick.";
  return [blindSpot('discovery', { folders: discovery.under }, { code: 'no-match', reason, advice })];
}
