# For `promtool test rules`. It asks for ALERTS, so that the annotations need not be repeated here.
rule_files: [../../prometheus/rules.yaml]
tests:
  - interval: 1m
    input_series:
      - { series: 'lagwarden_severity{instance="main", consumergroup="fine"}', values: 0x60 }
      - { series: 'lagwarden_severity{instance="main", consumergroup="behind"}', values: 0x10 1x50 }
      - { series: 'lagwarden_severity{instance="main", consumergroup="losing"}', values: 0x10 2x50 }
      - { series: 'lagwarden_unreadable{instance="main", shard="0"}', values: 0 3 3 0x7 4x50 }
      - { series: 'lagwarden_shards{instance="main", shard="0"}', values: 2x60 }
      - { series: 'lagwarden_shards{instance="main", shard="1"}', values: 2x10 }
      - { series: 'lagwarden_last_sample_timestamp_seconds{instance="main", shard="0"}', values: 0+60x60 }
      - { series: 'lagwarden_last_sample_timestamp_seconds{instance="silent", shard="0"}', values: 0+60x10 }
    promql_expr_test:
      - { eval_time: 10m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 30m
        expr: 'count by (alertname, instance, consumergroup) (ALERTS{alertstate="firing"})'
        exp_samples:
          - { labels: '{alertname="KafkaConsumerGroupBehind", instance="main", consumergroup="behind"}', value: 1 }
          - { labels: '{alertname="KafkaConsumerGroupBehind", instance="main", consumergroup="losing"}', value: 1 }
          - { labels: '{alertname="KafkaConsumerGroupDataAtRisk", instance="main", consumergroup="losing"}', value: 1 }
          - { labels: '{alertname="LagwardenCannotReadKafka", instance="main"}', value: 1 }
          - { labels: '{alertname="LagwardenShardSilent", instance="main"}', value: 1 }
          - { labels: '{alertname="LagwardenSilent", instance="silent"}', value: 1 }
  - interval: 1m
    alert_rule_test:
      - eval_time: 15m
        alertname: LagwardenSilent
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Lagwarden has sent no sample of any cluster for over 10 minutes.
              description: No rule on lag can fire. Run `lagwarden doctor`.
