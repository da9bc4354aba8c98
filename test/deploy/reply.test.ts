import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { reply } from '../../functions/deploy/reply';
import { LOOPBACK } from '../harness/ports';

async function replies(failure: Error | undefined, statuses: number[]) {
  const received: { method?: string; headers: IncomingHttpHeaders; body: Buffer }[] = [];
  const server = createServer(async (request, response) => {
    received.push({ method: request.method, headers: request.headers, body: await buffer(request) });
    response.writeHead(statuses[received.length - 1], { connection: 'close' }).end();
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const ResponseURL = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/signed`;
  const request = { ResponseURL, StackId: 'stack', RequestId: 'request', LogicalResourceId: 'Step' };
  await reply(request, failure).finally(() => server.close());
  return received;
}

test('a reply is a PUT with no content type, and is sent again when it fails', async () => {
  const [first, second] = await replies(undefined, [503, 200]);
  expect([second.method, second.headers['content-type'], second.body]).toEqual(['PUT', undefined, first.body]);
  expect(JSON.parse(String(second.body))).toEqual({
    Status: 'SUCCESS',
    PhysicalResourceId: 'Step',
    StackId: 'stack',
    RequestId: 'request',
    LogicalResourceId: 'Step',
  });
});

test('a long reason is cut to what CloudFormation takes', async () => {
  const [{ body }] = await replies(new Error(`Held: ${'größe "x" '.repeat(2000)}`), [200]);
  expect(body.length).toBeLessThanOrEqual(4096);
  expect(JSON.parse(String(body))).toMatchObject({
    Status: 'FAILED',
    Reason: expect.stringMatching(/^Held: größe.*log\)$/),
  });
});
