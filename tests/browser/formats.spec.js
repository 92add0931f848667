// Formats whose code is fetched when a file needs it. The engine's tests have their details.
import {expect, test} from './fixtures.js';

const span = (id, parentId, serviceName, start, duration) =>
  ({traceId: 'ab', id, parentId, name: id, timestamp: 1.8e15 + start, duration, localEndpoint: {serviceName}});

test('a span leads to its children in other services, and to what it waited for', async ({viewer}) => {
  await viewer.open([span('checkout', undefined, 'shop', 0, 1000), span('quick', 'checkout', 'stock', 100, 200), span('slow', 'checkout', 'stock', 100, 700)]);
  await viewer.set('selection', 'checkout');
  await viewer.tab('Selection');
  await expect(viewer.selection.getByRole('list', {name: 'Children'}).getByRole('button')).toHaveCount(2);
  await viewer.button('Critical path').click();
  const path = viewer.element.getByRole('tabpanel', {name: 'Critical path'});
  await expect(path).toContainText(/slow.*700 µs.*checkout.*300 µs/);
  await expect(path).not.toContainText('quick');
});

test('the builds of a ninja log are listed, and one can be chosen', async ({viewer}) => {
  const steps = [[0, 50, 'a.o'], [0, 80, 'b.o'], [80, 200, 'app'], [0, 40, 'a.o']];
  await viewer.open(`# ninja log v7\n${steps.map(([start, end, output]) => `${start}\t${end}\t0\t${output}\t${end}\n`).join('')}`, '.ninja_log');
  await viewer.tab('Builds');
  await viewer.rows.last().click();
  await viewer.tab('Table');
  await expect(viewer.rows).toHaveText([/a\.o.*40\.0 ms/]);
});

test('protobuf and a Firefox profile open, and a recording that is not read is named', async ({viewer}) => {
  const field = (number, bytes) => [number << 3 | 2, bytes.length, ...bytes];
  const packet = (time, event) => field(1, [8 << 3, time, ...field(11, event)]);
  const name = [0xba, 0x01, 4, ...Buffer.from('work')];
  await viewer.open(Buffer.from([...packet(1, [9 << 3, 1, ...name]), ...packet(101, [9 << 3, 2])]), 'a');
  expect(await viewer.call('table')).toEqual([{name: 'work', count: 1, self: 100, total: 100}]);

  const tables = {stackTable: {prefix: [null], frame: [0]}, frameTable: {func: [0]}, funcTable: {name: [0]}, stringArray: ['main']};
  await viewer.open(JSON.stringify({meta: {interval: 1}, threads: [{name: 'T', samples: {stack: [0, 0], time: [0, 1]}, ...tables}]}), 'b');
  expect(await viewer.call('summary')).toMatchObject({format: 'firefox', samples: 2});

  await viewer.pick('Nettrace\x14\0\0\0', 'c');
  await expect(viewer.alert).toContainText(/EventPipe.*dotnet-trace convert/);
  await viewer.shows('b');
});
