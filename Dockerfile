# docs/install.md says how far this image has been tried.
FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path server --root /out

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 /data
COPY --from=build /out/bin/flowdesk /usr/local/bin/
# Without a group of its own, the user would be in root's.
USER 10001:10001
ENV FLOWDESK_LISTEN=0.0.0.0:3001 FLOWDESK_DATA_DIR=/data FLOWDESK_LOG_FORMAT=json
VOLUME /data
EXPOSE 3001
ENTRYPOINT ["flowdesk"]
