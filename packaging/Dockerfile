# Untested: no container engine has built this. From the checkout: docker build -f packaging/Dockerfile -t lockstep .

FROM debian:12 AS build
WORKDIR /source
COPY scripts/install scripts/lib.sh scripts/
RUN scripts/install build package
COPY . .
RUN scripts/package --uncompressed /packages

FROM debian:12-slim
RUN --mount=from=build,source=/packages,target=/packages \
    apt-get update \
 && apt-get install --yes --no-install-recommends /packages/lockstep_*.deb ca-certificates curl \
 && rm -rf /var/lib/apt/lists/*
USER lockstep
WORKDIR /var/lib/lockstep
VOLUME /var/lib/lockstep
# A container's loopback is its own. The published port decides who can reach the server.
ENV LOCKSTEP_HOST=0.0.0.0 LOCKSTEP_PORT=3000
EXPOSE 3000
HEALTHCHECK --interval=5s CMD curl --fail --silent "http://127.0.0.1:$LOCKSTEP_PORT/api/v1/ready"
ENTRYPOINT ["lockstep"]
CMD ["serve"]
