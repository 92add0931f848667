// Scheduler traces, and what is read from links.
import fs from 'node:fs';
import {expect, test} from './fixtures.js';

const NAMES = ['swapper', 'client', 'relay', 'server', 'bystander'];
const stack = (frames) => frames.map((name) => `\t401000 ${name}+0x1 (${name === 'schedule' ? '[kernel.kallsyms]' : '/bin/app'})\n`).join('');
const line = (time, cpu, tid, event, frames = []) =>
  `${NAMES[tid]} ${tid} [00${cpu}] 50.${String(time).padStart(6, '0')}: ${event}\n${stack(frames)}\n`;
const out = (time, cpu, tid, state, next, frames) => line(time, cpu, tid, `sched:sched_switch: prev_comm=${NAMES[tid]} prev_pid=${tid} `
  + `prev_prio=120 prev_state=${state} ==> next_comm=${NAMES[next]} next_pid=${next} next_prio=120`, frames);
const wake = (time, cpu, tid, target, frames) =>
  line(time, cpu, tid, `sched:sched_waking: comm=${NAMES[target]} pid=${target} prio=120 target_cpu=000`, frames);

/** The client asks the server by way of a relay that hardly runs, and then waits for its CPU. */
const CALL = [
  out(0, 0, 0, 'R', 1), out(0, 1, 0, 'R', 4), wake(1000, 0, 1, 2, ['ask', 'main']), out(1000, 0, 1, 'S', 2, ['schedule', 'await_reply', 'main']),
  wake(1010, 0, 2, 3, ['forward']), out(1010, 0, 2, 'S', 3), line(3000, 0, 3, '1000000 cpu-clock: ', ['<b>crunch', 'serve']),
  wake(6000, 0, 3, 1, ['reply', 'serve']), out(6500, 0, 3, 'S', 0), out(8000, 1, 4, 'S', 1), out(10000, 1, 1, 'X', 0),
].join('');

const names = (viewer) => viewer.element.locator('.track-name .name').evaluateAll((all) => all
  .sort((a, b) => a.getBoundingClientRect().y - b.getBoundingClientRect().y).map((it) => it.textContent));

async function choose(viewer, option) {
  await viewer.button('Tracks').click();
  await viewer.element.getByLabel(option).click();
  await viewer.page.keyboard.press('Escape');
  await viewer.idle();
}

test('the example tells its story in two clicks', async ({viewer, page}) => {
  await page.getByRole('button', {name: 'A slow service'}).click();
  await viewer.track('handler/1').locator('.name').click();
  await expect(page.locator('.verdict')).toContainText('handler/1 was blocked 279 ms; 200 ms of that waiting for refresher in rebuild_cache');
  expect((await viewer.call('summary')).notes).toEqual([]);
});

test('a thread from the list gets its account, which follows the range and can be saved', async ({viewer, page}) => {
  await viewer.open(CALL);
  await viewer.tab('Waits');
  await page.getByRole('list', {name: 'Threads'}).getByRole('button', {name: 'client'}).click();
  await expect(page.locator('.verdict')).toHaveText(
    'client was blocked 5.00 ms; 4.99 ms of that waiting for server in <b>crunch. It also waited 2.00 ms for a CPU; all of that behind bystander.');
  const saving = page.waitForEvent('download');
  await viewer.button('TSV').click();
  expect(fs.readFileSync(await (await saving).path(), 'utf8')).toContain('Blocked on a running thread\t0.005000000\nTotal\t0.010000000\n');

  await viewer.drag(await viewer.at('client', 0, 6500), await viewer.at('client', 0, 9000));
  await expect(page.locator('.verdict')).toContainText('client never blocked, but waited 1.');
  await page.getByRole('list', {name: 'Waited for a CPU behind'}).getByRole('button', {name: 'bystander'}).click();
  await expect(page.locator('.verdict')).toContainText('bystander has no wait');
});

test('both flame graphs put the waker under the sleeper', async ({viewer, page}) => {
  await viewer.open(CALL);
  await viewer.track('client').locator('.name').click();
  const under = async (x, depth) => {
    await viewer.idle();
    await page.mouse.move(x, (await page.locator('.flame:visible').boundingBox()).y + 19 * depth + 9);
    return page.locator('.flame-body:visible .tooltip-name').first();
  };
  await viewer.button('In time order').click();
  const [x] = await viewer.at('client', 0, 5900);
  await expect(await under(x, 4)).toHaveText('server (3)');
  await expect(await under(x + 25, 4)).toHaveText('waiting for a CPU');
  await page.getByLabel('Kernel frames').check();
  await expect(await under(x, 4)).toHaveText('schedule');
  await page.mouse.dblclick(x, (await page.locator('.flame:visible').boundingBox()).y + 19 * 5 + 9);
  await expect.poll(async () => Math.round((await viewer.view()).span / 100)).toBe(60);

  await viewer.button('Merged').click();
  await page.getByLabel('Merge threads').check();
  await expect(await under(100, 5)).toHaveText('server');
});

test('a run says who woke it, from where, and behind whom it waited', async ({viewer}) => {
  await viewer.open(CALL);
  await viewer.click('client', 0, 9000);
  await expect(viewer.selection.getByRole('list', {name: 'Woken by'})).toHaveText(/server/);
  await expect(viewer.selection.getByRole('list', {name: 'The waker\'s stack'})).toHaveText('replyserve');
  await expect(viewer.selection.getByRole('list', {name: 'Behind'})).toHaveText(/bystander.*2.00 ms/);
  await choose(viewer, 'Raw times');
  await expect(viewer.selection).toContainText('50.008000000');
});

test('sleeps and samples can be hidden and shown, and rows ordered and summarised', async ({viewer}) => {
  await viewer.open(CALL);
  await viewer.button('All arrows').click();
  const asleep = async () => viewer.ink(await viewer.at('client', 0, 5500));
  expect(await asleep()).toBeGreaterThan(20);
  await choose(viewer, 'Sleeps');
  expect(await asleep()).toBeLessThan(5);
  expect(await names(viewer)).toEqual(['bystander', 'server', 'client', 'relay', 'CPU 0', 'CPU 1']);
  await choose(viewer, 'Hide idle threads');
  await choose(viewer, 'Sort by communication');
  await choose(viewer, 'Sampled stacks');
  const arranged = ['bystander', 'server', 'server', 'client', 'CPU 0', 'CPU 1'];
  expect(await names(viewer)).toEqual(arranged);

  const state = await viewer.state();
  await viewer.open(CALL, 'again.txt');
  await viewer.element.evaluate((element, text) => element.state = text, state);
  await viewer.idle();
  expect(await names(viewer)).toEqual(arranged);
});

test('the critical path is lit, summed and cleared', async ({viewer, page}) => {
  await viewer.open(CALL);
  await viewer.click('client', 0, 9000);
  await viewer.button('Critical path').click();
  await expect(page.getByRole('list', {name: 'Critical path'}).getByRole('button').first()).toHaveText(/crunch.*server.*4.99 ms/);
  expect([await viewer.isDimmed('server', 0, 4000), await viewer.isDimmed('bystander', 0, 4000)]).toEqual([false, true]);
  await page.keyboard.press('Escape');
  expect(await viewer.isDimmed('bystander', 0, 4000)).toBe(false);
});

test('the critical path follows flows too', async ({viewer, page}) => {
  await viewer.open();
  await page.mouse.click(...await viewer.at('worker', 1, 400), {button: 'right'});
  await viewer.button('Critical path to this moment').click();
  await expect(page.getByRole('list', {name: 'Critical path'})).toContainText(/parse.*main/);
  expect([await viewer.isDimmed('main', 0, 90), await viewer.isDimmed('main', 0, 900)]).toEqual([false, true]);
});

test('a page can ask for threads and their waits', async ({viewer}) => {
  await viewer.open(CALL);
  expect(await viewer.call('summary')).toMatchObject({format: 'perf-script', switches: 7, samples: 1, metrics: {blocked: 5e6}});
  expect(await viewer.call('threads')).toContainEqual({tid: 1, name: 'client', runningNs: 3e6, runnableNs: 2e6, blockedNs: 5e6});
  expect(await viewer.call('waits', 1)).toEqual([
    {cause: 'thread', tid: 3, name: 'server', ns: 4_990_000}, {cause: 'thread', tid: 2, name: 'relay', ns: 10_000},
  ]);
  await expect(viewer.call('waits', 99)).rejects.toThrow('no scheduler events for the tid 99');
  await viewer.open();
  expect(await viewer.call('threads')).toEqual([]);
});

test('an incomplete recording says so beside its figures, and a binary one how to convert it', async ({viewer, page}) => {
  await viewer.open([10, 20, 30, 40, 50, 60].map((time) => out(time, 0, 1, 'S', 0)).join(''));
  await viewer.tab('Waits');
  await expect(page.getByRole('note')).toContainText('without -a');
  await viewer.pick('\x17\x08Dtracing6\0', 'trace.dat');
  await expect(viewer.alert).toContainText('trace-cmd report');
});
