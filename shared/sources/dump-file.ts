// One saved answer of gcloud or the REST API, taken apart into the resources that it holds.
import { dig, isRecord, type Raw, rawRecords, rawText } from '../base/json.ts';
import { MIB } from '../base/quantities.ts';
import { parseJson, refuseOver, whyNotJson } from '../io/text-file.ts';
import { Unreadable } from '../model/blind-spot.ts';
import { DATASETS } from './google/datasets.ts';
import type { Dataset } from './google/dataset.ts';
import { recordsIn } from './shapes.ts';

const YAML_LIMIT = 16 * MIB;
const SAVE_AGAIN = 'Save it again with `gcloud container clusters list --format=json` or `gke-parity snapshot`.';

export interface Dump {
  clusters: Raw[];
  /** The answer that listed the clusters. A description of one cluster has none. */
  listing?: Raw;
  others: { dataset: Dataset; item: Raw }[];
}

async function parseYaml(text: string): Promise<unknown> {
  refuseOver(YAML_LIMIT, text.length);
  const { parseAllDocuments } = await import('yaml');
  const documents = parseAllDocuments(text, { prettyErrors: true });
  const [error] = documents.flatMap((document) => document.errors);
  if (error)
    throw new Unreadable(
      'unreadable',
      `It is neither JSON nor valid YAML (line ${error.linePos?.[0].line}).`,
      SAVE_AGAIN,
    );
  const items = documents.map((document) => document.toJS() as unknown).filter((item) => item !== null);
  // gcloud starts each item of a list with `---`, and a description without.
  const isListOfOne = documents[0]?.directives.docStart && dig(items[0], ['selfLink']) && !dig(items[0], ['items']);
  return items.length > 1 || isListOfOne ? items : items[0];
}

export async function parseDump(text: string): Promise<unknown> {
  if (!/^\s*(?:[[{]|$)/.test(text) && !text.includes('\0')) return parseYaml(text);
  const document = parseJson(text);
  if (document === undefined) throw new Unreadable('unreadable', whyNotJson(text), SAVE_AGAIN);
  return document;
}

/** A Compute list has `items`; an aggregated one has them by zone. */
function computeItems({ items }: Raw): Raw[] {
  if (!isRecord(items)) return rawRecords(items);
  return Object.values(items).flatMap((scoped) => (isRecord(scoped) ? Object.values(scoped).flatMap(rawRecords) : []));
}

function datasetOf(item: Raw): Dataset {
  const dataset = DATASETS.find((each) => each.isInDump(item));
  if (dataset) return dataset;
  const names = DATASETS.map(({ name }) => name);
  const what = rawText(item.selfLink).includes('/nodePools/')
    ? 'It holds node pools without their cluster.'
    : `It holds no clusters with a selfLink, ${names.slice(0, -1).join(', ')} or ${names.at(-1)}.`;
  throw new Unreadable('unsupported-format', what, SAVE_AGAIN);
}

function itemsOf(document: unknown): { items: Raw[]; listing?: Raw } {
  if (Array.isArray(document) && document.every(isRecord)) return { items: document, listing: {} };
  if (!isRecord(document))
    throw new Unreadable('unsupported-format', "It is plain text, such as gcloud's table.", SAVE_AGAIN);
  if (document.terraform_version)
    throw new Unreadable(
      'unsupported-format',
      "It is Terraform's.",
      'Pass a state with --state, and a plan with --plan.',
    );
  if (document.error) throw new Unreadable('unreadable', "It is the API's error answer.", SAVE_AGAIN);
  if (document.nextPageToken) {
    throw new Unreadable(
      'partial-listing',
      'It is one page of a longer list.',
      'Save the list with gcloud, which joins the pages.',
    );
  }
  if ('items' in document || rawText(document.kind).endsWith('List')) return { items: computeItems(document) };
  if (Object.keys(document).every((key) => key === 'clusters' || key === 'missingZones')) {
    return { items: recordsIn(document.clusters, '`clusters`'), listing: document };
  }
  return { items: [document] };
}

export function dumpOf(document: unknown): Dump {
  const { items, listing } = itemsOf(document);
  const dump: Dump = { clusters: [], listing, others: [] };
  for (const item of items) {
    if (/\/clusters\/[^/]+$/.test(rawText(item.selfLink))) dump.clusters.push(item);
    else dump.others.push({ dataset: datasetOf(item), item });
  }
  return dump;
}
