import {defineConfig} from '@playwright/test';

export default defineConfig({
  testDir: 'tests/browser',
  forbidOnly: true,
  reporter: 'list',
  workers: 1,
  timeout: 60_000,
  expect: {timeout: 15_000},
  use: {
    viewport: {width: 1280, height: 800},
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--no-proxy-server',
        '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    },
  },
});
