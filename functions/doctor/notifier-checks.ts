// What the notifier depends on. It posts nothing: only a test page can show that a service takes a key.

import { notifierChannels } from '../model/channels';
import { DAY } from '../model/time';
import { credentialOf, type PostDependencies } from '../notify/notifier/post';
import { type Service, serviceOf } from '../notify/notifier/services';
import { type ChannelQueue, readChannelQueues } from '../store/channel-queue';
import type { Table } from '../store/table';
import { moment, plural } from '../wording/figures';
import { attempt, type DoctorFinding, EXAMINATION_MS, examine, failed, failureOf, ok, warning } from './finding';

const REFUSALS_SHOWN_MS = DAY;

export function examineNotifier(
  table: Table,
  secrets: Pick<PostDependencies, 'readSecret'>,
): Promise<{ findings: DoctorFinding[] }> {
  const deadline = Date.now() + EXAMINATION_MS;
  return examine(table, ({ config }) => {
    const channels = notifierChannels(config);
    const checkSecret = (channel: string, service: Service): Promise<DoctorFinding> =>
      credentialOf(secrets, service).then(
        () => ok('channel', `channel ${channel}`, `Its secret has the form that ${service.name} takes.`),
        (error: Error) =>
          failureOf('channel', `channel ${channel}`, error, "Store the value under that name, in the stack's Region."),
      );
    return [
      ...channels.map((name) =>
        attempt('channel', `channel ${name}`, deadline, () =>
          checkSecret(name, serviceOf(config.channels[name]) as Service),
        ),
      ),
      attempt('channel', 'queues', deadline, async () =>
        (await readChannelQueues(table)).filter(({ channel }) => channels.includes(channel)).flatMap(judgeQueue),
      ),
    ];
  });
}

function judgeQueue({ channel, waiting, failing, refused }: ChannelQueue): DoctorFinding[] {
  const subject = `channel ${channel}`;
  const fix = `The notifier's log has the whole message. Mend the key or the webhook, then run doctor --page --channel ${channel}.`;
  const refusals = refused
    .filter(({ at }) => Date.now() - at < REFUSALS_SHOWN_MS)
    .map(({ at, title, error }) => warning('channel', subject, `It missed "${title}" at ${moment(at)}. ${error}`, fix));
  if (!failing) return refusals;
  const message = `It has taken nothing since ${moment(failing.since)}, with ${plural(waiting.length, 'message')} waiting. ${failing.error}`;
  return [failed('channel', subject, message, 'They are tried every minute, and go when that is mended.'), ...refusals];
}
