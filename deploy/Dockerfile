# From the root of a checkout: docker build -f deploy/Dockerfile .
# With --target simulator, the image also holds the simulated device.

ARG BASE=python:3.14-slim-bookworm

FROM ${BASE} AS build
WORKDIR /source
# Every download is checked against the lock's hashes, and only those downloads can be installed.
COPY requirements.lock deploy/coincurve/wheels.txt ./
RUN pip download --quiet --require-hashes --no-deps -r requirements.lock -d /wheels \
 && pip download --quiet --require-hashes --no-deps -r wheels.txt --python-version 3.13 -d /wheels
ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels
COPY . .
RUN python3 -m venv --without-pip /opt/lutlock \
 && pip --python /opt/lutlock/bin/python install --quiet .


FROM ${BASE} AS installed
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
