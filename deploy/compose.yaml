# DOMAIN=tanks.example.com DB_PASSWORD=... docker compose -f deploy/compose.yaml up -d
name: tanksim

services:
  game:
    build: { context: .., dockerfile: deploy/Dockerfile }
    init: true
    environment:
      PGPASSWORD: ${DB_PASSWORD:?choose a password for the database}
      TANKSIM_DB: postgresql://tanksim@db/tanksim
      TANKSIM_WORKERS: "4" # the Caddyfile names the ports of these nodes
      TANKSIM_PUBLIC_URL: https://${DOMAIN:?name the host that players will visit}/{port}/
      TANKSIM_TRUSTED_PROXY: 172.29.7.0/24
      TANKSIM_METRICS_FROM: 172.29.7.0/24 # for a scraper that you add to this file
      TANKSIM_DRAIN_SECONDS: "300"
    stop_grace_period: 320s
    restart: unless-stopped
    depends_on: [db, proxy] # so that these are stopped only after the game has drained

  db:
    image: postgres:15
    environment:
      POSTGRES_USER: tanksim
      POSTGRES_PASSWORD: ${DB_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    restart: unless-stopped

  proxy:
    image: caddy:2
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:80", "443:443"]
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
    restart: unless-stopped

networks:
  default:
    # Without IPv6, Docker relays IPv6 visitors from its own address, so they count as one address.
    # This needs Docker Engine 27 or later, or "ip6tables": true in daemon.json.
    enable_ipv6: true
    ipam:
      config: [{ subnet: 172.29.7.0/24 }, { subnet: "fd5c:9e1b:72a4:7::/64" }]

volumes:
  database:
  certificates:
