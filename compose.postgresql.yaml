# Adds PostgreSQL to compose.yaml: see docs/services.md. This has not been run by the project.
services:
  mind:
    environment:
      - PGPASSWORD=${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD=... in .env}
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    environment:
      - POSTGRES_USER=halfpi
      - POSTGRES_PASSWORD=${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD=... in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    logging:
      driver: local
    healthcheck:
      # Over TCP, since the server that sets the database up answers only on its socket.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=halfpi"]
      interval: 5s
      retries: 24

volumes:
  postgres:
