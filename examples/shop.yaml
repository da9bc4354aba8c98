# The policy under which `lagwarden example` replays shop.jsonl. The times are short, so that the recording is:
# by default a sample is taken each minute, and a window is ten.
name: shop
sampleEvery: 10s
clusters:
  main: { bootstrap: localhost:9092 }
channels:
  default: { grouping: false } # The three incidents have nothing to do with each other.
x-defaults: &defaults { growth: 500, window: 50s, wake: when-needed }
groups:
  - <<: *defaults
    match: billing
    mode: auto
    target: { ecs: { cluster: shop, service: billing } }
    actions: { scale: { maxTasks: 6, drainWithin: 30s } }
  - <<: *defaults
    match: search
    maxTimeLag: 90s
    mode: auto
    target: { ecs: { cluster: shop, service: search } }
    actions: { scale: { maxTasks: 6 } }
  - <<: *defaults
    match: checkout
    mode: manual
    target: { ecs: { cluster: shop, service: checkout } }
    actions: { deadLetter: { topics: { payments: payments.dlq } } }
