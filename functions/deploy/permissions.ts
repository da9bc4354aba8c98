import { writesOf } from '../config/writes';
import type { Config, TargetConfig } from '../model/config';
import { targetKey } from '../targets';

/** An action that stays enabled still loses a permission when its parameter, its topics or its standby change. */
export function targetsLosingPermissions(before: Config, after: Config): string[] {
  const kept = new Set(permissions(after).map(({ permission }) => permission));
  const lost = permissions(before).filter(({ permission }) => !kept.has(permission));
  return [...new Set(lost.map(({ ledger }) => ledger))];
}

function permissions({ groups }: Config): { ledger: string; permission: string }[] {
  return groups.flatMap(writesOf).flatMap(({ ledger, action, writes }) =>
    writes.map((write) => ({
      ledger,
      permission: JSON.stringify([ledger, action, 'target' in write ? [write.kind, ...routeTo(write.target)] : write]),
    })),
  );
}

/** A workload is also lost with the access entry or the secret by which its cluster is reached. */
function routeTo(target: TargetConfig): unknown[] {
  const { eks, secret } = target.type === 'kubernetes' ? target.connection : {};
  return [targetKey(target), eks ?? secret];
}
