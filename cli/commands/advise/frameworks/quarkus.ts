// Quarkus, and other users of SmallRye Reactive Messaging: each incoming channel is a consumer.

import { listed } from '../../../../functions/wording/lists';
import { checkLimit } from '../formats/limits';
import { type Entry, isVariable, type Section } from '../formats/section';
import { type Choices, type Layout, type Reading, under } from './framework';
import { dottedKey, Keys } from './keys';
import { lookalike } from './lookalikes';
import { streamsLayout } from './streams';

const SHARED = [under('kafka'), under('mp.messaging.connector.smallrye-kafka')];

export function quarkus(whole: Section, { profile }: Choices): Reading | undefined {
  const isOurs = ({ key }: Entry): boolean =>
    /^(%[^.]+\.|\.[a-z]+\.)?(mp\.messaging|quarkus)\./.test(dottedKey(whole, key));
  if (!whole.entries.some(isOurs)) return undefined;
  // A packaged application runs as prod unless it is told otherwise.
  const named = whole.entries.findLast(({ key }) => dottedKey(whole, key) === 'quarkus.profile')?.value;
  const active = profile ?? (named && /^[\w,-]{1,80}$/.test(named) ? named.split(',') : ['prod']);
  const { section, unchecked } = inProfiles(whole, active);
  const keys = new Keys(section);
  const layouts = channels(keys);
  if (keys.has(/^(quarkus\.)?kafka[.-]streams\./))
    layouts.push(streamsLayout([under('kafka-streams')], 'Kafka Streams'));
  if (
    layouts.length === 0 &&
    keys.lookalikes.some(({ prefix }) => /^(kafka|mp\.messaging\.connector\..*)$/.test(prefix))
  ) {
    layouts.push({ client: 'java', own: SHARED });
  }
  if (layouts.length === 0 && unchecked.length === 0) return undefined;
  return {
    framework: 'Quarkus',
    keys,
    layouts,
    namespace: /^(mp\.messaging\..*|(quarkus\.)?kafka(\.streams)?(\.consumer)?|)$/,
    notes:
      unchecked.length > 0
        ? [`The profile ${active.join(',')} was checked. For ${listed(unchecked)}, give --profile.`]
        : [],
  };
}

/** A key that starts with `%prod.`, or a variable that starts with `_PROD_`, wins in that profile wherever it stands. */
function inProfiles(whole: Section, active: readonly string[]): { section: Section; unchecked: string[] } {
  const unchecked = new Set<string>();
  const ranked = whole.entries.flatMap((entry): { rank: number; entry: Entry }[] => {
    const [mark, names] = (isVariable(whole, entry.key) ? /^_([A-Z]+)_/ : /^%([^.]+)\./).exec(entry.key) ?? [];
    if (!mark || !names) return [{ rank: -1, entry }];
    const profiles = (mark.startsWith('_') ? names.toLowerCase() : names).split(',');
    const rank = active.findLastIndex((name) => profiles.includes(name));
    if (rank >= 0) return [{ rank, entry: { ...entry, key: entry.key.slice(mark.length) } }];
    if (lookalike(entry, whole)) for (const name of profiles) unchecked.add(name);
    return [];
  });
  const entries = ranked.sort((a, b) => a.rank - b.rank).map(({ entry }) => entry);
  return { section: { ...whole, entries }, unchecked: [...unchecked] };
}

function channels(keys: Keys): Layout[] {
  // A variable does not show where the name of its channel ends.
  const names = keys.names(
    keys.section.variables
      ? /^mp\.messaging\.incoming\.(.+?)\.(connector$|topic$|max\.(poll|partition)\.|session\.|heartbeat\.|fetch\.|group\.)/
      : /^mp\.messaging\.incoming\.("[^"]+"|[^.]+)\./,
  );
  checkLimit(keys.section.file, 'consumers', names.length);
  return names.flatMap((name): Layout[] => {
    const attribute = (key: string): string | undefined => keys.get(`mp.messaging.incoming.${name}.${key}`)?.value;
    // Quarkus takes a channel without a connector for the only one that the application has.
    if (!/kafka|\$/.test(attribute('connector') ?? 'kafka') || attribute('enabled') === 'false') return [];
    return [
      { name: `channel ${name}`, client: 'java', inherited: SHARED, own: [under('mp.messaging.incoming', name)] },
    ];
  });
}
