import { expect, test } from 'vitest';
import { reportOf } from '../support/audits.ts';
import { cluster } from '../support/clusters.ts';
import { A, between, config, verdictOn } from '../support/pairs.ts';

// The pool's n2-standard-8 has 32 GiB. A node with as much was measured at 27.74 GiB allocatable.
const fits = (workload) => `fits: { job: { ${workload} } }`;
const memory = (rule) => `expect: { allocatable_memory: ${rule} }`;
const on137 = (initialClusterVersion) => ({ initialClusterVersion, pools: { main: { version: '1.37.1-gke.1' } } });
const hugePages = (hugepages) => config({ linuxNodeConfig: { hugepages } });
const gpus = (acceleratorCount, gpuSharingStrategy) => {
  const gpuSharingConfig = gpuSharingStrategy && { gpuSharingStrategy, maxSharedClientsPerGpu: '4' };
  return config({ accelerators: [{ acceleratorType: 'nvidia-l4', acceleratorCount, gpuSharingConfig }] });
};

test.each([
  [fits('memory: 26Gi'), {}, 'pass'],
  [fits('memory: 26.25Gi'), {}, 'unknown'],
  [fits('memory: 26.5Gi'), {}, 'fail'],
  [fits('memory: 26.25Gi, cpu: 9'), {}, 'fail'],
  [fits('memory: 27Gi'), on137('1.35.1'), 'unknown'],
  [fits('memory: 27Gi'), on137('1.37.0'), 'pass'],
  [fits('memory: 28.5Gi'), on137('1.35.1'), 'fail'],
  [fits('memory: 20Gi'), hugePages({ hugepageSize1g: 8 }), 'fail'],
  [fits('memory: 20Gi'), hugePages({ hugepageSize2m: 4096 }), 'fail'],
  [fits('memory: 20Gi'), hugePages({ hugepageSize2m: 1024 }), 'pass'],
  [fits('gpu: 2'), gpus('2'), 'pass'],
  [fits('gpu: 1'), gpus('2', 'TIME_SHARING'), 'pass'],
  [fits('gpu: 2'), gpus('2', 'TIME_SHARING'), 'fail'],
  [fits('gpu: 2'), gpus('2', 'MPS'), 'fail'],
  [fits('gpu: 2'), gpus('1', 'MPS'), 'pass'],
  [
    fits('cpu: 7, architecture: arm64'),
    config({ machineType: 't2a-standard-8', advancedMachineFeatures: { threadsPerCore: '1' } }),
    'pass',
  ],
  [fits('cpu: 7'), config({ advancedMachineFeatures: { threadsPerCore: '1' } }), 'fail'],
  [memory('{ min: 27.5Gi, max: 28Gi }'), {}, 'pass'],
  [memory('{ min: 27.75Gi }'), {}, 'unknown'],
  [memory('{ max: 27.75Gi }'), {}, 'unknown'],
  [memory('{ min: 27.7Gi, max: 27.8Gi }'), {}, 'unknown'],
  [memory('{ not: 27.75Gi }'), {}, 'unknown'],
  [memory('{ min: 28Gi }'), {}, 'fail'],
])('%s on %j: %s', async (role, changes, verdict) => expect(await verdictOn(changes, { role })).toBe(verdict));

test('a request inside the range is a blind spot that gives the range', async () => {
  const matrix = `groups: { g: { clusters: [${A}], pools: { main: { ${fits('memory: 26.25Gi')} } } } }`;
  expect((await reportOf({ live: [cluster(A)], matrix })).blind_spots).toMatchObject([
    { reason: expect.stringMatching(/from 27.66Gi to 27.78Gi, and 26.25Gi plus 1.5Gi overhead falls in/) },
  ]);
});

test.each([
  [{}, []],
  [hugePages({ hugepageSize1g: 1 }), ['divergence b/main allocatable_memory (matrix)']],
])("the reference's estimate is compared end with end: %j", async (changes, gist) => {
  expect(await between({}, changes, `pools: { main: { ${memory('{ min: reference }')} } }`)).toEqual(gist);
});
