// Kafka Streams. Only its main consumer joins the group.

import type { Section } from '../formats/section';
import { beside, type Choices, type Layer, type Layout, type Reading } from './framework';
import { Keys } from './keys';

const MARK =
  /^(?:|.*(?:kafka|streams)[\w-]*\.(?:properties\.|config\.)?)(application\.id|num\.stream\.threads|main\.consumer\..*)$/;

/** `main.consumer.` wins over `consumer.`, and that over a bare key, wherever each was given. */
export function streamsLayout(places: readonly Layer[], name?: string): Layout {
  const [bare = [], consumer = [], main = []] = ['', 'consumer.', 'main.consumer.'].map((prefix) =>
    places.map((place) => withPrefix(place, prefix)),
  );
  // Advice goes under `consumer.` in the last place, unless a key under `main.consumer.` would win over it.
  return {
    name,
    client: 'streams',
    inherited: [...bare, ...consumer.slice(0, -1)],
    own: [...consumer.slice(-1), ...main],
  };
}

function withPrefix(place: Layer, prefix: string): Layer {
  return (setting) => {
    const path = place(setting);
    return path?.with(-1, `${path.at(-1)?.slice(0, -setting.length)}${prefix}${setting}`);
  };
}

export function streams(section: Section, { client }: Choices): Reading | undefined {
  const keys = new Keys(section);
  const [key, mark] = keys.dotted.find(([each]) => MARK.test(each)) ?? [];
  if (!key || !mark || (client ?? 'streams') !== 'streams') return undefined;
  // Much else has an application.id.
  if (keys.lookalikes.length === 0 && !keys.has(/bootstrap\.servers$|num\.stream\.threads$/)) return undefined;
  return {
    framework: 'Kafka Streams',
    keys,
    layouts: [streamsLayout([beside(mark, MARK.exec(key)?.[1] ?? '')])],
    namespace: /^((main\.)?consumer|consumer\.override|producer)?$/,
    guessed: section.variables !== undefined,
  };
}
