# Label Studio on PostgreSQL, with the consensus service. Copy env.example to .env and fill it in.
name: label-studio-consensus

services:
  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_DB: labelstudio
      POSTGRES_USER: labelstudio
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, labelstudio]
      interval: 5s
      retries: 20

  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    ports:
      - 127.0.0.1:8080:8080
    environment:
      DJANGO_DB: default
      POSTGRE_HOST: postgres
      POSTGRE_PORT: 5432
      POSTGRE_NAME: labelstudio
      POSTGRE_USER: labelstudio
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD}
      LABEL_STUDIO_USERNAME: ${LABEL_STUDIO_EMAIL:?Set LABEL_STUDIO_EMAIL in .env}
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?Set LABEL_STUDIO_PASSWORD in .env}
      LABEL_STUDIO_USER_TOKEN: ${LABEL_STUDIO_API_KEY:?Set LABEL_STUDIO_API_KEY in .env}
      LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN: "true"
      LABEL_STUDIO_DISABLE_SIGNUP_WITHOUT_LINK: "true"
      # Every private address stays blocked except the consensus service's, 172.29.90.90.
      LABEL_STUDIO_USE_DEFAULT_BANNED_SUBNETS: "false"
      LABEL_STUDIO_USER_ADDITIONAL_BANNED_SUBNETS: 0.0.0.0/8,10.0.0.0/8,100.64.0.0/10,127.0.0.0/8,169.254.0.0/16,172.16.0.0/13,172.24.0.0/14,172.28.0.0/16,172.29.0.0/18,172.29.64.0/20,172.29.80.0/21,172.29.88.0/23,172.29.90.0/26,172.29.90.64/28,172.29.90.80/29,172.29.90.88/31,172.29.90.91/32,172.29.90.92/30,172.29.90.96/27,172.29.90.128/25,172.29.91.0/24,172.29.92.0/22,172.29.96.0/19,172.29.128.0/17,172.30.0.0/15,192.0.0.0/24,192.168.0.0/16,198.18.0.0/15,224.0.0.0/3,::/8,2001::/32,2002::/16,fc00::/6
    volumes:
      - label-studio:/label-studio/data
    networks: [database, backend]

  consensus:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    restart: unless-stopped
    init: true
    depends_on: [label-studio]
    ports:
      - 127.0.0.1:9090:9090
    environment:
      LABEL_STUDIO_URL: http://label-studio:8080
      LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY}
      LS_CONSENSUS_BACKEND_URL: http://consensus:9090
      LS_CONSENSUS_LINK_URL: http://localhost:8080
    volumes:
      - consensus:/state
    networks:
      backend:
        ipv4_address: 172.29.90.90
    cap_drop: [ALL]

networks:
  database:
    internal: true
  backend:
    ipam:
      config:
        - subnet: 172.29.90.0/24

volumes:
  postgres:
  label-studio:
  consensus:
