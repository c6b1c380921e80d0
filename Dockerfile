# Mind. This image has not been built by the project: docs/services.md says what was checked instead.
FROM python:3.11-slim AS build
COPY . /source
# Without direct_url.json, `invite` does not send people to /source.
RUN python -m venv /opt/halfpi \
 && /opt/halfpi/bin/pip install --no-cache-dir --constraint /source/.ci/constraints.txt "/source[postgresql]" \
 && rm /opt/halfpi/lib/python3*/site-packages/halfpi-*.dist-info/direct_url.json

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin halfpi \
 && install -d -m 700 -o 10001 -g 10001 /data
COPY --from=build /opt/halfpi /opt/halfpi
ENV PATH=/opt/halfpi/bin:$PATH HALFPI_HOME=/data LANG=C.UTF-8 PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 15708
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
  CMD ["python", "-I", "-S", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 15708, timeout=5); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["halfpi-mind"]
CMD ["serve", "--listen", "0.0.0.0:15708"]
