# For "promtool test rules". A value each minute.
rule_files: [../../examples/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'caravan_alert_open{kind="stalled", subject="checkpoints"}', values: _ 1 1 stale}
      - {series: 'caravan_alert_open{kind="store_failing", subject="history"}', values: _ _ 1 1 stale}
    alert_rule_test:
      - {alertname: CaravanStreamStopped, eval_time: 0m}
      - alertname: CaravanStreamStopped
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 'The stream has stopped. "caravan status --alerts" says where.'}
      - {alertname: CaravanStreamStopped, eval_time: 5m}

  - interval: 1m
    input_series:
      - {series: 'caravan_stage_bottleneck{kind="application", stage="fences"}', values: 0x9 1x4 0x14 1x30}
      - {series: 'caravan_stage_stalled{kind="application", stage="fences"}', values: 0x60}
    alert_rule_test:
      - {alertname: CaravanBottleneck, eval_time: 14m}
      - {alertname: CaravanBottleneck, eval_time: 24m}
      - alertname: CaravanBottleneck
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning, kind: application, stage: fences}
            exp_annotations: {summary: The application fences does not keep up.}

  - interval: 1m
    input_series:
      - {series: caravan_ingest_datagrams_received_total, values: 0+60000x60}
      - {series: caravan_ingest_datagrams_overflowed_total, values: 0+60x29 1800+3000x30}
    alert_rule_test:
      - {alertname: CaravanDatagramsDropped, eval_time: 29m}
      - alertname: CaravanDatagramsDropped
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The kernel drops datagrams, which vehicles send again. Raise net.core.rmem_max.
