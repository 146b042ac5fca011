# Untested: no Docker engine was at hand. docs/operating.md says how to use it.
x-peerlens: &peerlens
  build: .
  restart: unless-stopped
  init: true
  depends_on:
    database:
      condition: service_healthy
  environment:
    DATABASE_URL: postgres://peerlens:${POSTGRES_PASSWORD:?choose a password of letters and digits}@database/peerlens
    PEERLENS_URL: ${PEERLENS_URL:-http://localhost:8000}
    # With no value here, these come from your shell or .env.
    EMAIL_URL:
    PEERLENS_FROM_EMAIL:
    PEERLENS_MODEL_IS_OWN:
    PEERLENS_MODEL_KEY:
    PEERLENS_MODEL_NAME:
    PEERLENS_MODEL_URL:
    PEERLENS_TIME_ZONE:
    PROLIFIC_TOKEN:

services:
  database:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: peerlens
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=peerlens"]
      interval: 5s

  web:
    <<: *peerlens
    command: ["serve", "--host=0.0.0.0", "--port=8000", "--no-worker", "--no-practice"]
    ports:
      - "127.0.0.1:8000:8000" # for an HTTPS proxy on the host

  worker:
    <<: *peerlens
    command: ["worker"]
    volumes:
      - worker:/data # downloaded encoders, and mail if there is no mail server
    healthcheck:
      disable: true

volumes:
  database:
  worker:
