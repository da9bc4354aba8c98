import { writesOf } from '../config/writes';
import type { Config } from '../model/config';
import { targetKey } from '../targets';

/** An action that stays enabled still loses a right when its parameter, its topics or its standby change. */
export function targetsLosingPermissions(before: Config, after: Config): string[] {
  const kept = new Set(rights(after).map(({ right }) => right));
  const lost = rights(before).filter(({ right }) => !kept.has(right));
  return [...new Set(lost.map(({ ledger }) => ledger))];
}

function rights({ groups }: Config): { ledger: string; right: string }[] {
  return groups.flatMap(writesOf).flatMap(({ ledger, action, writes }) =>
    writes.map((write) => ({
      ledger,
      right: JSON.stringify([ledger, action, 'target' in write ? [write.kind, targetKey(write.target)] : write]),
    })),
  );
}
