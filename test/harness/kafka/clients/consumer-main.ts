import { setTimeout as sleep } from 'node:timers/promises';
import type { Behaviour, LaunchSettings } from '../consumer';
import { Application } from './application';
import { consumeWithJava } from './java-consumer';
import { consumeWithKafkajs } from './kafkajs-consumer';
import { consumeWithLibrdkafka } from './librdkafka-consumer';
import { serve } from './messages';

void serve(async (settings: LaunchSettings) => {
  const application = new Application(settings);
  const leave = consume(settings, application);
  process.on('SIGTERM', async () => {
    await sleep(application.behaviour.lingerMs ?? 0);
    await leave();
  });
  return { set: (change: Behaviour) => Object.assign(application.behaviour, change) };
});

function consume(settings: LaunchSettings, application: Application): () => unknown {
  if (settings.java) return consumeWithJava(settings, settings.java, application);
  if (settings.librdkafka) return consumeWithLibrdkafka(settings, settings.librdkafka, application);
  return consumeWithKafkajs(settings, application);
}
