# The service. See "In a container" in docs/guides/production.md.
FROM python:3.12-slim

# The embedded engine needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /tmp/spanwise/
COPY src /tmp/spanwise/src
RUN pip install --no-cache-dir /tmp/spanwise

RUN useradd --create-home --home-dir /data spanwise
USER spanwise
ENV SPANWISE_HOME=/data/spanwise HF_HOME=/data/huggingface
VOLUME /data
WORKDIR /job

EXPOSE 8000
HEALTHCHECK --start-period=10m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health', timeout=5)"]
ENTRYPOINT ["spanwise", "serve", "--config", "config.yaml", "--host", "0.0.0.0"]
