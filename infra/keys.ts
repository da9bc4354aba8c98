// The few places in which the props differ from the keys of lagwarden.yaml.

import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { ConfigError, type KeyPath } from '../functions/fields/problems';
import { channelTopicId } from './blueprint/topics';
import type { ClusterProps, DestinationProps, LagwardenProps } from './props';

const PROP_NAMES = new Map<KeyPath[number], string>([
  ['topicArn', 'topic'],
  ['logRetentionDays', 'logRetention'],
]);

/** The network is left out, since the functions do not need to know it. */
export function settingsOf(props: LagwardenProps): object {
  const { vpc, vpcSubnets, securityGroups, logRetention, clusters, channels, watchdog, ...same } = props;
  return {
    logRetentionDays: logRetention,
    ...same,
    clusters: mapValues(clusters, cluster),
    channels: mapValues(channels, destination),
    watchdog: watchdog && destination(watchdog),
  };
}

/** By their ids in the blueprint. */
export function topicsOf({ channels = {}, watchdog }: LagwardenProps): Map<string, ITopic | undefined> {
  const own = Object.entries(channels).map(([name, { topic }]) => [channelTopicId(name), topic] as const);
  return new Map([...own, ['Watchdog', watchdog?.topic]]);
}

export function propPath(path: KeyPath): KeyPath {
  const renamed = path.map((key) => PROP_NAMES.get(key) ?? key);
  return renamed.at(-1) === 'caSecret' ? renamed.filter((key) => key !== 'tls') : renamed;
}

function cluster({ caSecret, tls, ...same }: ClusterProps, name: string): object {
  if (caSecret && tls === false) {
    const message = 'is false, so caSecret would not be used. Leave one of them out.';
    throw new ConfigError([{ path: ['clusters', name, 'tls'], message }]);
  }
  return { ...same, tls: caSecret ? { caSecret } : tls };
}

export function destination({ topic, ...same }: DestinationProps): object {
  return { topicArn: topic, ...same };
}

function mapValues<T>(
  named: Readonly<Record<string, T>> | undefined,
  change: (value: T, name: string) => object,
): unknown {
  return named && Object.fromEntries(Object.entries(named).map(([name, value]) => [name, change(value, name)]));
}
