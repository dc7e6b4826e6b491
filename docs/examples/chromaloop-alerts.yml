# Alerts for Chromaloop stations. Change the times to suit your shifts.
groups:
  - name: chromaloop
    rules:
      - alert: ChromaloopStationDown
        expr: up{job="chromaloop"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. Check its service, the network and the token."

      - alert: ChromaloopLoopDown
        expr: chromaloop_loop_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer. Work from the machine's console, and read the station's log."

      - alert: ChromaloopWaiting
        expr: chromaloop_waiting == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot start. Its page says why."

      - alert: ChromaloopLinkDown
        expr: chromaloop_link_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot reach its {{ $labels.device }}. Its log says why."

      # A lost machine or instrument is an alarm too, but has its own alert.
      - alert: ChromaloopAlarm
        expr: |
          chromaloop_alarms > 0
          unless on (instance) chromaloop_link_up{device!="broker"} == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} shows an alarm or a hold. Its page gives the remedy."

      # A manual press does not say whether it runs, so recent scans show that it does.
      - alert: ChromaloopOutOfColour
        expr: |
          chromaloop_in_colour == 0
          and chromaloop_scan_age_seconds < 15 * 60
          unless on (instance) chromaloop_running == 0
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps printing the {{ $labels.side }} out of colour. Look at its page."

      - alert: ChromaloopPrintingUnmeasured
        expr: |
          (chromaloop_side_info unless chromaloop_scan_age_seconds < 15 * 60)
          and on (instance) chromaloop_running == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is printing, but no scan of the {{ $labels.side }} counts. Scan a sheet, and look at its page."

      - alert: ChromaloopClothFailed
        expr: chromaloop_cloth_passed == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The last cloth at {{ $labels.instance }} failed, and nothing has been changed. Look at its page."

      - alert: ChromaloopDiskFilling
        expr: chromaloop_disk_left_seconds < 30 * 86400
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The disk of {{ $labels.instance }} will be full within 30 days. Make room, or set keep_days."

      - alert: ChromaloopEventsDropped
        expr: increase(chromaloop_mqtt_dropped_events_total[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has dropped MQTT events. Check the broker. The journal still has them."
