import { writesOf } from '../config/writes';
import type { Config } from '../model/config';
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
      permission: JSON.stringify([ledger, action, 'target' in write ? [write.kind, targetKey(write.target)] : write]),
    })),
  );
}
