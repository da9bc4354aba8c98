import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { openTarget } from '../../functions/targets/drivers';

const arn = 'arn:aws:lambda:eu-west-1:123456789012:function:consumers';

/** Invoke as Lambda answers it: 200 even when the handler throws. */
function targetOf(handler) {
  const payloads = [];
  const lambda = {
    async send({ input }) {
      payloads.push(JSON.parse(input.Payload));
      try {
        return { Payload: Buffer.from(JSON.stringify((await handler(payloads.at(-1))) ?? null)) };
      } catch (error) {
        return { FunctionError: 'Unhandled', Payload: Buffer.from(JSON.stringify({ errorMessage: error.message })) };
      }
    },
  };
  return { payloads, target: openTarget({ type: 'function', arn, workload: 'billing' }, { lambda }) };
}

function documentedHandler(app) {
  const [, source] = /```js\n(.*?)```/s.exec(readFileSync(join(__dirname, '../../docs/targets.md'), 'utf8'));
  const exports = {};
  runInNewContext(source, { exports, platform: { find: async () => app } });
  return exports.handler;
}

function newApp() {
  return {
    replicas: 4,
    ready: 4,
    rollingOut: false,
    revision: 7,
    scale(tasks) {
      this.replicas = tasks;
    },
    rollOut() {
      this.revision++;
    },
  };
}

test("the manual's handler is resized, stopped and put back with the documented payloads", async () => {
  const app = newApp();
  const { target, payloads } = targetOf(documentedHandler(app));
  for (const change of [await target.planResize(9), await target.planStop()]) {
    await target.apply(change);
    await target.apply(change);
    await target.revert(change);
  }
  const frame = { version: 1, workload: 'billing' };
  expect(payloads[0]).toEqual({ ...frame, step: 'describe' });
  expect(payloads.filter(({ step }) => step !== 'describe')).toEqual([
    { ...frame, step: 'resize', tasks: 9, from: 4 },
    { ...frame, step: 'resize', tasks: 4, from: 9 },
    { ...frame, step: 'resize', tasks: 0, from: 4 },
    { ...frame, step: 'resize', tasks: 4, from: 0 },
  ]);
});

test("it restarts once, and leaves someone else's count", async () => {
  const app = newApp();
  const { target } = targetOf(documentedHandler(app));
  const [intent, change] = [await target.planRestart(), await target.planResize(9)];
  await target.restart(intent);
  await target.restart(intent);
  await target.apply(change);
  app.replicas = 5;
  expect([await target.revert(change), app.replicas, app.revision]).toEqual(['yielded', 5, 8]);
});

test('nulls count as absent', async () => {
  const { target } = targetOf(() => ({ desired: 2, running: 1, deploying: null, maxTasks: null, cannot: null }));
  expect((await target.planResize(9)).to).toEqual({ tasks: 9 });
});

test.each([
  [{ missing: true }, 'planStop', 'target-missing', 'does not exist'],
  [{ desired: 4, running: 4 }, 'planRestart', 'target-cannot', 'reports no deployment'],
  [{ desired: 4, running: 4, cannot: { resize: 'It is a DaemonSet.' } }, 'planStop', 'target-cannot', 'DaemonSet'],
  [{ desired: 4, running: 4, maxTasks: 6 }, 'planResize', 'target-cannot', 'maximum of 6'],
  [{ desired: 4, running: 4, deploying: true }, 'planResize', 'target-deploying', 'being deployed'],
])('%j refuses %s', async (reply, plan, reason, words) => {
  const { target } = targetOf(() => reply);
  await expect(target[plan](9)).rejects.toMatchObject({ reason, message: expect.stringContaining(words) });
});

test.each([
  [() => undefined, /answered "describe" with null.*docs\/targets.md/],
  [() => ({ desired: '4', running: 4 }), /desired: .*expected number/],
  [() => Promise.reject(new Error('no kubeconfig')), /consumers failed at "describe".*no kubeconfig/],
])('a bad answer is an error that names the cause, never a count of zero (%#)', async (handler, message) => {
  await expect(targetOf(handler).target.view()).rejects.toThrow(message);
});
