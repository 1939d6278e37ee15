# From the repository's root: docker build -f server/deploy/Dockerfile -t phalanx .
FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --bin phalanx

FROM debian:bookworm-slim
# tini, since process 1 ignores a signal that it has no handler for, and a host has none while it starts.
# ca-certificates, for a webhook over HTTPS.
RUN apt-get update && apt-get install -y --no-install-recommends tini ca-certificates && rm -rf /var/lib/apt/lists/*
RUN useradd --system --uid 10001 phalanx && install -d -o phalanx -m 0700 /data
COPY --from=build /source/target/release/phalanx /usr/local/bin/
USER 10001
VOLUME /data
ENV PHALANX_DATA=/data PHALANX_LISTEN=0.0.0.0:7777 PHALANX_LOG_FORMAT=json
EXPOSE 7777/udp
ENTRYPOINT ["tini", "--", "phalanx"]
CMD ["serve"]
