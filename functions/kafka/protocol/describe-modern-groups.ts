// The requests that describe groups whose partitions the broker assigns: KIP-848, share (KIP-932), Streams (KIP-1071).

import type { GroupType, Member } from '../../model/snapshot';
import { type GroupDescription, readHost } from './describe-groups';
import type { Reader } from './reader';
import type { Api, Request } from './request';

export function consumerGroupDescribe(groups: readonly string[]): Request<GroupDescription[]> {
  const api = { name: 'ConsumerGroupDescribe', key: 69, min: 0, max: 0, flexibleFrom: 0 };
  return describe(api, 'consumer', groups, (from) => {
    from.skipString(); // assignor
    return from.structs(() => {
      const id = from.string();
      from.skipString(); // instance id
      from.skipString(); // rack
      from.int32(); // member epoch
      const [clientId, host, names, regex] = [from.string(), readHost(from), from.strings(), from.string()];
      const assigned = readAssignment(from);
      readAssignment(from); // target assignment
      // The broker does not say which topics a regular expression has matched.
      return { id, host, clientId, assigned, subscribed: regex ? undefined : names };
    });
  });
}

export function shareGroupDescribe(groups: readonly string[]): Request<GroupDescription[]> {
  const api = { name: 'ShareGroupDescribe', key: 77, min: 1, max: 1, flexibleFrom: 0 };
  return describe(api, 'share', groups, (from) => {
    from.skipString(); // assignor
    return from.structs(() => {
      const id = from.string();
      from.skipString(); // rack
      from.int32(); // member epoch
      const [clientId, host, subscribed] = [from.string(), readHost(from), from.strings()];
      return { id, host, clientId, subscribed, assigned: readAssignment(from) };
    });
  });
}

export function streamsGroupDescribe(groups: readonly string[]): Request<GroupDescription[]> {
  const api = { name: 'StreamsGroupDescribe', key: 89, min: 0, max: 0, flexibleFrom: 0 };
  return describe(api, 'streams', groups, (from) => {
    const sources = from.nullableStruct(() => readTopology(from)) ?? new Map<string, string[]>();
    const subscribed = sources.size > 0 ? [...sources.values()].flat() : undefined;
    return from.structs(() => ({ ...readStreamsMember(from, sources), subscribed }));
  });
}

function describe(
  api: Api,
  type: GroupType,
  groups: readonly string[],
  readMembers: (from: Reader) => Member[],
): Request<GroupDescription[]> {
  return {
    api,
    write(to) {
      to.strings(groups).boolean(false); // without authorized operations
    },
    read(from) {
      from.int32(); // throttle time
      return from.structs(() => {
        const error = from.error();
        from.skipString(); // error message
        const [id, state, epoch] = [from.string(), from.string(), from.int32()];
        from.int32(); // assignment epoch
        const members = readMembers(from);
        from.int32(); // authorized operations
        return { id, type, state, epoch, members, error };
      });
    },
  };
}

function readAssignment(from: Reader): Map<string, number[]> {
  const readTopic = (): [string, number[]] => {
    from.skip(16); // topic id
    return [from.string(), from.partitions()];
  };
  return new Map(from.struct(() => from.structs(readTopic)));
}

/** The topics that each subtopology reads. */
function readTopology(from: Reader): Map<string, string[]> {
  const readInternalTopic = (): string => {
    const name = from.string();
    from.skip(6); // partitions, replication factor
    skipKeyValues(from);
    return name;
  };
  from.int32(); // topology epoch
  const subtopologies = from.structs((): [string, string[]] => {
    const [id, sources] = [from.string(), from.strings()];
    from.strings(); // repartition sinks
    from.structs(readInternalTopic); // changelogs
    return [id, [...sources, ...from.structs(readInternalTopic)]];
  });
  return new Map(subtopologies);
}

function readStreamsMember(from: Reader, sources: ReadonlyMap<string, readonly string[]>): Member {
  const skipTaskOffsets = (): unknown => from.structs(() => [from.skipString(), from.skip(12)]);
  const readTasks = (): [string, number[]][] => from.structs(() => [from.string(), from.partitions()]);
  const readActiveTasks = (): [string, number[]][] => {
    const active = readTasks();
    readTasks(); // standby
    readTasks(); // warm-up
    return active;
  };

  const id = from.string();
  from.int32(); // member epoch
  from.skipString(); // instance id
  from.skipString(); // rack
  const [clientId, host] = [from.string(), readHost(from)];
  from.int32(); // topology epoch
  from.skipString(); // process id
  from.nullableStruct(() => [from.skipString(), from.skip(2)]); // endpoint
  skipKeyValues(from); // client tags
  skipTaskOffsets();
  skipTaskOffsets(); // their ends
  const tasks = from.struct(readActiveTasks);
  from.struct(readActiveTasks); // target assignment
  from.int8(); // is classic

  // A task reads the partition of its own number in each of its subtopology's topics.
  const assigned = new Map<string, number[]>();
  for (const [subtopology, partitions] of new Map(tasks)) {
    for (const topic of sources.get(subtopology) ?? []) assigned.set(topic, partitions);
  }
  return { id, host, clientId, assigned };
}

function skipKeyValues(from: Reader): void {
  from.structs(() => [from.skipString(), from.skipString()]);
}
