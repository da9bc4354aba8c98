// A remote-write receiver that only counts, so that a real one's work does not fall on the sampler's two cores.

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LOOPBACK } from '../harness/ports';

export async function startSink(): Promise<{ url: string; requests(): number }> {
  let requests = 0;
  const server = createServer((request, response) => {
    requests++;
    request.resume().on('end', () => response.writeHead(204).end());
  });
  await once(server.listen(0, LOOPBACK).unref(), 'listening');
  return { url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/api/v1/write`, requests: () => requests };
}
