// Finds the clusters that a selector picks. Trying it on every cluster would take groups times clusters.
import { plainLabels } from '../attributes/hidden.ts';
import { groupedBy } from '../base/grouped.ts';
import type { Selector } from '../matrix/selectors.ts';
import { matchesGlob, matchesLabel, selects } from '../matrix/select.ts';
import type { Cluster, Snapshot } from '../model/fleet.ts';

/** One thing that a selector can ask about: the project, the name, or a label. */
class Trait {
  readonly #byValue: Map<string, Cluster[]>;
  readonly #matches: (glob: string, value: string) => boolean;
  readonly #byGlob = new Map<string, Cluster[]>();

  constructor(byValue: Map<string, Cluster[]>, matches = matchesGlob) {
    this.#byValue = byValue;
    this.#matches = matches;
  }

  /** Each glob is tried once on each distinct value, however many groups have the glob and clusters the value. */
  clustersWith(glob: string): Cluster[] {
    const clusters =
      this.#byGlob.get(glob) ??
      [...this.#byValue.keys()]
        .filter((value) => this.#matches(glob, value))
        .flatMap((value) => this.#byValue.get(value) ?? []);
    this.#byGlob.set(glob, clusters);
    return clusters;
  }
}

/** Returns a function from a selector to its clusters, in no set order. */
export function clusterSelector({ clusters }: Snapshot): (select: Selector) => Cluster[] {
  const byProject = new Trait(groupedBy(clusters, ({ project }) => project));
  const byName = new Trait(groupedBy(clusters, ({ name }) => name));
  const byLabel = new Map<string, Trait>();
  const withLabel = ([key, glob]: [string, string]): Cluster[][] => {
    const valueOf = ({ values }: Cluster): string => String(plainLabels(values.resource_labels)[key] ?? '');
    const trait = byLabel.get(key) ?? new Trait(groupedBy(clusters, valueOf), matchesLabel);
    byLabel.set(key, trait);
    return [trait.clustersWith(glob)];
  };
  const sizeOf = (lists: Cluster[][]): number => lists.reduce((sum, { length }) => sum + length, 0);
  return (select) => {
    const [fewest = [clusters]] = [
      select.projects?.map((glob) => byProject.clustersWith(glob)),
      select.names?.map((glob) => byName.clustersWith(glob)),
      ...Object.entries(select.labels ?? {}).map(withLabel),
    ]
      .filter((lists) => lists !== undefined)
      .sort((a, b) => sizeOf(a) - sizeOf(b));
    return [...new Set(fewest.flat())].filter((cluster) => selects(select, cluster));
  };
}
