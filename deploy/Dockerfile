# From the root of a checkout: docker build -f deploy/Dockerfile .
# With --target simulator, the image also holds the simulated device.

ARG BASE=debian:bookworm-slim

FROM ${BASE} AS python
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates python3 \
 && rm -rf /var/lib/apt/lists/*


FROM python AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip
WORKDIR /source
# Every download is checked against the lock's hashes, and only those downloads can be installed.
COPY requirements.lock .
RUN pip download --quiet --no-cache-dir --require-hashes --no-deps -r requirements.lock -d /wheels
COPY . .
RUN python3 -m venv --without-pip /opt/lutlock \
 && pip --python /opt/lutlock/bin/python install --quiet --no-index --find-links /wheels .


FROM python AS installed
RUN useradd --uid 10001 --user-group --home-dir /var/lib/lutlock --shell /usr/sbin/nologin lutlock \
 && install -d -o lutlock -g lutlock -m 0700 /var/lib/lutlock
COPY --from=build /opt/lutlock /opt/lutlock
COPY deploy/healthcheck.py /opt/lutlock/
# On this address the server refuses to start until it is given TLS, or told of a proxy.
ENV PATH=/opt/lutlock/bin:$PATH LUTLOCK_DATA_DIR=/var/lib/lutlock LUTLOCK_HOST=0.0.0.0
EXPOSE 8400
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["python", "/opt/lutlock/healthcheck.py"]
ENTRYPOINT ["lutlock"]
CMD ["serve"]


FROM installed AS simulator
ENV XDG_CACHE_HOME=/opt/lutlock/cache
# The RTL is compiled now, so the compiler need not stay. Each start makes links beside the result.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends verilator g++ make \
 && lutlock device test sim \
 && chown -R lutlock: $XDG_CACHE_HOME \
 && apt-get purge --yes --autoremove g++ make \
 && rm -rf /var/lib/apt/lists/*
USER 10001:10001


FROM installed AS service
USER 10001:10001
