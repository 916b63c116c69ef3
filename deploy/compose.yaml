# Two replicas on PostgreSQL and Redis. docs/operations.md says how to make the two secrets.
name: samesay

services:
  samesay:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: samesay
    deploy:
      replicas: 2
    environment:
      SAMESAY_DATABASE: postgresql://samesay@postgres/samesay
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
      SAMESAY_REDIS: redis://redis
      SAMESAY_KEYS: /run/secrets/keys
    secrets: [keys]
    ports: ["127.0.0.1:50051-50052:50051"]
    stop_grace_period: 20s
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_started

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: samesay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, samesay]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]
    restart: unless-stopped

secrets:
  keys:
    file: secrets/keys

volumes:
  postgres:
