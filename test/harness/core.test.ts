import { appendFileSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installed } from './cache';
import { Child, run } from './child';
import { scratchFolder } from './cleanup';
import { requirePrerequisite } from './prerequisites';
import { providePrograms } from './programs';
import { waitFor } from './wait';

function isRunning(pid) {
  // A process that nobody has reaped yet is listed, as a zombie.
  return run('ps', ['-o', 'stat=', '-p', pid], { mayFail: true }).then(({ stdout }) => /^\s*[^Z\s]/.test(stdout));
}

test.concurrent.each(['SIGINT', 'SIGKILL'])('nothing is left behind by a run that ends on %s', async (signal) => {
  const script = `
    const folder = require('./cleanup').scratchFolder('left-behind');
    const onLine = (pids) => console.log('started', folder, pids);
    new (require('./child').Child)('sh', ['-c', 'sleep 600 & echo $$ $!; wait'], { onLine });`;
  const parent = new Child(process.execPath, ['--import', 'tsx', '--eval', script], { cwd: __dirname });
  const [, folder, child, grandchild] = (await parent.waitForLine(/^started/)).split(' ');
  const left = async () => [existsSync(folder), await isRunning(child), await isRunning(grandchild)];
  expect(await left()).toEqual([true, true, true]);

  parent.signal(signal);

  await waitFor('the clean-up', async () => !(await left()).includes(true));
});

test('a process that ignores SIGTERM is killed after the grace period', async () => {
  const child = new Child('sh', ['-c', 'trap "" TERM; echo ready; sleep 600']);
  await child.waitForLine(/ready/);
  expect(await child.stop(50)).toEqual({ code: null, signal: 'SIGKILL' });
});

test('a failure shows what the process printed', async () => {
  await expect(run('sh', ['-c', 'echo no room >&2; exit 3'])).rejects.toThrow('sh failed (status 3).\n  no room');
  await expect(new Child('sh', ['-c', 'echo bye']).waitForLine(/ready/)).rejects.toThrow(/ended before.*\n {2}bye/);
});

test('a missing prerequisite is one line that says what to install', () => {
  const java = { name: 'Java 17 or later', install: '`apt install default-jre-headless`' };
  const message =
    'Java 17 or later is needed and was not found on PATH. Install it: `apt install default-jre-headless`';
  expect(() => requirePrerequisite({ ...java, probe: ['/no/such/java'] })).toThrow(message);
  expect(() => requirePrerequisite({ ...java, probe: ['echo', '11'], accepts: (v) => v >= 17 })).toThrow(message);
});

test('with no micromamba, one message lists every program that is missing', async () => {
  const program = (name, command) => ({ name, probe: [command], install: `get ${name}`, conda: {} });
  const programs = [program('Java', '/no/java'), program('Python', 'true'), program('Maven', 'false')];
  await expect(providePrograms(programs, program('micromamba', '/no/micromamba'))).rejects.toThrow(
    /on PATH:\n {2}Java: get Java\n {2}Maven: get Maven\nOr install only micromamba.*get micromamba$/,
  );
});

describe('the cache', () => {
  beforeAll(() => jest.spyOn(process.stderr, 'write').mockReturnValue(true));
  afterAll(() => jest.restoreAllMocks());
  const tool = { name: 'tool', title: 'a tool', install: async (folder) => appendFileSync(join(folder, 'runs'), 'x') };

  test('installs once for several who ask together', async () => {
    const cache = scratchFolder('cache');
    const [folder] = await Promise.all([1, 2, 3].map(() => installed(tool, cache)));
    expect(readFileSync(join(folder, 'runs'), 'utf8')).toBe('x');
  });

  test('starts afresh after an installer that failed, and after one that died holding the lock', async () => {
    const cache = scratchFolder('cache');
    const failing = async (folder) => {
      writeFileSync(join(folder, 'runs'), 'half');
      throw new Error('connection reset');
    };
    await expect(installed({ ...tool, install: failing }, cache)).rejects.toThrow('connection reset');
    const dead = await run('sh', ['-c', 'echo $$']);
    symlinkSync(dead.stdout.trim(), join(cache, 'tool.lock'));

    expect(readFileSync(join(await installed(tool, cache), 'runs'), 'utf8')).toBe('x');
  });
});
