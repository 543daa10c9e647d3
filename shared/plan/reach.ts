// Whom else an edit at one place in the code would change. Where that cannot be told, it may be anyone.
import { listed } from '../base/text.ts';
import type { Code, Dependencies, Site } from '../sources/terraform/code/index.ts';
import type { CodedResource } from '../sources/terraform/plan-entry.ts';

const IDENTITY = ['name', 'cluster', 'project', 'location'];
const MOST_NAMED = 20;

interface Other {
  resource: CodedResource;
  cluster: string;
  inputs?: Dependencies;
  whole?: Dependencies;
}

export class Reach {
  readonly #code: Code;
  readonly #resources: Other[];
  readonly #clusterOf: (resource: CodedResource) => string;

  constructor(code: Code, resources: CodedResource[], clusterOf: (resource: CodedResource) => string) {
    this.#code = code;
    this.#clusterOf = clusterOf;
    this.#resources = resources
      .filter(({ isDeleted }) => !isDeleted)
      .map((resource) => ({ resource, cluster: clusterOf(resource) }));
  }

  /** Other plans, which this one cannot show: of another root module, or of this one with other variables. */
  #otherPlans({ file }: Site, resource: CodedResource): string[] {
    const { given, others } = this.#code.folders.varFiles;
    const identity = IDENTITY.map((key) => this.#code.dependenciesOf({ address: resource.address }, [key], true));
    const naming = identity[resource.level === 'pool' && resource.inline === undefined ? 1 : 0];
    const namesCluster = [...(naming?.expressions ?? [])].some(({ span }) => span?.file === file);
    if (given.includes(file) && (given.length === 1 || namesCluster)) return [];
    if (!this.#code.isInRoot(file)) return ['whatever else uses this file'];
    if (others.length > 0) return [`the plans made with ${listed(others)}`];
    const varies = given.length > 0 || identity.some(({ isFromOutside }) => isFromOutside);
    return varies ? ['the plans made with other variables or in other workspaces'] : [];
  }

  /** `steps` is the setting that is to change. Other clusters count if any of their settings may, and other pools if this one does. */
  of(site: Site, resource: CodedResource, steps: string[]): string[] {
    const [code, own] = [this.#code, this.#clusterOf(resource)];
    const { expression, isAbsent, input } = site;
    const mayUse = (found?: Dependencies): boolean =>
      !found ||
      found.isLost ||
      (found.absences.has(expression) && isAbsent) ||
      [expression, ...(isAbsent ? [] : expression.parts)].some((part) => found.expressions.has(part));
    const isReached = (other: Other): boolean => {
      const isNear = other.cluster === own;
      const isSame = other.resource.level !== resource.level || other.resource.pool === resource.pool;
      // A cluster lists all its pools, and those that have a resource of their own have no block in it.
      if (other.resource.inline !== undefined && (!isNear || resource.inline === undefined)) return false;
      if (isNear && isSame && (other.resource.address === resource.address || other.resource.level !== resource.level))
        return false;
      if (isNear)
        return code
          .sitesOf(other.resource, steps)
          .all()
          .some((each) => each.expression === expression && each.input === input);
      if (site.depth === 0 && !mayUse((other.inputs ??= code.inputsOf(other.resource)))) return false;
      return mayUse((other.whole ??= code.dependenciesOf(other.resource, [], true)));
    };
    const names = this.#resources
      .filter(isReached)
      .map(({ cluster, resource: other }) => (cluster === own ? `pool ${other.pool ?? other.address}` : cluster));
    const all = [...new Set(names)];
    const more = all.length > MOST_NAMED ? [`${all.length - MOST_NAMED} more`] : [];
    return [...all.slice(0, MOST_NAMED), ...more, ...this.#otherPlans(site, resource)];
  }
}
