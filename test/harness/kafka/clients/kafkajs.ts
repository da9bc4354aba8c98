import { connect } from 'node:net';
import { Kafka, logLevel } from 'kafkajs';

export function kafkaClient(bootstrap: string, clientId = 'harness', localAddress?: string): Kafka {
  return new Kafka({
    clientId,
    ...(localAddress && {
      socketFactory: ({ host, port, onConnect }) => connect({ host, port, localAddress }, onConnect),
    }),
    brokers: bootstrap.split(','),
    logLevel: logLevel.NOTHING,
    connectionTimeout: 10_000,
    // Spelt out, because kafkajs has other defaults under NODE_ENV=test.
    retry: { initialRetryTime: 100, maxRetryTime: 2_000, factor: 0.2, multiplier: 2, retries: 12 },
  });
}

/**
 * After its first response, each kafkajs connection re-arms a timer every millisecond for ever, which costs 2% of a
 * core. Only the producer and consumer processes call this: in a test's own process it would hide the same fault in
 * the product.
 */
export function stopIdleSpinning(): void {
  const { prototype } = require('kafkajs/src/network/requestQueue');
  const schedule = prototype.scheduleCheckPendingRequests;
  prototype.scheduleCheckPendingRequests = function (this: { pending: unknown[] }) {
    if (this.pending.length > 0) schedule.call(this);
  };
}
