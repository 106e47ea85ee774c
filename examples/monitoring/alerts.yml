# Prometheus alert rules for caravan-server; see docs/monitoring.md.
# The server judges stalls and its learned limits itself, and the first rules pass its verdicts on.
groups:
  - name: caravan
    rules:
      - alert: CaravanDown
        expr: up{job="caravan"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. Vehicles keep their data meanwhile."

      # One alert, however the blame moves between stages while the stream stands.
      - alert: CaravanStreamStopped
        expr: max without (kind, subject) (caravan_alert_open{kind=~"stalled|cut_off|store_failing|disk"})
        labels: {severity: critical}
        annotations:
          summary: 'The stream has stopped. "caravan status --alerts" says where.'

      - alert: CaravanSinkStalled
        expr: caravan_alert_open{kind="sink_stalled"}
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The sink {{ $labels.subject }} delivers nothing."

      - alert: CaravanBusDown
        expr: max by (job) (caravan_alert_open{kind="bus_failing"})
        labels: {severity: warning}
        annotations:
          summary: "JetStream is down. Workers read from PostgreSQL meanwhile."

      - alert: CaravanNodeLost
        expr: max by (job) (caravan_alert_open{kind="node_lost"})
        labels: {severity: warning}
        annotations:
          summary: "A node of the cluster has died or frozen, and the others have taken over."

      - alert: CaravanUnusual
        expr: caravan_alert_open{kind="unusual"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.subject }} is far from what is usual at this hour of the week."

      - alert: CaravanMemoryLow
        expr: caravan_alert_open{kind="memory"}
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Less than a twentieth of the machine's memory is left."

      - alert: CaravanBottleneck
        expr: avg_over_time(caravan_stage_bottleneck[10m]) > 0.8 and caravan_stage_stalled == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.stage }} does not keep up."

      - alert: CaravanDiskFilling
        expr: caravan_disk_left_seconds < 7 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "At this rate the disk is full within a week."

      - alert: CaravanDatagramsDropped
        expr: >
          rate(caravan_ingest_datagrams_overflowed_total[5m])
          > 0.01 * rate(caravan_ingest_datagrams_received_total[5m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The kernel drops datagrams, which vehicles send again. Raise net.core.rmem_max."

      - alert: CaravanHandshakesRefused
        expr: increase(caravan_ingest_handshakes_refused_total[15m]) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "A unit keeps trying a wrong or revoked key. The server's log names it."

      - alert: CaravanKeyShared
        expr: increase(caravan_ingest_shared_keys_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: 'One key is in use on two units. "caravan status" names the vehicle.'
