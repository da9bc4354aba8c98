# yaml-language-server: $schema=dist/lagwarden.schema.json
#
# What `npx cdk deploy` deploys. Edit it, or write one for your own cluster with
#   npx lagwarden init --bootstrap HOST:PORT --force
# and then see what it will create and cost with
#   npx lagwarden check
# docs/configuration.md has every key.

clusters:
  main:
    bootstrap: b-1.example.com:9092,b-2.example.com:9092
    # Without auth the connection is plaintext. With it, TLS is on. One of:
    # auth: { iam: { clusterArn: "arn:aws:kafka:us-east-1:111122223333:cluster/main/0a1b2c3d-1" } }
    # auth: { scram: { secret: lagwarden/main/login } }
    # auth: { plain: { secret: lagwarden/main/login } }

# Brokers on a private network need the functions to run there too.
# vpc: { id: vpc-0a1b2c3d, subnets: [subnet-0a1b2c3d, subnet-4e5f6a7b] }

channels:
  default:
    emails: [] # Who is paged. Each address must confirm its subscription.

# The first rule that matches a group wins.
groups:
  - match: billing
    growth: 10000 # An incident opens when lag grows by this many records in one window.
    window: 10m
    # An old backlog that is not draining is an incident too, unless it is a habit of the group,
    # such as a nightly import. If you write this limit, it outranks what is learned.
    # maxTimeLag: 10m
    wake: when-needed # What an action has in hand is only a notice. Or always, or never.
    mode: observe # Only say what would be done. manual: act when asked. auto: act.
    target: { ecs: { cluster: apps, service: billing } }
    actions:
      scale: { maxTasks: 24 }
      restart: {}

  - match: clickstream
    wake: when-needed
    mode: observe
    target: { ecs: { cluster: apps, service: clickstream } }
    actions:
      scale: { maxTasks: 48 }
      # Records are only ever dropped from the topics that are named here.
      skip: { dropTolerant: [clicks], whenOlderThan: 15m }

  # Every other group, under one pair of alarms.
  - match: "*"
    wake: when-needed
