# This image has not been built or run; see docs/operations.md.
FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path server --root /out

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 /data
COPY --from=build /out/bin/flowdesk /usr/local/bin/
USER 10001
ENV FLOWDESK_LISTEN=0.0.0.0:3001 FLOWDESK_DATA_DIR=/data FLOWDESK_LOG_FORMAT=json
VOLUME /data
EXPOSE 3001
ENTRYPOINT ["flowdesk"]
