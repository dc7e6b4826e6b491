# Scrapes a plant's Chromaloop stations. docs/how-to/monitoring.md explains each step.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - chromaloop-alerts.yml

scrape_configs:
  - job_name: chromaloop  # the alert rules use this name
    # For stations behind a TLS proxy, use port 443 below, and add:
    # scheme: https
    # tls_config: { ca_file: plant-ca.crt }
    authorization:
      credentials_file: metrics-token.txt
    static_configs:
      # Each name or address must be the station's [web] host, or in its allowed_hosts.
      - targets:
          - press1.example:8470
          - loom1.example:8470
