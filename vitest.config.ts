import { defineConfig } from 'vitest/config';

const SLOW = ['terraform', 'gcloud', 'module', 'browser', 'alertmanager', 'package'];

const project = (name: string, include: string[], testTimeout: number, more = {}) => ({
  test: { name, include, testTimeout, hookTimeout: testTimeout, setupFiles: ['test/support/setup.ts'], ...more },
});

export default defineConfig({
  test: {
    // By default one core is left idle, which on two cores doubles the time.
    maxWorkers: '100%',
    projects: [
      project('unit', ['test/**/*.test.ts'], 120_000, {
        exclude: SLOW.map((name) => `test/${name}/**`),
        // No test mocks a module, so files can share them. Loading them for each file takes a third of the run.
        isolate: false,
      }),
      ...SLOW.map((name) => project(name, [`test/${name}/**/*.test.ts`], 1_800_000)),
    ],
  },
});
