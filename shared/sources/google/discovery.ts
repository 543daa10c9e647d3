// Finds the projects under folders and organisations, with Resource Manager's list calls: its search can lag behind.
import * as z from 'zod';
import { MINUTE } from '../../base/clock.ts';
import { answerAs, googlePage, NAME } from '../../io/answers.ts';
import { call } from '../../io/call.ts';
import { type Access, causeOf, DeadlinePassed } from '../../io/failure.ts';
import { googleAuth } from '../../io/google-auth.ts';
import type { Run } from '../../io/run.ts';
import { type BlindSpot, blindSpot } from '../../model/blind-spot.ts';
import type { FoundProject } from '../../model/discovery.ts';
import { byText, lastSegment } from '../../model/ids.ts';

/** The quota is 600 list calls a minute. The rest is left for retries and for other callers. */
const CALLS_A_MINUTE = 540;

type Child = 'folders' | 'projects';

const FOLDER = z.object({ name: NAME, state: z.string().optional() });
const PROJECT = FOLDER.extend({ projectId: NAME, labels: z.record(z.string(), z.string()).optional() });
const PAGES = {
  folders: googlePage('folders', { folders: z.array(FOLDER) }).transform((page) => ({ ...page, items: page.folders })),
  projects: googlePage('projects', { projects: z.array(PROJECT) }).transform((page) => ({
    ...page,
    items: page.projects,
  })),
};

type Entry = z.infer<typeof FOLDER> & Partial<z.infer<typeof PROJECT>>;

export interface Discovered {
  projects: FoundProject[];
  /** How many folders and organisations were searched. */
  parents: number;
  blindSpots: BlindSpot[];
}

function listAccess(child: Child, parent: string): Access {
  const service = 'cloudresourcemanager.googleapis.com';
  return { service, permission: `resourcemanager.${child}.list`, role: 'roles/browser', resource: parent };
}

/** Returns a function that waits until one more call fits in the quota. */
function pacer({ clock, endsAt }: Run): () => Promise<void> {
  const starts: number[] = [];
  return async () => {
    const start = Math.max(clock.now(), (starts.at(-CALLS_A_MINUTE) ?? -Infinity) + MINUTE);
    if (start >= endsAt) throw new DeadlinePassed();
    starts.push(start);
    if (start > clock.now()) await clock.sleep(start - clock.now());
  };
}

async function listChildren(run: Run, child: Child, parent: string, pace: () => Promise<void>): Promise<Entry[]> {
  const auth = await googleAuth(run.settings);
  const origin = run.settings.endpoints.resourceManager?.origin ?? 'https://cloudresourcemanager.googleapis.com';
  const children: Entry[] = [];
  let pageToken = '';
  do {
    await pace();
    const params = { parent, pageSize: 1000, ...(pageToken && { pageToken }) };
    const { data } = await call(run, 'resourceManager', (signal) =>
      auth.request<unknown>({ url: `${origin}/v3/${child}`, params, signal, retry: false }),
    );
    const page = answerAs<{ items?: Entry[]; nextPageToken?: string }>(PAGES[child], data, `a list of ${child}`);
    children.push(...(page.items ?? []));
    pageToken = page.nextPageToken ?? '';
  } while (pageToken);
  return children.filter(({ state }) => state !== 'DELETE_REQUESTED');
}

function projectOf({ projectId = '', name, labels = {} }: Entry): FoundProject {
  return { id: projectId, number: lastSegment(name), labels };
}

/** Two calls for each folder. One that cannot be listed is a blind spot, and the search goes on around it. */
export async function findProjects(run: Run, under: string[]): Promise<Discovered> {
  const pace = pacer(run);
  const searched = new Set<string>();
  const projects: FoundProject[] = [];
  const blindSpots = new Map<string, BlindSpot>();
  const list = (child: Child, parent: string): Promise<Entry[]> =>
    listChildren(run, child, parent, pace).catch((error: unknown) => {
      const source = parent.replace('s/', ' ');
      // If both lists fail, the cause that is shown must not depend on which failed first.
      if (child === 'projects' || !blindSpots.has(parent))
        blindSpots.set(parent, blindSpot(source, { folders: [parent] }, causeOf(error, listAccess(child, parent))));
      return [];
    });
  const search = async (parent: string): Promise<void> => {
    if (searched.has(parent)) return;
    searched.add(parent);
    await Promise.all([
      list('projects', parent).then((found) => projects.push(...found.map(projectOf))),
      list('folders', parent).then((folders) => Promise.all(folders.map(({ name }) => search(name)))),
    ]);
  };
  await Promise.all(under.map(search));
  return {
    projects: projects.sort((a, b) => byText(a.id, b.id)),
    parents: searched.size,
    blindSpots: [...blindSpots.values()].sort((a, b) => byText(a.source, b.source)),
  };
}
