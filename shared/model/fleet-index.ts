import { groupedBy } from '../base/grouped.ts';
import type { BlindSpot } from './blind-spot.ts';
import type { Cluster, Snapshot } from './fleet.ts';
import { clusterId, type ClusterRef, isProjectNumber, parseClusterId, projectOf } from './ids.ts';

export type Presence = 'live' | 'absent' | 'unread' | 'unwatched';

/** Answers whether a cluster that a state, a plan or the matrix names is there. */
export class FleetIndex {
  readonly snapshot: Snapshot;
  /** Projects may be missing from the audit, because a folder could not be searched. */
  readonly hasUnreadFolders: boolean;
  readonly #byId: Map<string, Cluster>;
  readonly #watched: Set<string>;
  readonly #whole: Set<string>;
  readonly #partlyRead: string[];
  readonly #withBlindSpot: Set<string>;
  #failedReads?: Map<string | undefined, BlindSpot[]>;
  #byName?: Map<string, Cluster[]>;

  constructor(snapshot: Snapshot) {
    this.snapshot = snapshot;
    this.hasUnreadFolders = snapshot.blindSpots.some(({ scope }) => scope.folders);
    this.#byId = new Map(snapshot.clusters.map((cluster) => [cluster.id, cluster]));
    this.#watched = new Set(snapshot.projects);
    this.#whole = new Set(snapshot.listedWhole);
    this.#partlyRead = [...this.#watched].filter((project) => !this.#whole.has(project));
    this.#withBlindSpot = new Set(snapshot.blindSpots.flatMap(({ scope }) => scope.projects ?? []));
  }

  /** The cluster's id, with a project number turned into the project's id where that is known. */
  idOf(ref: ClusterRef): string {
    if (!isProjectNumber(ref.project)) return clusterId(ref);
    const project = this.snapshot.projectIds[ref.project];
    if (project) return clusterId({ ...ref, project });
    this.#byName ??= groupedBy(this.snapshot.clusters, ({ name }) => name);
    const namesakes = (this.#byName.get(ref.name) ?? []).filter(
      ({ location, projectNumber = ref.project }) => location === ref.location && projectNumber === ref.project,
    );
    return (namesakes.length === 1 && namesakes[0]?.id) || clusterId(ref);
  }

  /** The same for an id as the matrix writes it. */
  resolve(id: string): string {
    const ref = parseClusterId(id);
    return ref ? this.idOf(ref) : id;
  }

  get(id: string): Cluster | undefined {
    return this.#byId.get(id);
  }

  presence(id: string): Presence {
    if (this.#byId.has(id)) return 'live';
    const project = projectOf(id);
    if (this.#whole.has(project)) return 'absent';
    return this.#watched.has(project) || this.hasUnreadFolders ? 'unread' : 'unwatched';
  }

  /** Whether reading the project has already given a blind spot. */
  hasBlindSpot(project: string): boolean {
    if (this.hasUnreadFolders && !this.#watched.has(project)) return true;
    return this.#withBlindSpot.has(project);
  }

  /** Why a dataset was not read for the project or, with none, for any. */
  failedRead(dataset: string, project?: string): BlindSpot | undefined {
    this.#failedReads ??= groupedBy([...this.snapshot.skipped, ...this.snapshot.blindSpots], (spot) => spot.dataset);
    return this.#failedReads
      .get(dataset)
      ?.find(({ scope }) => project === undefined || scope.projects?.includes(project));
  }

  /** The watched projects that may hold clusters which were not seen. */
  partlyRead(): readonly string[] {
    return this.#partlyRead;
  }
}
