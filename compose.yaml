name: zoe

x-service: &service
  build: .
  env_file:
    - path: .env
      required: false
  environment: &environment
    REDIS_URL: redis://redis:6379
    ZOE_HTTP_PORT: "8470"
    WORKSPACE: ""
    ZOE_WORKERS_DIR: ""
    ZOE_MCP_CONFIG: ""
  depends_on:
    redis:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 20s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8470/healthz"]
    interval: 30s
    start_period: 10s

services:
  redis:
    image: redis:8-alpine
    user: redis
    command:
      [redis-server, --appendonly, "yes", --appendfsync, always, --save, "",
       --maxmemory-policy, noeviction]
    volumes: [redis:/data]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  ingress:
    <<: *service
    command: [run, ingress]

  router:
    <<: *service
    command: [run, router]

  workers:
    <<: *service
    command: [run, workers]
    environment:
      <<: *environment
      WORKSPACE: ${WORKSPACE:+/workspace}
    volumes:
      - ${WORKSPACE:-no-workspace}:/workspace:ro
      - ${ZOE_WORKERS_DIR:-./workers}:/home/zoe/workers:ro
      - models:/home/zoe/.cache
      - ${ZOE_MCP_CONFIG:-/dev/null}:/home/zoe/mcp.json:ro
    networks: [default, agents]

  notifier:
    <<: *service
    command: [run, notifier]

  digest:
    <<: *service
    command: [run, digest]

  openclaw:
    profiles: [openclaw]
    image: openclaw/openclaw:2026.9.6
    environment:
      OPENCLAW_GATEWAY_TOKEN: ${OPENCLAW_GATEWAY_TOKEN:-}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      OPENCLAW_CONFIG_PATH: /etc/openclaw/openclaw.json
      OPENCLAW_CONFIG_READONLY: "1"
      OPENCLAW_NO_RESPAWN: "1"
      OPENCLAW_NO_AUTO_UPDATE: "1"
    volumes: ["openclaw:/home/node/.openclaw", "./openclaw:/etc/openclaw:ro"]
    # Agents run what a model tells them to, so Redis is on another network.
    networks: [agents]
    restart: unless-stopped
    # It lets running tasks finish for up to 315 s.
    stop_grace_period: 330s
    cap_drop: [ALL]

networks:
  agents:

volumes:
  redis:
  openclaw:
  # The speech model, downloaded on first use.
  models:
  # Empty: stands in when WORKSPACE is not set.
  no-workspace:
