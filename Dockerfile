# An image that serves one bundled program, and needs no network to start.
#   adjudge bundle router --out bundle
#   docker build -t router . && docker run -p 8000:8000 -e ADJUDGE_TOKEN=... router
FROM python:3.12-slim
COPY pyproject.toml README.md /src/
COPY adjudge /src/adjudge
COPY signatures /src/signatures
COPY modules /src/modules
COPY optimize /src/optimize
COPY data /src/data
RUN pip install --no-cache-dir "/src[answer,serve]"
COPY bundle /program
USER nobody
EXPOSE 8000
CMD ["adjudge", "serve", "router=/program", "--only", "--host", "0.0.0.0"]
