# Earmark for a team: see docs/deployment.md. It needs EARMARK_URL and POSTGRES_PASSWORD, in a file .env beside it.
name: earmark

x-earmark: &earmark
  build: .
  init: true
  restart: unless-stopped
  environment:
    EARMARK_URL: &url ${EARMARK_URL:?Set it in .env, such as https://earmark.example.org}
    DATABASE_URL: postgresql://earmark@database/earmark
    # Apart from the URL, where some characters would need escaping.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set it in .env, to the output of openssl rand -hex 24}
    CELERY_BROKER_URL: redis://broker/0
  volumes:
    - data:/data
    - cache:/cache
  networks: [default, storage]
  depends_on:
    database: {condition: service_healthy}
    broker: {condition: service_healthy}

x-worker: &worker
  <<: *earmark
  healthcheck: {disable: true} # the image's is for the site, whose /health counts the workers

services:
  web:
    <<: *earmark
    command: [serve, --no-workers, --host, 0.0.0.0, --port, "8000"]
    # The jobs of `add` belong to a host name. With a fixed one, `add` takes up what an interrupted one left.
    hostname: web

  worker:
    <<: *worker
    command: [worker]
    deploy:
      replicas: ${EARMARK_WORKERS:-2}

  # So that a long import never delays a round.
  trainer:
    <<: *worker
    command: [worker, --queue, train]

  database:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: earmark
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    networks: [storage]
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, earmark]
      interval: 5s
      start_period: 1m

  broker:
    image: redis:7.2
    restart: unless-stopped
    # Nothing is saved: a job is a row in the database, and a lost message is sent again.
    command: [redis-server, --save, ""]
    networks: [storage]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      EARMARK_URL: *url
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

networks:
  storage: {internal: true}

volumes:
  cache:
  certificates:
  data:
  database:
