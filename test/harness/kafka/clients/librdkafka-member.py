# A poll loop and nothing else. It prints each record, and polls again once a line on stdin says that it was processed.

import json
import signal
import sys
import threading

from confluent_kafka import Consumer

properties, topics, batch = map(json.loads, sys.argv[1:])
leaving = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: leaving.set())

consumer = Consumer(properties)
consumer.subscribe(topics)
# By partition, the last record of a batch that is not whole yet.
unstored = {}
while not leaving.is_set():
    record = consumer.poll(0.5)
    if record is None:
        while unstored:
            consumer.store_offsets(unstored.popitem()[1])
        continue
    if record.error():
        print(record.error(), file=sys.stderr)
        continue
    records = [[record.offset(), int(record.value() or record.key().split()[1])]]
    print(json.dumps({"topic": record.topic(), "partition": record.partition(), "records": records}), flush=True)
    if not sys.stdin.readline():
        break
    unstored[record.topic(), record.partition()] = record
    if (record.offset() + 1) % batch == 0:
        consumer.store_offsets(unstored.pop((record.topic(), record.partition())))
consumer.close()
