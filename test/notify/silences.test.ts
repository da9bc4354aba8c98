import type { Silence } from '../../functions/store/controls';
import { deploymentWith, healthy, incident, MINUTE, overloaded, START, shard } from '../reports/examples';
import { Desk } from './desk';

const at = (minute: number) => START + minute * MINUTE;
const silence = (more = {}): Silence => ({
  cluster: 'main',
  group: 'billing',
  until: at(10),
  reason: 'upgrade',
  by: 'on-call',
  ...more,
});
const open = (minute: number, more = {}) => overloaded({ time: at(minute), ...more });
const over = (minute: number) =>
  healthy({ time: at(minute), incident: incident({ closed: { at: at(minute), ending: 'drained' } }) });
const atRisk = { severity: 2, diagnosis: 'retention-risk', cause: 'overloaded', secondsToLoss: 600 } as const;

/** The labels of what each run sent. */
async function labelsOf(desk: Desk, statuses, silences: (time: number) => Silence[] = () => []) {
  const sent = [];
  for (const status of statuses) {
    const { subjects } = await desk.run(status, { silences: silences(status.time) });
    sent.push(subjects.map((subject) => subject.split(' ')[0]).join());
  }
  return sent;
}

describe('a silence', () => {
  test.each([{}, { group: 'bill*', glob: true }, { group: undefined }])(
    'of %j holds the page until it ends',
    async (scope) => {
      const statuses = [open(0), open(9), open(10), open(11), over(12)];
      expect(await labelsOf(new Desk(), statuses, () => [silence(scope)])).toEqual(['', '', '[PAGE]', '', '[CLOSED]']);
    },
  );

  test.each([{ group: 'other' }, { cluster: 'eu' }, { group: 'bill*' }])('of %j holds nothing', async (scope) => {
    expect(await labelsOf(new Desk(), [open(0)], () => [silence(scope)])).toEqual(['[PAGE]']);
  });

  test('that outlasts the incident leaves nothing to say', async () => {
    expect(await labelsOf(new Desk(), [open(0), over(5), over(11)], () => [silence()])).toEqual(['', '', '']);
  });

  test('that follows the page lets the close through, and pages again if it ends first', async () => {
    const later = (time: number) => (time > at(0) ? [silence()] : []);
    expect(await labelsOf(new Desk(), [open(0), open(1), over(5)], later)).toEqual(['[PAGE]', '', '[CLOSED]']);
    expect(await labelsOf(new Desk(), [open(0), open(1), open(10), open(11)], later)).toEqual([
      '[PAGE]',
      '',
      '[UPDATE]',
      '',
    ]);
  });

  test('lets data at risk through, unless it says otherwise', async () => {
    const statuses = [open(0), open(1, atRisk), open(10, atRisk)];
    expect((await labelsOf(new Desk(), statuses, () => [silence()])).slice(0, 2)).toEqual(['', '[PAGE]']);
    expect(await labelsOf(new Desk(), statuses, () => [silence({ dataAtRisk: true })])).toEqual(['', '', '[PAGE]']);
  });

  test("of a cluster holds back the cluster's own page, and one of a glob does not", async () => {
    const subjects = async (desk: Desk, minute: number, scope: object) =>
      (await desk.run([], { clusters: [shard([], { time: at(minute), alarm: true })], silences: [silence(scope)] }))
        .subjects.length;
    const desk = new Desk();
    expect([await subjects(desk, 0, { group: undefined }), await subjects(desk, 10, { group: undefined })]).toEqual([
      0, 1,
    ]);
    expect(await subjects(new Desk(), 0, { group: '*', glob: true })).toBe(1);
  });
});

describe('a schedule', () => {
  // START is a Monday, at 04:00 in Berlin.
  const office = { timeZone: 'Europe/Berlin', outside: { days: 'mon-fri', from: '09:00', to: '17:00' } };
  const desk = (more = {}) => new Desk(deploymentWith({ schedules: [{ ...office, ...more }] }));

  test('keeps a page until morning, and does not repeat it the next morning', async () => {
    const statuses = [0, 299, 300, 900, 1440 + 300].map((minute) => open(minute));
    expect(await labelsOf(desk(), statuses)).toEqual(['', '', '[PAGE]', '', '']);
  });

  test('does not keep data at risk waiting, nor any page if it holds only actions', async () => {
    expect(await labelsOf(desk(), [open(0, atRisk)])).toEqual(['[PAGE]']);
    expect(await labelsOf(desk({ hold: 'actions' }), [open(0)])).toEqual(['[PAGE]']);
  });
});
