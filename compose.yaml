# Mind in a container. This has not been run by the project: docs/services.md has the steps, and what was checked.
name: halfpi

services:
  mind:
    build: .
    restart: unless-stopped
    init: true
    stop_grace_period: 60s
    ports:
      - "${HALFPI_PUBLISH:-127.0.0.1:15708}:15708"
    environment:
      - ANTHROPIC_API_KEY
      - OPENAI_API_KEY
      - TZ
    volumes:
      - mind:/data
    logging:
      driver: local  # the default one never rotates
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

volumes:
  mind:
