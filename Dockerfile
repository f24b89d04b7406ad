FROM python:3.13-slim

COPY pyproject.toml README.md /src/
COPY autocomplete /src/autocomplete
COPY migrations /src/migrations
RUN pip install --no-cache-dir --only-binary :all: "/src[postgres]" && rm -r /src
RUN install -d -o 10001 /data

# The cache files, and without AUTOCOMPLETE_DATABASE_URL the SQLite database.
VOLUME /data
WORKDIR /data
USER 10001
ENV AUTOCOMPLETE_HOST=0.0.0.0 AUTOCOMPLETE_PORT=8000 AUTOCOMPLETE_CACHE_DIR=/data/cache
EXPOSE 8000

HEALTHCHECK --start-period=10m CMD python -c "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', os.environ['AUTOCOMPLETE_PORT']); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"
CMD ["autocomplete", "serve"]
