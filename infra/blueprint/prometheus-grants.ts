// What the sampler needs for remote write.

import type { Config } from '../../functions/model/config';
import { arn, type Grant, type Places } from '../../functions/model/grant';
import { workspaceIn } from '../../functions/model/prometheus';
import { secretGrants } from './secret-grants';

export function prometheusGrants({ prometheus }: Config, places: Places): Grant[] {
  if (!prometheus?.auth) return [];
  if (prometheus.auth !== 'sigv4')
    return secretGrants([prometheus.auth.secret], places, "read Prometheus's credentials");
  const { id, region = places.region } = workspaceIn(prometheus.url);
  const resources = id ? [arn({ ...places, region }, 'aps', `workspace/${id}`)] : [];
  return [{ actions: ['aps:RemoteWrite'], resources, reason: 'send series to Prometheus' }];
}
