import {defineConfig} from '@playwright/test';

export const LAUNCH_OPTIONS = {
  executablePath: process.env.CHROMIUM,
  args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--no-proxy-server',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
};

export default defineConfig({
  testDir: 'tests/browser',
  forbidOnly: true,
  reporter: 'list',
  workers: 2,
  fullyParallel: true,
  timeout: 120_000,
  expect: {timeout: 20_000},
  use: {viewport: {width: 1280, height: 800}, launchOptions: LAUNCH_OPTIONS},
});
