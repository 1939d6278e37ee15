# From the repository's root: docker build -f server/deploy/Dockerfile -t phalanx .
FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --bin phalanx

FROM debian:bookworm-slim
RUN useradd --system --uid 10001 phalanx && install -d -o phalanx -m 0700 /data
COPY --from=build /source/target/release/phalanx /usr/local/bin/
USER 10001
VOLUME /data
ENV PHALANX_DATA=/data PHALANX_LISTEN=0.0.0.0:7777 PHALANX_LOG_FORMAT=json
EXPOSE 7777/udp
ENTRYPOINT ["phalanx"]
CMD ["serve"]
