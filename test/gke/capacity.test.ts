import { expect, test } from 'vitest';
import { allocatableCpu, allocatableMemory } from '../../shared/gke/allocatable.ts';
import { diskIops } from '../../shared/gke/disks.ts';
import { findMachine } from '../../shared/gke/machines.ts';
import { GIB, MIB, parseQuantity } from '../../shared/base/quantities.ts';
import { noCompute } from '../../shared/sources/google/dataset.ts';

const node = (changes) => ({ vcpus: 8, memory: 256 * GIB, hugePages: 0, maxPods: 110, capped: 'no', ...changes });

test.each([
  [{ vcpus: 1 }, 0.94, 0.94],
  [{ vcpus: 4 }, 3.92, 3.92],
  [{ vcpus: 4, maxPods: 111 }, 3.52, 3.52],
  [{ vcpus: 256, maxPods: 256, capped: 'maybe' }, 254.89, 255],
  [{ vcpus: 64, capped: 'maybe' }, 63.77, 63.77],
  [{ vcpus: 2, isSharedCoreE2: true }, 0.94, 0.94],
  [{ vcpus: 416, capped: 'maybe' }, 414.89, 415],
  [{ vcpus: 416, capped: 'yes' }, 415, 415],
])('%j leaves from %d to %d CPUs', (changes, low, high) =>
  expect(allocatableCpu(node(changes))).toEqual({ low, high }),
);

// Measured on n2-highmem nodes: github.com/2i2c-org/infrastructure/issues/2121.
test.each([
  [32, 29_085_928],
  [128, 122_210_676],
  [512, 510_603_916],
])('the range for %d GiB holds the measured %d KiB, and is under 1% wide', (gib, kib) => {
  const { low, high } = allocatableMemory(node({ memory: gib * GIB }));
  expect(low).toBeLessThan(kib * 1024);
  expect(high).toBeGreaterThan(kib * 1024);
  expect(high / low).toBeLessThan(1.01);
});

// In MiB, from the table of what the system keeps in GKE's autoscaler: the least and the most for 1.30 and later.
test.each([
  [{ memory: 2 * GIB }, 1346, 1365],
  [{ memory: 4 * GIB }, 2788, 2806],
  [{ memory: 8 * GIB }, 6014, 6032],
  [{ memory: 8 * GIB, isConfidential: true }, 5572, 5579],
  [{ memory: 16 * GIB, isConfidential: true }, 12_302, 12_308],
  [{ memory: 64 * GIB }, 58_514, 58_640],
])('the range for %j holds %d to %d MiB', (changes, least, most) => {
  const { low, high } = allocatableMemory(node(changes));
  expect([low / MIB <= least, high / MIB >= most, (high - low) / MIB < 250]).toEqual([true, true, true]);
});

test('a capped reservation follows the pod slots and the image, and a pool that may have one spans both rules', () => {
  const [older, maybe, capped] = ['no', 'maybe', 'yes'].map((each) => allocatableMemory(node({ capped: each })));
  expect(maybe).toEqual({ low: older.low, high: capped.high });
  expect(capped.high / MIB).toBe(252 * 1024 - 100 - 110 * 15 - 500 - 100);
  const ubuntu = allocatableMemory(node({ capped: 'yes', isUbuntu: true, maxPods: 32 }));
  expect(ubuntu.high / MIB).toBe(252 * 1024 - 100 - 32 * 15 - 700 - 100);
});

test('huge pages and image streaming take from it', () => {
  const lost = (changes) => (allocatableMemory(node()).high - allocatableMemory(node(changes)).high) / GIB;
  expect(lost({ hugePages: 40 * GIB })).toBe(40);
  expect(lost({ streamsImages: true })).toBeCloseTo((0.04 * (2600 + 112_000 * 0.06 + 134_144 * 0.02)) / 1024, 3);
  expect(allocatableMemory(node({ hugePages: 300 * GIB }))).toEqual({ low: 0, high: 0 });
});

test.each([
  ['custom-6-23040', { vcpus: 6, memoryMib: 23_040, sharedCore: false }],
  ['n2d-custom-8-131072-ext', { vcpus: 8, memoryMib: 131_072 }],
  ['e2-custom-small-2048', { vcpus: 2, sharedCore: true }],
  ['n4a-custom-4-8192', { architecture: 'arm64' }],
])('%s needs no lookup', (name, machine) => expect(findMachine(name, noCompute())).toMatchObject(machine));

test.each([
  ['n2-highmem-8', 8, 'pd-ssd', 250, 13_500],
  ['n2-highmem-8', 8, 'pd-ssd', 1000, 15_000],
  ['n1-highmem-16', 16, 'pd-ssd', 1000, 20_000],
  ['custom-16-65536', 16, 'pd-balanced', 100, 3600],
  ['n1-standard-8', 8, 'pd-standard', 100, 75],
  ['c2-standard-8', 8, 'pd-ssd', 500, 4000],
  ['m3-ultramem-32', 32, 'pd-ssd', 500, undefined],
  ['n2-standard-8', 8, 'hyperdisk-balanced', 100, undefined],
])('%s with %i vCPUs and %s of %i GB: %s IOPS', (name, vcpus, disk, size, iops) => {
  expect(diskIops(name, { vcpus, sharedCore: false }, disk, size)).toBe(iops);
});

test.each([
  ['300m', 0.3],
  ['1.5Gi', 1.5 * GIB],
  ['2G', 2e9],
  ['40GB', undefined],
])('the quantity %s is %s', (text, value) => expect(parseQuantity(text)).toBe(value));
