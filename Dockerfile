# docs/deployment.md says how to use this, and what of it has been run.
FROM python:3.14-slim AS build
COPY . /source
RUN python -m venv /opt/earmark && /opt/earmark/bin/pip install --no-cache-dir /source

FROM python:3.14-slim
COPY --from=build /opt/earmark /opt/earmark
# A new volume takes its owner and mode from the folder that it covers.
RUN useradd --uid 1000 --create-home earmark && install -d -o earmark -g earmark -m 700 /data /cache
# /cache holds the encoder's download.
ENV PATH=/opt/earmark/bin:$PATH EARMARK_DATA=/data HF_HOME=/cache
USER 1000
WORKDIR /home/earmark
VOLUME ["/data", "/cache"]
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=2m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["earmark"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
