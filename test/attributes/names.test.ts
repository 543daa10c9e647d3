import { expect, test } from 'vitest';
import { attributeAt } from '../../shared/attributes/catalogue.ts';
import { alike, betweenPeers } from '../../shared/attributes/compare.ts';
import { hide } from '../../shared/attributes/hidden.ts';
import { baseName, nameInIds } from '../../shared/model/generated-names.ts';
import { regionOf } from '../../shared/gke/locations.ts';
import { parseClusterId } from '../../shared/model/ids.ts';

test.each([
  ['pool3-20261224185905793700000001', 'pool3'],
  ['pool320261224185905793700000001', 'pool3'],
  ['web-123456789', 'web'],
  ['serving-1f3c', 'serving'],
  ['web-2026122418590579380000000a', 'web'],
  ['web-26122400f', 'web'],
  ['gpu-a100', 'gpu-a100'],
  ['gpu-b200', 'gpu-b200'],
  ['gpu-a100-1f3c', 'gpu-a100'],
  ['web-', 'web'],
  ['default-pool', 'default-pool'],
  ['n2-standard-16', 'n2-standard-16'],
])('the base name of %s is %s', (name, base) => expect(baseName(name)).toBe(base));

test.each([
  ['gpu-a100', 'gpu'],
  ['web-2026122418590579380000000a', 'web-2026122418590579380000000a'],
  ['web-20261224185905793800000009', 'web'],
])('finding ids name the pool %s as %s, as they always have', (name, inIds) => expect(nameInIds(name)).toBe(inIds));

test.each([
  ['us-central1', 'us-central1'],
  ['europe-west10-b', 'europe-west10'],
  ['us-central1-ai1a', 'us-central1'],
])('the region of %s is %s', (location, region) => expect(regionOf(location)).toBe(region));

const owner = (id, pool = 'main') => ({ cluster: parseClusterId(id), pool: { name: pool } });
const A = owner('acme-ci/us-east1/build', 'build-1f3c');
const B = owner('acme-ci-trusted/us-west1/trusted', 'build-9be0');

test.each([
  ['own cluster', 'gke-build', 'gke-trusted', true],
  ['own project', 'nodes@acme-ci.iam', 'nodes@acme-ci-trusted.iam', true],
  ['own cluster in a shared project', 'build@acme-ci.iam', 'trusted@acme-ci.iam', true],
  ['a pool named as its cluster', 'gke-build-build', 'gke-trusted-build', true],
  ['own region', 'locations/us-east1/keys/k', 'locations/us-west1/keys/k', true],
  ["the GKE module's random account", 'tf-gke-build-x7k2@acme-ci.iam', 'tf-gke-trusted-0b9z@acme-ci-trusted.iam', true],
  ['the default account', '11-compute@developer.gserviceaccount.com', '22-compute@developer.gserviceaccount.com', true],
  ['a name inside a word', 'rebuilder', 'retrusteder', false],
  ['a real difference beside a name', 'build-nodes', 'trusted-admin', false],
  ["the other's name", 'trusted', 'build', false],
])('%s', (_case, a, b, isSame) => {
  const labels = attributeAt('pool', 'node_config.labels');
  expect(alike(labels, { key: a }, { key: b }, betweenPeers(A, B))).toBe(isSame);
  expect(alike(labels, { key: hide(a, A) }, { key: hide(b, B) }, betweenPeers(A, B))).toBe(isSame);
});
