// Every action and every kind of target, on a real broker, through the deployed stack.

import { GetParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { targetKey } from '../../functions/targets';
import { expectCallsAllowed } from '../harness/aws/permissions';
import { waitFor } from '../harness/wait';
import { Backlog, type Casting } from './deployed/backlog';
import { refusedUntilCommitted } from './deployed/idle-partition';
import { moveCases } from './deployed/moves';
import { proveAtOnce, Stage } from './deployed/stage';

jest.setTimeout(900_000);

const stage = new Stage();
const moves = moveCases(stage, [
  {
    action: 'skip',
    protocol: 'classic',
    target: 'autoScaled',
    hazard: 'the remediator killed after the commit',
    undoHazard: 'a clean stop',
  },
  { action: 'catchUp', protocol: 'classic', hazard: 'the remediator killed after the stop' },
  { action: 'skip', protocol: 'consumer', hazard: 'a clean stop' },
  { action: 'catchUp', protocol: 'consumer', hazard: 'a clean stop' },
  {
    action: 'skip',
    protocol: 'classic',
    target: 'mapping',
    hazard: 'a member that lingers until it is killed',
    undoHazard: 'a member that lingers',
  },
  {
    action: 'skip',
    protocol: 'classic',
    target: 'function',
    hazard: 'a consumer that rejoins between the check and the write',
  },
]);
const idle = refusedUntilCommitted(stage, 'skip');

const overriding = (target: Casting['target'], more: object) =>
  new Backlog(stage, { name: `lend-${target}`, target, actions: () => ({ scale: { maxTasks: 2 }, ...more }) });
const autoScaled = overriding('autoScaled', { degrade: { parameter: '/lend/shed', value: 'on', restart: true } });
const mapping = overriding('mapping', { boost: { parameter: '/lend/batch', value: 'on' } });
const bridged = overriding('function', { restart: {} });

beforeAll(() => stage.open([...moves.map(({ scene }) => scene), idle.scene, autoScaled, mapping, bridged]));
afterAll(() => stage.close());

const ssm = () => new SSMClient(stage.aws.clientConfig);
const createParameter = (Name: string) => ssm().send(new PutParameterCommand({ Name, Value: 'off', Type: 'String' }));
const parameter = async (Name: string) => (await ssm().send(new GetParameterCommand({ Name }))).Parameter.Value;

/** As the deploy guard does. It asks again while anything is held. */
function restore({ group }: Backlog) {
  const targets = [targetKey(stage.stack.deployment.config.groups.find(({ match }) => match === group).target)];
  return waitFor(
    'the restore',
    async () => (await stage.stack.invoke('remediator', { restore: { targets } })).held.length === 0,
  );
}

async function lendTasks() {
  expect(await autoScaled.carryOut({ action: 'scale', tasks: 2 })).toMatchObject({ outcome: 'done' });
  expect([autoScaled.scalable.min, autoScaled.desired]).toEqual([2, 2]);
  await createParameter('/lend/shed');
  expect(await autoScaled.carryOut({ action: 'degrade' })).toMatchObject({ outcome: 'done' });
  expect([await parameter('/lend/shed'), autoScaled.service.restarts]).toEqual(['on', 1]);

  await restore(autoScaled);
  expect([autoScaled.scalable.min, autoScaled.desired]).toEqual([1, 1]);
  expect([await parameter('/lend/shed'), autoScaled.service.restarts]).toEqual(['off', 2]);
}

async function lendPollers() {
  await createParameter('/lend/batch');
  expect(await mapping.carryOut({ action: 'boost' })).toMatchObject({ outcome: 'done' });
  expect(await parameter('/lend/batch')).toBe('on');
  expect(await mapping.invoke({ action: 'skip', execute: true })).toMatchObject({ reason: 'not-drop-tolerant' });
  expect(await mapping.carryOut({ action: 'scale', tasks: 2 })).toMatchObject({ outcome: 'done' });
  expect(mapping.mapping.pollers).toEqual({ min: 2, max: 4 });

  await restore(mapping);
  expect([mapping.mapping.pollers, await parameter('/lend/batch')]).toEqual([{ min: 1, max: 4 }, 'off']);
}

async function restartHung() {
  const [first] = await waitFor('a consumer', () => bridged.consumers.processed.size > 0 && bridged.consumers.running);
  await first.set({ hung: true });
  bridged.consumers.settings = { ...bridged.consumers.settings, perRecordMs: 20 };
  expect(await bridged.carryOut({ action: 'restart' })).toMatchObject({ outcome: 'done', reason: 'restarted' });
  expect(bridged.service.restarts).toBe(1);
  await bridged.drain();
  expect(bridged.missing).toEqual([]);
}

proveAtOnce([
  ...moves,
  idle,
  { title: 'scale and degrade under Auto Scaling are put back', prove: lendTasks },
  { title: 'scale and boost of an event source mapping are put back', prove: lendPollers },
  { title: "restart through the user's function gets offsets moving, and loses nothing", prove: restartHung },
]);

test('the deployed policies allowed every call', () => expectCallsAllowed(stage.aws));
