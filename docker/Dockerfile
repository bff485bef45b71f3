# From the repository's root: docker build --file docker/Dockerfile --tag label-studio-consensus .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY aggregation aggregation
COPY plugin plugin
# uv serves only the demo.
RUN python -m venv /opt/ls-consensus \
    && /opt/ls-consensus/bin/pip install --no-cache-dir --constraint constraints.txt '.[structures]' \
    && /opt/ls-consensus/bin/pip uninstall --yes uv pip

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home consensus && install -d -o consensus -m 700 /state
COPY --from=build /opt/ls-consensus /opt/ls-consensus
ENV PATH=/opt/ls-consensus/bin:$PATH LS_CONSENSUS_HOME=/state PYTHONUNBUFFERED=1
USER 10001
WORKDIR /state
VOLUME /state
EXPOSE 9090
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9090, timeout=4); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["ls-consensus"]
CMD ["serve", "--host", "0.0.0.0"]
